#include "client/launcher/speculation.h"

#include "client/formats/replace_file.h"
#include "client/toolchain/linker_command.h"
#include "client/toolchain/real_tools.h"
#include "proto/support/files.h"
#include "proto/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <unistd.h>

using namespace llvm;

namespace postlink::client {
namespace {

// A script or an unknown program may do anything with the output's name.
bool isKnownLinker(StringRef program) {
  std::optional<std::string> path = resolveNativeProgram(program);
  // Without a prefix such as x86_64-linux-gnu-.
  return path && is_contained({"ld", "ld.bfd", "ld.gold", "ld.lld", "lld", "mold"},
                              to_vector(split(sys::path::filename(*path), '-')).back());
}

} // namespace

bool canStageOutput(const Job &job) {
  if (!isKnownLinker(job.arguments.front()))
    return false;
  std::optional<LinkerCommand> linker = parseLinkerCommand(job.arguments);
  if (!linker || !linker->hasOnlyKnownFlags || linker->getOutput() == "-")
    return false;
  sys::fs::file_status output;
  if (std::error_code code = sys::fs::status(linker->getOutput(), output, /*follow=*/false))
    return code == std::errc::no_such_file_or_directory;
  return is_regular_file(output) && none_of(linker->operandIndices, [&](size_t index) {
           return sys::fs::equivalent(linker->arguments[index], linker->getOutput());
         });
}

void Speculation::validateConcurrently(std::function<Validation()> check) {
  validator_ = std::jthread([this, check = std::move(check)] { restartUnlessPassed(check()); });
}

void Speculation::validate(StringRef stagedProgram) {
  validator_ = {};
  if (deferredCheck_)
    restartUnlessPassed(std::exchange(deferredCheck_, nullptr)(stagedProgram));
}

void Speculation::restartUnlessPassed(Validation result) {
  if (result == Validation::Passed)
    return;
  stagedLinkMutex_.lock();
  scratch_.remove();
  // Otherwise only the driver by itself is sure not to come here again.
  if (result == Validation::Corrected)
    launched_.insert(launched_.begin(), besideThisProgram("postlink"));
  // This also closes the connection, so the daemon cancels the speculative work.
  _exit(replaceProcess(launched_));
}

Expected<ExitStatus> Speculation::run(const Job &job) {
  if ((validator_.joinable() || deferredCheck_) && canStageOutput(job))
    return runStaged(job);
  validate();
  return scratch_.run(job.arguments);
}

Expected<ExitStatus> Speculation::runStaged(const Job &job) {
  LinkerCommand linker = parseLinkerCommand(job.arguments).value();
  std::string output = linker.getOutput();
  std::string directory = scratch_.newFile(".staging");
  std::string staged = pathIn(directory, sys::path::filename(output));
  linker.arguments[linker.outputIndex] = staged;
  std::string stdoutPath = scratch_.newFile(".out");
  std::string stderrPath = scratch_.newFile(".err");

  std::unique_lock lock(stagedLinkMutex_);
  std::ignore = sys::fs::create_directory(directory);
  std::optional<ExitStatus> status =
      expectedToOptional(scratch_.run(std::move(linker.arguments), stdoutPath, stderrPath));
  lock.unlock();
  bool succeeded = status && status->succeeded();
  validate(succeeded ? staged : "");

  // A copy, unlike a rename, gets the group and the labels of the output's directory. A failure may
  // come from the staging itself, such as a full TMPDIR, so the real command has the last word.
  if (!succeeded || errorToBool(replaceWithCopy(output, staged)))
    return scratch_.run(job.arguments);
  auto readMessages = [&](const std::string &path) {
    return replaceAll(expectedToOptional(readFile(path)).value_or(""), staged, output);
  };
  outs() << readMessages(stdoutPath);
  outs().flush();
  errs() << readMessages(stderrPath);
  return *status;
}

} // namespace postlink::client
