#include "server/job/statistics.h"

#include "server/execution/counters.h"

#include <llvm/ADT/StringExtras.h>

#include <set>

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::server {
namespace {

bool runsTool(const v1::Step &step) {
  return step.stage() == v1::Step::STAGE_TRANSLATE || step.stage() == v1::Step::STAGE_COMPILE;
}

void countHit(cache::Store &store, const v1::Step &step, const ActionResult &result) {
  if (step.stage() == v1::Step::STAGE_SUMMARIZE)
    store.count(counter::summariesReused);
  else if (step.stage() == v1::Step::STAGE_BUILD)
    store.count(counter::imagesReused, result.outputs.size());
  else if (runsTool(step))
    store.count(counter::toolHits);
  if (step.stage() == v1::Step::STAGE_COMPILE)
    store.count(counter::compileHits);
  store.count(counter::microsecondsSaved, result.message.microseconds());
}

// Without what was absent, since that varies with the images.
Digest digestFoundDependencies(ToolContext &tool, const work::Result &result) {
  std::set<std::string> found;
  for (const std::string &serialized : result.dependencies()) {
    work::Dependencies dependencies;
    if (!tool.isSubjectOf(serialized) || !dependencies.ParseFromString(serialized))
      continue;
    found.insert({dependencies.environment_digest(), dependencies.libraries_digest()});
    for (const work::Dependencies::Variable &variable : dependencies.variables())
      if (variable.has_value_digest())
        found.insert(variable.SerializeAsString());
    for (const work::Dependencies::File &file : dependencies.files())
      found.insert(file.state());
  }
  return Digest::of(join(found, ""));
}

} // namespace

void recordAction(JobContext &context, v1::Step step, const ActionResult &result,
                  Provenance provenance) {
  if (provenance != Provenance::Executed) {
    if (!result.failure)
      countHit(context.services.store, step, result);
    return;
  }
  if (result.isRemote)
    return;
  for (const v1::Image &image : result.message.images())
    if (image.spirv() || image.has_spirv_decline_reason())
      context.services.store.count(image.spirv() ? counter::spirvWritten : counter::spirvDeclined);
  v1::Outcome &report = context.report;
  if (runsTool(step) || step.stage() == v1::Step::STAGE_BUILD)
    report.set_work_done(report.work_done() + result.outputs.size());
  if (context.job.send_steps()) {
    step.set_slot(result.slot);
    step.set_start_microseconds(result.startTime.time_since_epoch() / 1us);
    step.set_microseconds(result.message.microseconds());
    *report.add_steps() = std::move(step);
  }
}

void recordWholeJobHit(JobContext &context, const work::Result &result) {
  cache::Store &store = context.services.store;
  store.count(counter::jobHits);
  store.count(counter::imagesReused, result.images_size());
  store.count(counter::toolHits, result.tool_action_count());
  store.count(counter::compileHits, result.compile_action_count());
  store.count(counter::microsecondsSaved, result.microseconds());
}

void reportTools(JobContext &context, ArrayRef<ToolContextPtr> tools, const work::Result &result) {
  for (const ToolContextPtr &tool : tools) {
    context.report.add_fingerprints(tool->getMessage().fingerprint());
    context.report.add_dependency_digests(digestFoundDependencies(*tool, result).bytes().str());
  }
}

} // namespace postlink::server
