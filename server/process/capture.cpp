#include "server/process/capture.h"

#include "server/process/ticker.h"

#include <llvm/Support/FileSystem.h>

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace postlink::server {

FileDescriptor captureFile() { return FileDescriptor(memfd_create("output", MFD_CLOEXEC)); }

std::string takeCaptured(const FileDescriptor &file) {
  SmallString<0> text;
  lseek(file.get(), 0, SEEK_SET);
  consumeError(sys::fs::readNativeFileToEOF(file.get(), text));
  std::ignore = ftruncate(file.get(), 0);
  lseek(file.get(), 0, SEEK_SET);
  return std::string(text);
}

Expected<Captured> runAndCapture(Command command, Cancellation &cancellation,
                                 std::chrono::seconds timeout) {
  FileDescriptor output = captureFile();
  FileDescriptor errors = captureFile();
  if (!output || !errors)
    return fileError("run", command.arguments.front(), errnoAsErrorCode());
  command.output = output.get();
  command.errors = errors.get();
  auto process = Process::start(std::move(command));
  if (!process)
    return process.takeError();
  Cancellation::Scope scope(cancellation, **process);
  std::jthread alarm;
  if (timeout.count() != 0)
    alarm = startTicker(timeout, [&] { (*process)->kill(); });
  Exit exit = (*process)->wait();
  return Captured{exit, takeCaptured(output), takeCaptured(errors)};
}

} // namespace postlink::server
