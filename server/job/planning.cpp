#include "server/job/planning.h"

#include "server/job/messages.h"
#include "server/job/validation.h"

using namespace llvm;

namespace postlink::server {
namespace {

// Each worker that takes a part must first read the module's declarations, so only a large linked
// module is cut up. Several parts per worker even out their sizes.
uint32_t countParts(const cache::Blob &input, unsigned jobs) {
  constexpr uint64_t smallestPart = uint64_t{128} << 10;
  return jobs == 1 ? 1 : std::clamp<uint64_t>(input.id.size / smallestPart, 1, uint64_t{8} * jobs);
}

class Planner {
public:
  Planner(JobContext &context, ActionGraph &graph)
      : context_(context), link_(context.job.link()), graph_(graph) {}

  Expected<ActionResult> run() {
    for (uint32_t input = 0, count = countLinkedInputs(context_.job); input < count; ++input)
      addParts(input);
    Expected<ActionResult> planned = plan();
    if (!planned || !planned->message.needs_full_summaries())
      return planned;
    for (Part &part : parts_) {
      if (part.action.message.summarize().outline()) {
        part.action.message.mutable_summarize()->clear_outline();
        part.summary.reset();
      }
    }
    return plan();
  }

private:
  struct Part {
    uint32_t input;
    Action action;
    std::optional<cache::Blob> summary;
  };

  bool isLargeLibrary(uint32_t input) const {
    constexpr uint64_t large = uint64_t{256} << 10;
    return link_.tree().only_needed() && context_.blobs.getInput(input).id.size >= large &&
           any_of(drop_begin(link_.tree().children()), [&](const v1::LinkTree &child) {
             return child.has_input() && child.input() == input;
           });
  }

  void addParts(uint32_t input) {
    unsigned jobs = context_.services.scheduler.getJobCount();
    uint32_t count = link_.has_tree() ? 1 : countParts(context_.blobs.getInput(input), jobs);
    partCounts_.push_back(count);
    for (uint32_t part = 0; part < count; ++part) {
      Action action{.workerIndex = input + (part * std::min(jobs, count) / count)};
      action.inputs.push_back(context_.blobs.getInput(input));
      work::Summarize &step = *action.message.mutable_summarize();
      step.set_for_linking(link_.has_tree());
      step.set_tested_producers_only(link_.options().tested_producers_only());
      step.set_lower_properties(link_.options().lower_properties());
      step.set_verify(link_.options().verify_inputs());
      step.set_part(part);
      step.set_part_count(count);
      if (isLargeLibrary(input) && !graph_.isCached(action))
        step.set_outline(true);
      parts_.push_back({input, std::move(action)});
    }
  }

  Error summarize() {
    // The plan waits for the last of them, so the largest start first.
    auto order = to_vector(make_pointer_range(parts_));
    std::ranges::stable_sort(order, std::greater(),
                             [](const Part *part) { return part->action.inputs.front().id.size; });
    for (Part *part : order)
      if (!part->summary)
        graph_.addAction(part->action,
                         makeStep(v1::Step::STAGE_SUMMARIZE, std::nullopt, part->input),
                         [part](const ActionResult &result) -> Error {
                           if (result.failure)
                             return makeInputError(*result.failure, part->input);
                           part->summary = result.outputs.front();
                           return Error::success();
                         });
    return graph_.run();
  }

  Expected<ActionResult> plan() {
    if (Error error = summarize())
      return error;
    Action action;
    work::Plan &step = *action.message.mutable_plan();
    *step.mutable_options() = link_.options();
    if (link_.has_tree())
      *step.mutable_tree() = link_.tree();
    step.mutable_part_counts()->Add(partCounts_.begin(), partCounts_.end());
    for (const Part &part : parts_)
      action.inputs.push_back(part.summary.value_or(cache::Blob()));

    ActionResult planned;
    graph_.addAction(std::move(action), makeStep(v1::Step::STAGE_PLAN, std::nullopt),
                     [&](const ActionResult &result) -> Error {
                       planned = result;
                       return result.failure ? makeInputError(*result.failure, 0)
                                             : Error::success();
                     });
    if (Error error = graph_.run())
      return error;
    return planned;
  }

  JobContext &context_;
  const v1::DeviceLink &link_;
  ActionGraph &graph_;
  std::vector<Part> parts_;
  std::vector<uint32_t> partCounts_;
};

} // namespace

Expected<ActionResult> summarizeAndPlan(JobContext &context, ActionGraph &graph) {
  return Planner(context, graph).run();
}

} // namespace postlink::server
