// A tool that stays loaded, and is run by forking; see process/preload/fork_server.cpp.
#pragma once

#include "server/backend/tool_invocation.h"
#include "server/backend/tool_observer.h"
#include "server/process/capture.h"
#include "server/process/channel.h"
#include "server/process/preload/protocol.h"

namespace postlink::server {

struct ObservedRun {
  Captured captured;
  // A serialized work::Dependencies, unless the result must not be reused for `untrackedReason`.
  std::string dependencies;
  std::string untrackedReason;

  void recordDependenciesOf(ToolObserver &observer, const ToolContext &tool);
};

class ResidentProcess {
public:
  // Null if the tool cannot be run this way, or if its forks would not behave as new processes.
  static std::unique_ptr<ResidentProcess> start(const ToolContext &tool,
                                                const Confinement &confinement);

  // Whether it is in the state that a new process of this tool would reach.
  bool isValidFor(ToolContext &tool) const { return !tool.findMismatch(dependencies_); }
  // Nothing if the run must be repeated in a new process.
  std::optional<ObservedRun> run(const ToolContext &tool, const ToolInvocation &invocation,
                                 Cancellation &cancellation);
  // False after a run that it cannot continue from.
  bool isReusable() const { return !dependencies_.empty(); }
  // As it was after the start, since the server itself does no further work.
  uint64_t getResidentMemory() const { return memory_; }

private:
  explicit ResidentProcess(Channel channel) : channel_(std::move(channel)) {}

  // `presets` are variables that the tool would set before it initializes itself.
  static std::unique_ptr<ResidentProcess>
  startWith(const ToolContext &tool, const Confinement &confinement, const Environment &presets);
  std::optional<Captured> exchange(preload::Request::Kind kind, const ToolInvocation &invocation);
  bool warmUp(const ToolContext &tool, const Confinement &confinement);
  // What a fork has set, though the warm-up has read another value.
  Environment findLateAssignments();

  Channel channel_;
  FileDescriptor output_ = captureFile();
  FileDescriptor errors_ = captureFile();
  ToolObserver observer_;
  // As they were when the warm-up ended.
  Environment warmEnvironment_;
  std::set<std::string> warmVariables_;
  // Of its start-up and of all its runs.
  std::string dependencies_;
  uint64_t memory_ = 0;
  std::unique_ptr<Process> process_;
};

} // namespace postlink::server
