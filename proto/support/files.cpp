#include "proto/support/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <fcntl.h>
#include <sys/file.h>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace postlink {

std::string pathIn(StringRef directory, const Twine &name) {
  SmallString<256> path(directory);
  sys::path::append(path, name);
  return std::string(path);
}

bool isBelow(StringRef path, StringRef directory) {
  return !directory.empty() && path.consume_front(directory) &&
         (path.empty() || path.starts_with("/"));
}

Error prepareDirectory(StringRef directory) {
  sys::fs::file_status status;
  std::error_code code = sys::fs::create_directories(directory, true, sys::fs::owner_all);
  if (!code)
    code = sys::fs::status(directory, status);
  if (!code && !is_directory(status))
    code = std::make_error_code(std::errc::not_a_directory);
  if (code)
    return fileError("create the folder", directory, code);
  if (status.getUser() != geteuid())
    return createStringError("the folder '" + directory + "' belongs to another user");
  // They could put their own cache or socket in the place of ours.
  if ((status.permissions() & sys::fs::others_write) != 0)
    return createStringError("every user may write to the folder '" + directory + "'");
  return Error::success();
}

Expected<std::string> prepareSubdirectory(StringRef directory, StringRef name) {
  std::string folder = pathIn(directory, name);
  for (StringRef each : {directory, StringRef(folder)})
    if (Error error = prepareDirectory(each))
      return error;
  return folder;
}

std::string besideThisProgram(const Twine &relative) {
  static const std::string self = sys::fs::getMainExecutable("", nullptr);
  SmallString<256> path(pathIn(sys::path::parent_path(self), relative));
  sys::path::remove_dots(path, /*remove_dot_dot=*/true);
  return std::string(path);
}

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0)
    close(number_);
}

Expected<FileDescriptor> lockFile(const std::string &path, std::chrono::milliseconds patience) {
  FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file)
    return fileError("open", path, errnoAsErrorCode());
  auto deadline = std::chrono::steady_clock::now() + patience;
  while (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK || std::chrono::steady_clock::now() >= deadline)
      return fileError("lock", path, errnoAsErrorCode());
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return file;
}

Expected<std::string> readFile(const Twine &path) {
  // Not mapped: a file that someone truncates must not end the process. LLVM heeds IsVolatile
  // only together with RequiresNullTerminator.
  auto file =
      MemoryBuffer::getFile(path, false, /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
  if (!file)
    return fileError("read", path, file.getError());
  return (*file)->getBuffer().str();
}

Error readFiles(std::initializer_list<std::pair<StringRef, std::string &>> files) {
  for (const auto &[path, content] : files)
    if (!path.empty())
      if (Error error = readFile(path).moveInto(content))
        return error;
  return Error::success();
}

std::error_code writeFile(const std::string &path, StringRef content) {
  return writeFile(path, [&](raw_ostream &out) { out << content; });
}

std::error_code writeFile(const std::string &path, function_ref<void(raw_ostream &)> write) {
  int descriptor = -1;
  if (std::error_code code = sys::fs::openFileForWrite(path, descriptor))
    return code;
  return writeAndClose(descriptor, write);
}

std::error_code writeAndClose(int descriptor, function_ref<void(raw_ostream &)> write) {
  raw_fd_ostream out(descriptor, /*shouldClose=*/true, /*unbuffered=*/true);
  write(out);
  out.close();
  std::error_code code = out.error();
  out.clear_error();
  return code;
}

Error fileError(StringRef action, const Twine &path, std::error_code cause) {
  return createStringError("cannot " + action + " '" + path + "': " + cause.message());
}

} // namespace postlink
