#include "client/formats/replace_file.h"

#include "client/formats/input_file.h"
#include "proto/support/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <climits>
#include <fcntl.h>
#include <unistd.h>

using namespace llvm;

namespace postlink::client {
namespace {

using Writer = function_ref<void(raw_ostream &)>;
// Unset for those of any new file.
using Permissions = std::optional<sys::fs::perms>;

// A file with no name goes with a process that is killed, and costs less than a rename.
std::error_code writeThenName(const FileDescriptor &file, const std::string &path, Writer write) {
  if (std::error_code code = writeAndClose(fcntl(file.get(), F_DUPFD_CLOEXEC, 0), write))
    return code;
  std::string unnamed = "/proc/self/fd/" + std::to_string(file.get());
  while (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) != 0)
    if (errno != EEXIST || (unlink(path.c_str()) != 0 && errno != ENOENT))
      return errnoAsErrorCode();
  return {};
}

// llvm::writeToOutput does this too, but walks a list of all earlier files at each call.
std::error_code writeThenRename(const std::string &path, Writer write, Permissions permissions) {
  static const std::string suffix = ".tmp" + std::to_string(getpid());
  // The suffix must fit after a name of any length.
  size_t nameStart = path.size() - sys::path::filename(path).size();
  std::string written = path.substr(0, nameStart + NAME_MAX - suffix.size()) + suffix;
  std::error_code code = writeFile(written, write);
  if (!code && permissions)
    code = sys::fs::setPermissions(written, *permissions);
  if (!code)
    code = sys::fs::rename(written, path);
  if (code)
    std::ignore = sys::fs::remove(written);
  return code;
}

std::error_code writeWhole(const std::string &path, Writer write, Permissions permissions = {}) {
  // Such as /dev/null, a pipe or a symbolic link, which must be written through.
  sys::fs::file_status status;
  if (!sys::fs::status(path, status, /*follow=*/false) && !is_regular_file(status))
    return writeFile(path, write);
  std::string folder = sys::path::has_parent_path(path) ? sys::path::parent_path(path).str() : ".";
  FileDescriptor file(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC,
                           permissions.value_or(sys::fs::all_read | sys::fs::all_write)));
  // Network file systems have no such files.
  return file ? writeThenName(file, path, write) : writeThenRename(path, write, permissions);
}

} // namespace

Error replaceFile(const std::string &path, Writer write) {
  if (path == "-")
    write(outs());
  else if (std::error_code code = writeWhole(path, write))
    return createStringError("error opening the file '" + path + "': " + code.message());
  return Error::success();
}

Error replaceWithCopy(const std::string &path, const std::string &source) {
  auto file = readInput(source);
  if (!file)
    return file.takeError();
  ErrorOr<sys::fs::perms> permissions = sys::fs::getPermissions(source);
  if (!permissions)
    return fileError("read", source, permissions.getError());
  if (std::error_code code =
          writeWhole(path, [&](raw_ostream &out) { out << (*file)->getBuffer(); }, *permissions))
    return fileError("write", path, code);
  return Error::success();
}

void removeOutput(const std::string &path) {
  if (path != "-" &&
      sys::fs::get_file_type(path, /*Follow=*/false) == sys::fs::file_type::regular_file)
    std::ignore = sys::fs::remove(path);
}

} // namespace postlink::client
