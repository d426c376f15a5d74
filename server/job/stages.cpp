#include "server/job/stages.h"

#include "server/job/messages.h"
#include "server/job/planning.h"
#include "server/job/targets.h"

using namespace llvm;

namespace postlink::server {
namespace {

// Builds in flight per worker: enough that a worker never waits for the job's thread.
constexpr unsigned buildsAhead = 8;
constexpr uint64_t maxBytesAwaitingBackends = uint64_t{16} << 20;

} // namespace

void Stages::addDeviceProbes() {
  // A caller that asks for each run has split the list itself.
  if (!tools_.empty() && !context_.job.send_backend_runs())
    planDeviceSplit(tools_.back(), context_, graph_, deviceSplit_);
}

Expected<v1::Outcome> Stages::runAllStages() {
  addDeviceProbes();
  if (link_.has_comparison()) {
    for (uint32_t input = 0; input < context_.blobs.getInputs().size(); ++input)
      plan_.message.add_plan()->add_inputs(input);
  } else if (!link_.has_tree() && link_.options().split() == v1::Options::SPLIT_NONE &&
             !link_.options().verify_inputs()) {
    // A linked module that is not split is one image, whatever it holds.
    plan_.message.add_plan()->add_inputs(0);
  } else if (Error error = summarizeAndPlan(context_, graph_).moveInto(plan_)) {
    return error;
  }
  if (Error error = graph_.run())
    return error;
  uint32_t groupCount = expectedCount_ = plan_.message.plan_size();
  context_.caller.setProgress(0, expectedCount_);
  outcome_ = plan_.message.outcome();
  outcome_.set_rewritten(groupCount > 1);

  unsigned workerCount =
      buildQueues_.emplace(plan_.message.plan(), context_.services.scheduler.getJobCount())
          .getQueueCount();
  for (unsigned index = 0; index < workerCount * buildsAhead; ++index)
    addNextBuild(index % workerCount);
  if (Error error = graph_.run())
    return error;

  if (needsBfloat16Libraries_) {
    // As in DPC++, a library that is skipped still takes a number.
    outcome_.set_missing_bfloat16_libraries(2);
    if (link_.has_bfloat16_fallback_input())
      addBfloat16Build(work::Build::LIBRARY_BFLOAT16_FALLBACK, link_.bfloat16_fallback_input(),
                       groupCount);
    if (link_.has_bfloat16_native_input())
      addBfloat16Build(work::Build::LIBRARY_BFLOAT16_NATIVE, link_.bfloat16_native_input(),
                       groupCount + 1);
  }
  if (Error error = graph_.run())
    return error;
  return outcome_;
}

Expected<v1::Outcome> Stages::runBackends(const ActionResult &images) {
  addDeviceProbes();
  if (Error error = graph_.run())
    return error;
  expectedCount_ = images.outputs.size();
  context_.caller.setProgress(0, expectedCount_);
  for (auto [image, code] : zip(images.message.images(), images.outputs))
    if (Error error = addBackendChain(image, code))
      return error;
  if (Error error = graph_.run())
    return error;
  return images.message.outcome();
}

void Stages::addNextBuild(unsigned workerIndex) {
  if (bytesAwaitingBackends_ > maxBytesAwaitingBackends) {
    pausedWorkers_.push_back(workerIndex);
    return;
  }
  std::optional<uint32_t> group =
      buildQueues_ ? buildQueues_->takeImage(workerIndex) : std::nullopt;
  if (!group)
    return;

  const work::PlannedImage &planned = plan_.message.plan(static_cast<int>(*group));
  Action action{.workerIndex = workerIndex};
  for (uint32_t input : planned.inputs())
    action.inputs.push_back(context_.blobs.getInput(input));
  work::Build &step = *action.message.mutable_build_image();
  *step.mutable_options() = link_.options();
  *step.mutable_translator_flags() = context_.translatorFlags;
  if (planned.has_recipe())
    step.set_recipe(planned.recipe());
  if (link_.has_comparison()) {
    step.set_comparison(link_.comparison());
  } else if (link_.has_tree()) {
    step.set_has_header(true);
    action.inputs.push_back(plan_.outputs.front());
  }

  auto home = static_cast<uint32_t>(planned.home() >> 32);
  graph_.addAction(std::move(action),
                   makeStep(v1::Step::STAGE_BUILD, group, to_vector(planned.inputs())),
                   [this, workerIndex, group = *group, home](const ActionResult &built) {
                     if (built.failure)
                       return makeInputError(*built.failure, home);
                     addNextBuild(workerIndex);
                     return addBuiltImages(group, built);
                   });
}

void Stages::addBfloat16Build(work::Build::Library library, uint32_t input, uint32_t group) {
  Action action;
  action.inputs.push_back(context_.blobs.getInput(input));
  action.message.mutable_build_image()->set_library(library);
  *action.message.mutable_build_image()->mutable_translator_flags() = context_.translatorFlags;
  action.message.mutable_build_image()->mutable_options()->set_textual(link_.options().textual());
  graph_.addAction(
      std::move(action), makeStep(v1::Step::STAGE_BUILD, group, input),
      [this, input, group](const ActionResult &built) -> Error {
        // DPC++ goes on without a library that it cannot read.
        if (built.failure)
          return built.failure->has_fallback_reason() ? makeInputError(*built.failure, input)
                                                      : Error::success();
        outcome_.set_missing_bfloat16_libraries(outcome_.missing_bfloat16_libraries() - 1);
        return addBuiltImages(group, built);
      });
}

Error Stages::addBuiltImages(uint32_t group, const ActionResult &built) {
  needsBfloat16Libraries_ |= built.message.needs_bfloat16_libraries();
  if (built.message.outcome().rewritten())
    outcome_.set_rewritten(true);

  for (auto [variant, code] : enumerate(built.outputs)) {
    v1::Image image = built.message.images(static_cast<int>(variant));
    // The bfloat16 libraries follow the planned images.
    if (std::cmp_less(group, plan_.message.plan_size()))
      image.MergeFrom(plan_.message.plan(static_cast<int>(group)).image());
    image.set_group(group);
    image.set_variant(variant);
    for (auto [index, target] : enumerate(link_.targets()))
      if (!canRun(target, image))
        image.add_unsuitable_targets(index);
    if (Error error = addBackendChain(std::move(image), code))
      return error;
  }
  return Error::success();
}

Error Stages::addBackendChain(v1::Image image, cache::Blob code) {
  if (tools_.empty())
    return addCompression(std::move(image), std::move(code));
  if (!link_.targets().empty() && image.unsuitable_targets_size() == link_.targets_size())
    return deliverImage(std::move(image), std::nullopt);
  // The first tool is the translator.
  ArrayRef<ToolContextPtr> tools = tools_.drop_front(image.spirv() ? 1 : 0);
  if (tools.empty())
    return addCompression(std::move(image), std::move(code));

  std::string costIdentity = image.entry_points().empty() ? "" : image.entry_points(0);
  auto chain = std::make_shared<BackendChain>(BackendChain{std::move(image), code.id.size});
  bytesAwaitingBackends_ += chain->inputBytes;
  SmallVector<ActionGraph::Edge, 1> edges;
  auto addRun = [&](const ToolContextPtr &tool, StringRef device,
                    ActionGraph::Continuation continuation) {
    Action action = Action::forTool(tool, costIdentity.empty() ? "" : costIdentity + device.str());
    if (edges.empty())
      action.inputs.push_back(code);
    return graph_.addAction(std::move(action),
                            makeStep(tool->getDescriptor().stage, chain->image.group()),
                            std::move(continuation), edges);
  };

  for (const ToolContextPtr &tool : tools.drop_back(deviceSplit_.devices.empty() ? 0 : 1))
    edges = {{addRun(tool, "",
                     [this, chain, isLast = &tool == &tools_.back()](const ActionResult &result) {
                       return finishBackend(*chain, isLast, result);
                     })}};
  chain->deviceResults.resize(deviceSplit_.devices.size());
  for (size_t index = 0; index < deviceSplit_.devices.size(); ++index)
    addRun(deviceSplit_.devices[index].tool, deviceSplit_.devices[index].ipVersion,
           [this, chain, index](const ActionResult &result) {
             return finishDevice(*chain, index, result);
           });
  return Error::success();
}

Error Stages::finishDevice(BackendChain &chain, size_t deviceIndex, const ActionResult &result) {
  if (result.failure) {
    v1::Failure failure = *result.failure;
    failure.set_message(failure.message() +
                        "\n  device: " + deviceSplit_.devices[deviceIndex].name);
    return makeImageError(failure, chain.image, context_.job.has_link());
  }
  chain.deviceResults[deviceIndex] = result;
  if (++chain.finishedDeviceCount != chain.deviceResults.size())
    return Error::success();
  Expected<ActionResult> combined =
      combineDeviceResults(deviceSplit_, chain.deviceResults, context_);
  return combined ? finishBackend(chain, /*isLast=*/true, *combined) : combined.takeError();
}

Error Stages::finishBackend(BackendChain &chain, bool isLast, const ActionResult &result) {
  if (result.failure)
    return makeImageError(*result.failure, chain.image, context_.job.has_link());
  const cache::Blob &code = result.outputs.front();
  bytesAwaitingBackends_ -= std::exchange(chain.inputBytes, isLast ? 0 : code.id.size);
  bytesAwaitingBackends_ += chain.inputBytes;
  for (unsigned workerIndex : std::exchange(pausedWorkers_, {}))
    addNextBuild(workerIndex);

  const work::Result &message = result.message;
  chain.image.mutable_tool_output()->append(message.tool_output());
  chain.image.mutable_tool_errors()->append(message.tool_errors());
  if (context_.job.send_backend_runs() && !context_.job.has_link()) {
    v1::BackendRun &run = *chain.image.add_backend_runs();
    code.id.writeTo(*run.mutable_output());
    run.set_tool_output(message.tool_output());
    run.set_tool_errors(message.tool_errors());
    run.set_microseconds(message.microseconds());
    if (!message.dependencies().empty())
      run.set_dependencies(message.dependencies(0));
  }
  return isLast ? addCompression(std::move(chain.image), code) : Error::success();
}

Error Stages::addCompression(v1::Image image, cache::Blob code) {
  constexpr uint64_t minCompressedBytes = 512;
  if (!context_.job.has_compression_level() || code.id.size < minCompressedBytes)
    return deliverImage(std::move(image), std::move(code));
  Action action{.inputs = {std::move(code)}, .workerIndex = image.group()};
  action.message.set_compress(context_.job.compression_level());
  image.set_compressed(true);
  v1::Step step = makeStep(v1::Step::STAGE_COMPRESS, image.group());
  graph_.addAction(std::move(action), std::move(step),
                   [this, image = std::move(image)](const ActionResult &result) {
                     return result.failure ? makeInputError(*result.failure, 0)
                                           : deliverImage(image, result.outputs.front());
                   });
  return Error::success();
}

Error Stages::deliverImage(v1::Image image, std::optional<cache::Blob> code) {
  context_.caller.setProgress(std::min(++deliveredCount_, expectedCount_), expectedCount_);
  return handleImage_(std::move(image), std::move(code));
}

} // namespace postlink::server
