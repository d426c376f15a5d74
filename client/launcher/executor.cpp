#include "client/launcher/executor.h"

#include "client/formats/replace_file.h"
#include "client/launcher/kernel_grouping.h"
#include "client/launcher/linker_wrapper.h"
#include "client/launcher/used_members.h"
#include "client/link/backend.h"
#include "client/link/fallback.h"
#include "proto/support/failure.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::client {

Error Executor::runJob(const Job &job, const DriverErrors &errors) {
  Journal::Phase phase(session_.journal(), sys::path::filename(job.command().front()).str());
  Expected<ExitStatus> status = speculation_.run(job);
  if (status && status->succeeded())
    return Error::success();
  removeOutput(job.value("o").str());
  bool isLinker = job.kind() == JobKind::LinkerWrapper ||
                  (!job.has("c") && !job.has("cc1") &&
                   job.arguments.front() == graph_.jobs().back().arguments.front());
  // The driver also removes it after the extra host link for static libraries.
  if (isLinker)
    removeOutput(linked_);
  return errors.reportJobFailure(job, isLinker, std::move(status));
}

Executor::Executor(const JobGraph &graph, Speculation &speculation, Scratch &scratch,
                   ObjectReader &objects, Session &session, std::string compiler,
                   std::string linked)
    : graph_(graph), speculation_(speculation), scratch_(scratch), objects_(objects),
      session_(session), errors_{.driver = std::move(compiler)}, linked_(std::move(linked)),
      chains_(graph, objects, session.settings(),
              [this](StringRef file) { return makeFile(file); }) {}

Error Executor::run() {
  SmallPtrSet<const Job *, 16> feedsOthers;
  StringSet<> folders;
  for (const Job &job : graph_.jobs()) {
    for (StringRef file : graph_.inputsOf(job))
      feedsOthers.insert(graph_.producerOf(file));
    for (StringRef file : graph_.outputsOf(job))
      if (StringRef folder = sys::path::parent_path(file); folders.insert(folder).second)
        std::ignore = sys::fs::create_directories(folder);
  }

  std::optional<UsedMembers> members = UsedMembers::in(graph_, scratch_, session_.settings());
  const Job *skipped = members ? members->predict(speculation_) : nullptr;
  done_.insert(skipped);
  auto validate = make_scope_exit([&] { speculation_.validate(); });

  // Compiles keep their place, so that their messages come in the driver's order.
  for (const Job &job : graph_.jobs()) {
    bool isNeeded = !feedsOthers.contains(&job) && job.kind() != JobKind::Unbundle;
    if (isNeeded || (job.has("cc1") && !job.isForEach() && job.value("x") != "ir"))
      if (Error error = execute(job))
        return error;
  }
  if (members && skipped == nullptr)
    members->remember();
  for (const v1::Failure &failure : recovered_)
    countRejectedInput(failure, session_);
  return Error::success();
}

Error Executor::makeFile(StringRef file) {
  const Job *job = graph_.producerOf(file);
  return job != nullptr ? execute(*job) : Error::success();
}

Error Executor::makeHostObjects(const Job &hostLink) {
  for (StringRef file : graph_.inputsOf(hostLink))
    if (chains_.wrapperBehind(*graph_.producerOf(file)) == nullptr)
      if (Error error = makeFile(file))
        return error;
  return Error::success();
}

Error Executor::allowFallback(Error error, const DriverErrors &errors, StringRef target) {
  if (!error)
    return error;
  speculation_.validate();
  v1::Failure failure = toFailure(std::move(error));
  if (!fallsBack(failure, session_))
    return errors.reportFailure(failure, target);
  recovered_.push_back(std::move(failure));
  return Error::success();
}

Error Executor::execute(const Job &job) {
  if (done_.contains(&job))
    return Error::success();
  SmallVector<StringRef, 4> inputs = graph_.inputsOf(job);
  auto ends = map_to_vector(inputs, [&](StringRef file) { return graph_.producerOf(file); });
  ends.push_back(&job);
  if (Error error = takeOverChains(ends))
    return error;
  if (job.kind() == JobKind::PostLink && !leftToToolchain_.contains(&job))
    if (Error error = allowFallback(splitInDaemon(job), errors_))
      return error;
  if (done_.contains(&job))
    return Error::success();

  for (StringRef file : inputs)
    if (Error error = makeFile(file))
      return error;
  if (job.kind() == JobKind::Backend && job.isForEach())
    if (Error error = allowFallback(runBackendInDaemon(job), errors_))
      return error;
  if (job.kind() == JobKind::LinkerWrapper)
    if (Error error = allowFallback(replaceLinkerWrapper(job), errors_.insideLinkerWrapper(job)))
      return error;
  return done_.insert(&job).second ? runJob(job, errors_) : Error::success();
}

std::vector<std::optional<v1::Failure>> Executor::linkInDaemon(ArrayRef<DeviceLink> links) {
  std::vector<std::optional<v1::Failure>> failures;
  for (auto [link, result] : zip(links, linkAndWrap(links, objects_, session_))) {
    failures.push_back(result.failure);
    for (const auto &[outcome, images] : result.messages) {
      if (!outcome.warnings().empty() || outcome.missing_bfloat16_libraries() != 0 ||
          !images.empty())
        speculation_.validate();
      printPostLinkMessages(link.flags, outcome, images, linked_);
    }
  }
  return failures;
}

Error Executor::takeOverChains(ArrayRef<const Job *> ends) {
  std::vector<const Job *> taken;
  std::vector<DeviceLink> links;
  auto giveUp = [&](const Job &end, Error error, StringRef target = {}) {
    leftToToolchain_.insert(chains_.postLinkBehind(end));
    return allowFallback(std::move(error), errors_, target);
  };

  for (const Job *end : ends) {
    if (!triedChains_.insert(end).second)
      continue;
    Expected<std::optional<DeviceLink>> link = chains_.readWholeChain(*end);
    if (!link) {
      if (Error error = giveUp(*end, link.takeError()))
        return error;
    } else if (*link) {
      taken.push_back(end);
      links.push_back(std::move(**link));
    }
  }
  if (links.empty())
    return Error::success();

  const Job &last = graph_.jobs().back();
  if (Error error =
          enableKernelGroups(links, &last, [&] { return makeHostObjects(last); }, session_))
    return error;
  std::vector<std::optional<v1::Failure>> failures = linkInDaemon(links);
  for (auto [end, link, failure] : zip(taken, links, failures)) {
    if (!failure)
      done_.insert(end);
    else if (Error error = giveUp(*end, toError(*failure), link.wrapper.target))
      return error;
  }
  return Error::success();
}

// For a chain whose later steps are the toolchain's, such as the NVIDIA and AMD back ends.
Error Executor::splitInDaemon(const Job &postLink) {
  if (postLink.isForEach())
    return unknownJob("sycl-post-link is repeated over the members of an archive");
  speculation_.validate();
  Expected<DeviceLink> link = chains_.readUpTo(postLink);
  if (!link)
    return link.takeError();
  if (Error error = writePostLinkFiles(
          link->flags, requestFor(*link, link->programs.front(), session_.settings()), session_,
          linked_))
    return error;
  done_.insert(&postLink);
  return Error::success();
}

Error Executor::replaceLinkerWrapper(const Job &wrapper) {
  Expected<WrapperPlan> plan = planLinkerWrapper(wrapper, scratch_, objects_, session_.settings());
  if (!plan)
    return plan.takeError();
  // The wrapper's inputs exist already.
  if (Error error = enableKernelGroups(
          plan->links, plan->hostLink ? &*plan->hostLink : nullptr, [] { return Error::success(); },
          session_))
    return error;
  for (const std::optional<v1::Failure> &failure : linkInDaemon(plan->links))
    if (failure)
      return toError(*failure);
  done_.insert(&wrapper);
  return plan->hostLink ? runJob(*plan->hostLink, errors_.insideLinkerWrapper(wrapper))
                        : Error::success();
}

Error Executor::runBackendInDaemon(const Job &each) {
  std::optional<v1::Backend> backend = describeDriverBackend(
      each.command(), each.value("in-replace"), each.value("out-replace"), session_.settings());
  if (!backend || each.values("in-file-list").size() != 1)
    return Error::success();
  Expected<std::vector<std::string>> inputs = readFileList(each.value("in-file-list").str());
  if (!inputs)
    return inputs.takeError();

  std::vector<std::string> outputs;
  std::string list;
  for (size_t index = 0; index < inputs->size(); ++index)
    list += outputs.emplace_back(scratch_.newFile(("." + each.value("out-ext")).str())) + "\n";
  speculation_.validate();
  if (Error error = runBackend(*backend, *inputs, outputs, session_))
    return error;
  done_.insert(&each);
  return replaceFile(each.value("out-file-list").str(), list);
}

} // namespace postlink::client
