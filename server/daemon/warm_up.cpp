#include "server/daemon/warm_up.h"

namespace postlink::server {

void warmUp(const std::string &program, bool linksOnFarm, const Services &services) {
  const ToolDescriptor *descriptor = findToolDescriptor(program);
  if (descriptor == nullptr)
    return;
  Scheduler &scheduler = services.scheduler;
  Scheduler::QueuePtr queue = Scheduler::createQueue();
  // Only in a small link do these starts count, and it keeps few jobs busy.
  unsigned workerCount = linksOnFarm ? 0 : std::min(scheduler.getJobCount(), 4U);
  for (unsigned index = 0; index < workerCount; ++index)
    scheduler.runOnWorker(queue, index, {}, [](Worker &worker) { consumeError(worker.start()); });

  // The daemon has its client's environment.
  std::optional<ToolContextPtr> tool = llvm::expectedToOptional(ToolContext::create(
      {descriptor, program, ownEnvironment()}, {}, nullptr, services.fingerprints));
  if (!tool || descriptor->residency != Residency::BeforeMain)
    return;
  for (unsigned index = 0; index < workerCount; ++index)
    scheduler.run(queue, {}, [tool = *tool, &scheduler] {
      if (auto resident = ResidentProcess::start(*tool, scheduler.getConfinement()))
        scheduler.getResidents().release(*tool, std::move(resident));
    });
}

} // namespace postlink::server
