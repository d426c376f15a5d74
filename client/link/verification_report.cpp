#include "client/link/verification_report.h"

#include "client/formats/replace_file.h"
#include "client/toolchain/process.h"
#include "client/toolchain/shim_environment.h"
#include "proto/support/failure.h"
#include "proto/support/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

using namespace llvm;

namespace postlink::client {

Expected<std::unique_ptr<VerificationReport>> VerificationReport::create(const Settings &settings) {
  if (Error error = prepareDirectory(settings.dir))
    return error;
  std::string directory = pathIn(settings.dir, "report-XXXXXX");
  if (mkdtemp(directory.data()) == nullptr)
    return fileError("create", directory, errnoAsErrorCode());
  return std::unique_ptr<VerificationReport>(new VerificationReport(std::move(directory)));
}

VerificationReport::~VerificationReport() {
  if (!isKept_)
    std::ignore = sys::fs::remove_directories(directory_);
}

std::string VerificationReport::makePath(const Twine &suffix) {
  return pathIn(directory_, Twine(++fileCount_) + "-" + suffix);
}

Expected<std::string> VerificationReport::addFile(const Twine &suffix, StringRef content) {
  std::string path = makePath(suffix);
  if (Error error = replaceFile(path, content))
    return error;
  return path;
}

Error VerificationReport::runTool(Command command) {
  std::string name = sys::path::filename(command.front()).str();
  {
    std::scoped_lock lock(mutex_);
    raw_string_ostream script(commands_);
    for (const std::string &argument : command) {
      sys::printArg(script, argument, /*Quote=*/false);
      script << (&argument == &command.back() ? '\n' : ' ');
    }
  }
  std::string messages = pathIn(directory_, "messages.txt");
  ProcessSpec spec{.arguments = std::move(command), .streams = {"/dev/null", messages, messages}};
  disableShims(spec.environment);
  Expected<ExitStatus> status = runProcess(std::move(spec));
  if (!status || status->succeeded())
    return status.takeError();
  return createStringError(name + " fails where postlink does not");
}

Error VerificationReport::compare(StringRef actual, StringRef expected, const Twine &difference) {
  if (actual == expected)
    return Error::success();
  std::scoped_lock lock(mutex_);
  consumeError(replaceFile(pathIn(directory_, "difference.postlink"), actual));
  consumeError(replaceFile(pathIn(directory_, "difference.stock"), expected));
  return createStringError(difference);
}

Error VerificationReport::conclude(Error result) {
  if (!result)
    return result;
  isKept_ = true;
  consumeError(replaceFile(pathIn(directory_, "commands.txt"), commands_));
  errs() << "postlink: error: the result differs from the toolchain's: " +
                toString(std::move(result)) +
                "\n  For a bug report, the inputs and commands are in " + directory_ + "\n";
  return makeReportedError(1);
}

} // namespace postlink::client
