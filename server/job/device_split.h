// The GPU compiler takes a list of devices and compiles for them in series, so one added device
// would recompile all of them. Each device therefore gets an action of its own:
//
//   -device pvc,bmg -device_options pvc X   ->   -device 12.60.7, -device_options 12.60.7 X
//                                                -device 20.1.0,
//
// The compiler itself expands ranges and families: it compiles a trivial module with the same list,
// and with a marker in place of each group of options. That fat binary shows the members, their
// order, and which options reach which device.
#pragma once

#include "server/job/action_graph.h"

namespace postlink::server {

struct DeviceSplit {
  struct Device {
    // As the compiler's messages call it.
    std::string name;
    std::string ipVersion;
    // Empty if the compiler writes one device's plain binary.
    std::string memberName;
    ToolContextPtr tool;
    bool hasOptions = false;
  };

  // Empty if the tool must run with the arguments that it was given.
  std::vector<Device> devices;
  // What the compiler prints about the list as a whole.
  std::string warnings;
};

// Adds the probes to the graph. `split` is complete once that has run.
void planDeviceSplit(const ToolContextPtr &tool, JobContext &context, ActionGraph &graph,
                     DeviceSplit &split);

// What the tool would have given for the whole list, from one result for each device.
llvm::Expected<ActionResult> combineDeviceResults(const DeviceSplit &split,
                                                  llvm::MutableArrayRef<ActionResult> results,
                                                  JobContext &context);

} // namespace postlink::server
