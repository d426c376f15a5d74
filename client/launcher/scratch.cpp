#include "client/launcher/scratch.h"

#include "proto/support/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

using namespace llvm;

namespace postlink::client {

Expected<std::unique_ptr<Scratch>> Scratch::create() {
  holdInterrupts();
  Expected<TemporaryDirectory> directory =
      TemporaryDirectory::createIn(getSystemTemporaryDirectory());
  if (!directory) {
    releaseInterrupts();
    return directory.takeError();
  }
  cleanUpOnInterrupt(directory->path());
  return std::unique_ptr<Scratch>(new Scratch(std::move(*directory)));
}

void Scratch::remove() const {
  std::ignore = sys::fs::remove_directories(path());
  releaseInterrupts();
}

std::string Scratch::newFile(StringRef extension) {
  return pathIn(path(), Twine(++files_) + extension);
}

Expected<ProcessSpec> Scratch::childFor(Command command) {
  ErrorOr<std::string> program = sys::findProgramByName(command.front());
  if (!program)
    return fileError("run", command.front(), program.getError());
  if (!sys::commandLineFitsWithinSystemLimits(*program, to_vector_of<StringRef>(command))) {
    std::string list = newFile(".rsp");
    if (std::error_code code = writeFile(list, [&](raw_ostream &out) {
          out.SetBuffered();
          for (const std::string &argument : drop_begin(command)) {
            sys::printArg(out, argument, /*Quote=*/true);
            out << '\n';
          }
        }))
      return fileError("write", list, code);
    command = {command.front(), "@" + list};
  }
  return ProcessSpec{.arguments = std::move(command)};
}

Expected<ExitStatus> Scratch::run(Command command, std::string output, std::string errors) {
  Expected<ProcessSpec> child = childFor(std::move(command));
  if (!child)
    return child.takeError();
  child->streams = {"", std::move(output), std::move(errors)};
  return runProcess(std::move(*child));
}

std::optional<std::string> Scratch::planOf(Command command) {
  std::optional<ProcessSpec> child = expectedToOptional(childFor(std::move(command)));
  if (!child)
    return std::nullopt;
  std::string file = newFile(".plan");
  child->streams = {"/dev/null", "/dev/null", file};
  setVariable(child->environment, "TMPDIR", path());
  // Interrupted before it has started clang, icpx sends SIGTERM to its whole process group.
  child->startsSession = true;
  if (auto status = expectedToOptional(runProcess(std::move(*child)));
      !status || !status->succeeded())
    return std::nullopt;
  return expectedToOptional(readFile(file));
}

} // namespace postlink::client
