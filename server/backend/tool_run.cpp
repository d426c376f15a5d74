#include "server/backend/tool_run.h"

#include "proto/support/failure.h"

#include <llvm/ADT/StringExtras.h>

#include <csignal>

using namespace llvm;

namespace postlink::server {
namespace {

Error makeInternalError(Error cause) {
  return makeFallbackError(v1::FALLBACK_INTERNAL_ERROR, toString(std::move(cause)));
}

// SIGKILL comes from a cancellation, a timeout or the kernel, and is no verdict on the input.
bool hasToolFailed(const ObservedRun &run) {
  return !run.captured.exit.succeeded() && run.captured.exit.signal != SIGKILL;
}

class ToolRun {
public:
  ToolRun(ToolContext &tool, const ToolInvocation &invocation, const ToolRunOptions &options)
      : tool_(tool), invocation_(invocation), options_(options) {}

  Expected<ToolOutput> run() {
    Expected<ObservedRun> observed = runObserved();
    if (!observed)
      return makeInternalError(observed.takeError());
    const Captured &captured = observed->captured;
    if (!captured.exit.succeeded())
      return makeToolFailure(captured, captured.exit.describe());
    std::optional<std::vector<std::string>> files = invocation_.readOutputs();
    if (!files)
      return makeToolFailure(captured, "wrote no output");

    ToolOutput output{.files = std::move(*files), .untrackedReason = observed->untrackedReason};
    output.result.set_tool_output(invocation_.removeScratchPath(captured.output));
    output.result.set_tool_errors(invocation_.removeScratchPath(captured.errors));
    output.result.set_peak_memory(captured.exit.peakMemory);
    if (!observed->dependencies.empty())
      output.result.add_dependencies(std::move(observed->dependencies));
    return output;
  }

private:
  std::optional<ObservedRun> runResident() {
    std::unique_ptr<ResidentProcess> resident =
        options_.isProbe ? nullptr : options_.residents.acquire(tool_, options_.confinement);
    if (!resident)
      return std::nullopt;
    std::optional<ObservedRun> run = resident->run(tool_, invocation_, options_.cancellation);
    options_.residents.release(tool_, std::move(resident));
    return run;
  }

  Expected<ObservedRun> runNewProcess(ToolObserver &observer, ToolObserver::Preload preload) {
    Command command = invocation_.getCommand();
    observer.setDirectories(command.directory, invocation_.getScratchDirectory());
    observer.setWritesDenied(options_.isProbe);
    observer.prepareCommand(command, preload);
    ObservedRun run;
    if (Error error = runAndCapture(std::move(command), options_.cancellation,
                                    options_.confinement.toolTimeout)
                          .moveInto(run.captured))
      return error;
    observer.updateObservation();
    if (run.captured.exit.succeeded())
      run.recordDependenciesOf(observer, tool_);
    return run;
  }

  // A failure that a fork or the canary may have caused counts only once it repeats without them.
  Expected<ObservedRun> runObserved() {
    if (std::optional<ObservedRun> forked = runResident(); forked && !hasToolFailed(*forked))
      return std::move(*forked);

    ToolObserver observer;
    Expected<ObservedRun> run = runNewProcess(observer, ToolObserver::Preload::VariableObserver);
    if (!run || !hasToolFailed(*run) || !observer.getObservation().readsWholeEnvironment)
      return run;
    ToolObserver plainObserver;
    return runNewProcess(plainObserver, ToolObserver::Preload::Nothing);
  }

  Error makeToolFailure(const Captured &run, StringRef problem) const {
    v1::Failure failure;
    failure.set_message(invocation_.removeScratchPath(
        run.output + run.errors + "error: " + tool_.getDescriptor().name.str() + " " +
        problem.str() +
        " on <image>\n  command: " + join(invocation_.getCommand().arguments, " ")));
    if (run.exit.code != 0)
      failure.set_exit_code(run.exit.code);
    // No input causes these signals: the kernel or a user stopped the tool.
    if (run.exit.signal == SIGKILL || run.exit.signal == SIGTERM)
      failure.set_fallback_reason(v1::FALLBACK_INTERNAL_ERROR);
    else
      failure.set_from_backend(true);
    return toError(std::move(failure));
  }

  ToolContext &tool_;
  const ToolInvocation &invocation_;
  const ToolRunOptions &options_;
};

} // namespace

Expected<ToolOutput> runTool(ToolContext &tool, ArrayRef<StringRef> inputs,
                             const ToolRunOptions &options) {
  Expected<ToolInvocation> invocation = ToolInvocation::create(tool, inputs, options.confinement);
  if (!invocation)
    return makeInternalError(invocation.takeError());
  return ToolRun(tool, *invocation, options).run();
}

} // namespace postlink::server
