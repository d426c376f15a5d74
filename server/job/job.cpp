#include "server/job/job.h"

#include "proto/support/failure.h"
#include "server/backend/file_digests.h"
#include "server/execution/counters.h"
#include "server/job/remote_link.h"
#include "server/job/stages.h"
#include "server/job/statistics.h"

#include <llvm/ADT/DenseSet.h>

using namespace llvm;

namespace postlink::server {
namespace {

v1::Outcome makeIncompleteOutcome() {
  v1::Outcome outcome;
  outcome.set_incomplete(true);
  return outcome;
}

Expected<ToolContextPtr> resolveBackend(const v1::Backend &backend, const Services &services) {
  const ToolDescriptor *descriptor = findToolDescriptor(backend);
  if (!backend.has_program())
    return services.toolchains.resolveBackend(*descriptor, backend);
  Expected<ToolContextPtr> tool =
      ToolContext::create({descriptor,
                           backend.program(),
                           {backend.environment().begin(), backend.environment().end()},
                           backend.working_directory()},
                          backend.arguments(), nullptr, services.fingerprints);
  if (!tool)
    return makeFallbackError(v1::FALLBACK_INTERNAL_ERROR, toString(tool.takeError()));
  return tool;
}

// The translator has LLVM and all its own code linked in, and loads only the C runtime and zlib.
// So the program's content identifies the release, wherever it is installed. A wrapper script or a
// stand-in has other content.
bool isReproducedByWriter(const ToolContext &tool, cache::Store &store) {
  ArrayRef<StringRef> programs = tool.getDescriptor().reproducedPrograms;
  if (programs.empty())
    return false;
  std::optional<Digest> digest = expectedToOptional(digestFile(tool.getLocation().program, store));
  return digest && is_contained(programs, digest->hex());
}

// Without the input, the output and its flag.
void appendToolFlags(const ToolContext &tool,
                     google::protobuf::RepeatedPtrField<std::string> &flags) {
  for (const v1::Argument &argument : tool.getMessage().arguments())
    if (!argument.has_file() && argument.text() != "-o")
      *flags.Add() = argument.text();
}

class JobRunner {
public:
  explicit JobRunner(JobContext &context)
      : context_(context), job_(context.job), services_(context.services) {}

  Expected<v1::Outcome> run() {
    // This machine lacks the tool, so it cannot compute the keys either.
    if (context_.remoteClient && job_.has_link() &&
        any_of(job_.backends(), [](const v1::Backend &backend) { return !backend.has_program(); }))
      return relayToFarm();
    for (const v1::Backend &backend : job_.backends())
      if (Error error = resolveBackend(backend, services_).moveInto(tools_.emplace_back()))
        return error;
    if (job_.use_spirv_writer() && job_.has_link() && !tools_.empty() &&
        isReproducedByWriter(*tools_.front(), services_.store))
      appendToolFlags(*tools_.front(), context_.translatorFlags);

    Expected<ActionResultPtr> result = job_.has_link() ? linkInputs() : runBackendsOnInputs();
    if (!result)
      return result.takeError();
    if (!*result)
      return makeIncompleteOutcome();
    reportTools(context_, tools_, (*result)->message);
    return (*result)->message.outcome();
  }

private:
  // Both return null if the caller may only read the cache, and the result is not in it.
  Expected<ActionResultPtr> runBackendsOnInputs() {
    // With nothing to look up, the job would only store its inputs.
    if (context_.role == Role::ReadOnly && tools_.empty())
      return nullptr;
    if (Error error = reserveInputMemory())
      return error;
    ActionResult images{.outputs = context_.blobs.getInputs()};
    for (size_t index = 0; index < images.outputs.size(); ++index)
      images.message.add_images()->set_group(index);
    return computeResult(images);
  }

  Expected<ActionResultPtr> linkInputs() {
    ActionKey key = computeWholeJobKey();
    if (ActionResultPtr cached =
            job_.recompute() ? nullptr : services_.actionCache.lookUp(key).front()) {
      Error error = replayResult(cached->message);
      if (!error)
        return cached;
      if (!error.isA<MissingBlobError>())
        return error;
      consumeError(std::move(error));
    }
    if (context_.role == Role::ReadOnly)
      return nullptr;

    if (Error error = reserveInputMemory())
      return error;
    // Whatever keeps the farm from linking, a local attempt either works or gives the user's error.
    std::optional<ActionResult> linked;
    if (context_.remoteClient && context_.remoteClient->canLink())
      linked = expectedToOptional(linkRemotely(context_, RemoteScope::LinkOnly));
    if (!linked)
      if (Error error = context_.blobs.fetchMissing(context_.blobs.getInputs()))
        return error;
    Expected<ActionResultPtr> result = computeResult(linked);
    if (result)
      services_.actionCache.store(key, **result);
    return result;
  }

  // The inputs stay in memory until the job ends.
  Error reserveInputMemory() {
    uint64_t bytes = 0;
    for (const cache::Blob &input : context_.blobs.getInputs())
      bytes += input.id.size;
    // A small job never queues behind large ones, which may take hours.
    constexpr uint64_t minReservedBytes = uint64_t{1} << 20;
    if (bytes < minReservedBytes)
      return Error::success();
    inputMemory_ =
        services_.scheduler.reserveMemory(bytes, [&] { return context_.caller.isDisconnected(); });
    return inputMemory_ ? Error::success() : makeDisconnectError();
  }

  Expected<v1::Outcome> relayToFarm() {
    Expected<ActionResult> linked = linkRemotely(context_, RemoteScope::LinkAndBackends);
    if (!linked)
      return linked.takeError();
    for (auto [image, code] : zip(linked->message.images(), linked->outputs))
      if (Error error = sendImage(image, code.bytes))
        return error;
    return linked->message.outcome();
  }

  ActionKey computeWholeJobKey() const {
    Action action{.inputs = context_.blobs.getInputs()};
    work::WholeJob &whole = *action.message.mutable_whole_job();
    *whole.mutable_link() = job_.link();
    *whole.mutable_link()->mutable_translator_flags() = context_.translatorFlags;
    for (const ToolContextPtr &tool : tools_)
      *whole.add_backends() = tool->getMessage();
    if (job_.has_compression_level())
      whole.set_compression_level(job_.compression_level());
    ActionKey key = computeKey(action, job_.salt());
    key.tools = tools_;
    return key;
  }

  // An earlier attempt may have sent the image already, and it would be the same.
  Error sendImage(const v1::Image &image, cache::Bytes code) {
    if (sentImages_.contains({image.group(), image.variant()}))
      return Error::success();
    if (std::optional<BlobId> id = BlobId::from(image.code_digest())) {
      cache::Blob blob{*id, std::move(code)};
      if (Error error = context_.blobs.load(blob))
        return error;
      code = std::move(blob.bytes);
    }
    sentImages_.insert({image.group(), image.variant()});
    return context_.caller.sendImage(image, code ? StringRef(*code) : StringRef());
  }

  Error replayResult(const work::Result &cached) {
    for (const v1::Image &image : cached.images())
      if (Error error = sendImage(image, nullptr))
        return error;
    recordWholeJobHit(context_, cached);
    return Error::success();
  }

  // `images` are those that exist already, if the job is not to link.
  Expected<ActionResultPtr> runGraph(const std::optional<ActionResult> &images,
                                     ActionGraph::HitPolicy policy) {
    work::Result delivered;
    ActionGraph graph(context_, policy);
    Stages stages(context_, tools_, graph, [&](v1::Image image, std::optional<cache::Blob> code) {
      image.clear_code_digest();
      if (code)
        code->id.writeTo(*image.mutable_code_digest());
      // Images from the farm are in no local result yet.
      if (code && code->bytes && images && tools_.size() <= (image.spirv() ? 1 : 0))
        services_.store.put(*code);
      return sendImage(*delivered.add_images() = std::move(image), code ? code->bytes : nullptr);
    });
    Expected<v1::Outcome> outcome = images ? stages.runBackends(*images) : stages.runAllStages();
    if (!outcome)
      return outcome.takeError();
    auto result = std::make_shared<ActionResult>(graph.summarizeResults());
    result->message.mutable_images()->Swap(delivered.mutable_images());
    *result->message.mutable_outcome() = std::move(*outcome);
    return result;
  }

  Expected<ActionResultPtr> computeResult(const std::optional<ActionResult> &images) {
    Expected<ActionResultPtr> result = runGraph(images, ActionGraph::HitPolicy::TrustResults);
    if (!result.errorIsA<MissingBlobError>())
      return result;
    // This attempt cannot fail that way: it holds every blob of each result that it accepts.
    consumeError(result.takeError());
    return runGraph(images, ActionGraph::HitPolicy::RequireBlobs);
  }

  JobContext &context_;
  const v1::Job &job_;
  const Services &services_;
  std::vector<ToolContextPtr> tools_;
  Scheduler::MemoryReservation inputMemory_;
  DenseSet<std::pair<uint64_t, uint64_t>> sentImages_;
};

} // namespace

Expected<v1::Outcome> runJob(const v1::Job &job, const Services &services, Caller &caller,
                             Role role) {
  services.store.count(counter::jobs);
  JobContext context(job, services, caller, role);
  Expected<v1::Outcome> outcome = JobRunner(context).run();
  if (outcome.errorIsA<CallError>())
    return outcome;
  if (outcome) {
    context.report.MergeFrom(*outcome);
  } else {
    services.store.count(counter::jobFailures);
    *context.report.mutable_failure() = toFailure(outcome.takeError());
  }
  if (std::optional<std::string> warning =
          context.remoteClient ? context.remoteClient->takeWarning() : std::nullopt)
    context.report.add_warnings(*warning);
  return std::move(context.report);
}

} // namespace postlink::server
