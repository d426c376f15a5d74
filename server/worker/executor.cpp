#include "server/worker/executor.h"

#include "passes/errors.h"
#include "passes/image/comparable_text.h"
#include "passes/load/bitcode.h"
#include "passes/pipeline.h"
#include "passes/plan/plan.h"
#include "passes/serialize.h"
#include "passes/summarize/summarize.h"
#include "proto/digest.h"
#include "proto/support/compression.h"
#include "server/worker/marshalling.h"
#include "server/worker/translator_options.h"

using namespace llvm;

namespace postlink::server {
namespace {

// The same input, refused unless its producer is tested. It has an id of its own, so that a copy
// which was loaded unchecked does not stand in for it.
passes::Input checked(const passes::Input &input) {
  return {"checked " + input.id, [fetch = input.fetch]() -> Expected<std::string> {
            Expected<std::string> bytes = fetch();
            if (bytes)
              if (Error error = passes::checkProducer(*bytes))
                return error;
            return bytes;
          }};
}

Expected<passes::Summary> joinParts(ArrayRef<passes::Input> parts) {
  passes::Summary whole;
  for (const passes::Input &input : parts) {
    Expected<std::string> bytes = input.fetch();
    if (!bytes)
      return bytes.takeError();
    auto part = passes::decode<passes::Summary>(*bytes);
    if (!part)
      return part.takeError();
    if (&input == parts.begin())
      whole = std::move(*part);
    else
      std::ranges::move(part->symbols, std::back_inserter(whole.symbols));
  }
  return whole;
}

Expected<WorkerOutput> plan(const work::Plan &step, ArrayRef<passes::Input> parts) {
  std::vector<passes::Summary> summaries;
  for (uint32_t count : step.part_counts()) {
    if (Error error = joinParts(parts.take_front(count)).moveInto(summaries.emplace_back()))
      return error;
    parts = parts.drop_front(count);
  }
  passes::LinkTree tree = step.has_tree() ? treeFrom(step.tree()) : passes::LinkTree{.input = 0};
  auto planned = passes::plan(summaries, tree, optionsFrom(step.options(), step.has_tree()));
  WorkerOutput output;
  if (planned.errorIsA<passes::OutlineError>()) {
    consumeError(planned.takeError());
    output.result.set_needs_full_summaries(true);
    return output;
  }
  if (!planned)
    return planned.takeError();

  if (step.has_tree())
    output.add(std::move(planned->header));
  for (const std::string &warning : planned->warnings)
    output.result.mutable_outcome()->add_warnings(warning);
  for (const passes::PlannedImage &image : planned->images) {
    work::PlannedImage &message = *output.result.add_plan();
    message.mutable_inputs()->Add(image.inputs.begin(), image.inputs.end());
    message.set_recipe(passes::encode(image.recipe));
    message.set_size(image.size);
    message.set_home(uint64_t{image.home.input} << 32 | image.home.symbol);
    if (!image.sourceFile.empty())
      message.mutable_image()->set_source_file(image.sourceFile);
    if (image.continuesPrevious)
      message.mutable_image()->set_continues_previous_group(true);
    if (!image.groupingObstacle.empty())
      message.mutable_image()->set_grouping_obstacle(image.groupingObstacle);
  }
  return output;
}

Expected<WorkerOutput> makeComparable(v1::DeviceLink::Comparison comparison,
                                      const passes::Input &input) {
  Expected<std::string> bytes = input.fetch();
  Expected<std::string> text =
      bytes ? passes::comparableText(*bytes, comparison == v1::DeviceLink::COMPARISON_EXACT)
            : bytes.takeError();
  if (!text)
    return text.takeError();
  WorkerOutput output;
  output.result.add_images();
  output.add(std::move(*text));
  return output;
}

} // namespace

void WorkerOutput::add(std::string blob) {
  BlobId::of(blob).writeTo(*result.add_outputs());
  blobs.push_back(std::move(blob));
}

Expected<WorkerOutput> Executor::execute(const work::Action &action, const Fetch &fetch) {
  std::vector<passes::Input> inputs;
  for (auto [index, digest] : enumerate(action.inputs()))
    inputs.push_back({digest.blake3(), [&fetch, number = index] { return fetch(number); }});

  if (action.has_compress()) {
    WorkerOutput output;
    output.add(compress(fetch(0), action.compress()));
    return output;
  }
  if (action.has_summarize())
    return summarize(action.summarize(), inputs.front());
  if (action.has_plan())
    return plan(action.plan(), inputs);
  if (action.build_image().has_comparison())
    return makeComparable(action.build_image().comparison(), inputs.front());
  return build(action.build_image(), inputs);
}

Expected<WorkerOutput> Executor::summarize(const work::Summarize &step,
                                           const passes::Input &input) {
  // A linked input stays loaded for the builds that follow. One of many is read again later, into
  // the context that all the inputs of its program share.
  passes::Workspace scratch;
  passes::Workspace &workspace = step.for_linking() ? scratch : workspace_;
  Expected<passes::Source &> source = workspace.open(
      step.tested_producers_only() ? checked(input) : input, passes::ImageForm::AsLinked);
  if (!source)
    return source.takeError();
  auto summary =
      passes::summarize(*source, {.form = step.for_linking() ? passes::ImageForm::Canonical
                                                             : passes::ImageForm::AsLinked,
                                  .lowerProperties = step.lower_properties(),
                                  .verify = step.verify(),
                                  .outline = step.outline(),
                                  .part = step.part(),
                                  .partCount = step.part_count()});
  if (!summary)
    return summary.takeError();
  WorkerOutput output;
  output.add(passes::encode(*summary));
  return output;
}

Expected<WorkerOutput> Executor::build(const work::Build &step, ArrayRef<passes::Input> given) {
  passes::Recipe recipe;
  if (step.has_recipe()) {
    if (Error error = passes::decode<passes::Recipe>(step.recipe()).moveInto(recipe))
      return error;
  } else if (step.has_library()) {
    recipe.scope = step.library() == work::Build::LIBRARY_BFLOAT16_NATIVE
                       ? passes::Scope::Bfloat16Native
                       : passes::Scope::Bfloat16Fallback;
  }

  std::vector<passes::Input> inputs(given.drop_back(step.has_header() ? 1 : 0));
  if (!step.has_header() && step.options().tested_producers_only())
    inputs.front() = checked(inputs.front());
  passes::Options options = optionsFrom(step.options(), step.has_header());
  if (!step.translator_flags().empty())
    options.translator = parseTranslatorFlags(to_vector(step.translator_flags()));
  auto built = passes::build(workspace_, recipe, inputs,
                             step.has_header() ? &given.back() : nullptr, options);
  if (!built)
    return built.takeError();

  WorkerOutput output;
  for (passes::FinishedImage &image : built->images) {
    describeIn(*output.result.add_images(), image);
    output.add(std::move(image.code));
  }
  for (const std::string &name : built->undefinedFunctions)
    output.result.mutable_images(0)->add_undefined_functions(name);
  output.result.set_needs_bfloat16_libraries(built->needsBfloat16Libraries);
  output.result.mutable_outcome()->set_rewritten(built->rewritten);
  return output;
}

} // namespace postlink::server
