// Builds one job's action graph:
//
//   summarize -> plan -> build -> each back end, the last for each device -> compress
//
// The first two stages finish before the next starts. After that each image has a chain of its
// own, so one is translated while others are being built.
#pragma once

#include "server/job/device_split.h"
#include "server/job/work_stealing_queues.h"

namespace postlink::server {

class Stages {
public:
  // Gets each finished image with its code, which is not necessarily in memory.
  using ImageHandler = std::function<llvm::Error(v1::Image, std::optional<cache::Blob>)>;

  Stages(JobContext &context, llvm::ArrayRef<ToolContextPtr> tools, ActionGraph &graph,
         ImageHandler handleImage)
      : context_(context), link_(context.job.link()), tools_(tools), graph_(graph),
        handleImage_(std::move(handleImage)) {}

  llvm::Expected<v1::Outcome> runAllStages();
  // For images that exist. Their code is in `outputs`, in the same order.
  llvm::Expected<v1::Outcome> runBackends(const ActionResult &images);

private:
  // One image on its way through the back ends.
  struct BackendChain {
    v1::Image image;
    // Of the code that the next back end reads.
    uint64_t inputBytes = 0;
    // If the last back end runs once for each device.
    std::vector<ActionResult> deviceResults;
    size_t finishedDeviceCount = 0;
  };

  void addDeviceProbes();
  void addNextBuild(unsigned workerIndex);
  void addBfloat16Build(work::Build::Library library, uint32_t input, uint32_t group);
  llvm::Error addBuiltImages(uint32_t group, const ActionResult &built);
  llvm::Error addBackendChain(v1::Image image, cache::Blob code);
  llvm::Error finishDevice(BackendChain &chain, size_t deviceIndex, const ActionResult &result);
  llvm::Error finishBackend(BackendChain &chain, bool isLast, const ActionResult &result);
  llvm::Error addCompression(v1::Image image, cache::Blob code);
  llvm::Error deliverImage(v1::Image image, std::optional<cache::Blob> code);

  JobContext &context_;
  const v1::DeviceLink &link_;
  llvm::ArrayRef<ToolContextPtr> tools_;
  ActionGraph &graph_;
  ImageHandler handleImage_;

  ActionResult plan_;
  // Of the last back end.
  DeviceSplit deviceSplit_;
  std::optional<WorkStealingQueues> buildQueues_;
  // Workers that get no further build until the back ends catch up.
  std::vector<unsigned> pausedWorkers_;
  uint64_t bytesAwaitingBackends_ = 0;
  bool needsBfloat16Libraries_ = false;
  uint32_t deliveredCount_ = 0;
  uint32_t expectedCount_ = 0;
  v1::Outcome outcome_;
};

} // namespace postlink::server
