#include "client/shims/batch.h"

#include "client/toolchain/job.h"
#include "proto/support/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/MemoryBuffer.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace postlink::client {
namespace {

// Nothing unless it is the driver's llvm-foreach, over one list.
std::optional<Job> parentJob() {
  auto line = MemoryBuffer::getFileAsStream("/proc/" + Twine(getppid()) + "/cmdline");
  if (!line)
    return std::nullopt;
  Job parent;
  for (StringRef argument : split((*line)->getBuffer(), '\0'))
    parent.arguments.emplace_back(argument);
  if (!parent.isForEach() || parent.values("in-file-list").size() != 1 ||
      !isDriversTemporary(parent.value("out-file-list")))
    return std::nullopt;
  return parent;
}

// Zero for no batch.
uint64_t countShims(const Job &parent, StringRef firstInput) {
  auto inputs = expectedToOptional(readFileList(parent.value("in-file-list").str()));
  return inputs && is_contained(*inputs, firstInput) ? inputs->size() : 0;
}

std::vector<BackendFiles> parseNotes(StringRef notes) {
  std::vector<BackendFiles> files;
  while (!notes.empty()) {
    auto [input, rest] = notes.split('\0');
    files.push_back({input.str(), rest.split('\0').first.str()});
    notes = rest.split('\0').second;
  }
  return files;
}

} // namespace

Expected<std::vector<BackendFiles>> joinBatch(const BackendFiles &own, bool mayBatch) {
  std::optional<Job> parent = parentJob();
  if (!parent)
    return std::vector{own};

  // From here on a failure must fail the link, since others may count on this shim.
  std::string path = parent->value("out-file-list").str() + ".batch";
  FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  auto put = [&](const void *data, size_t size, off_t offset) {
    // A write that is cut short sets no error.
    errno = ENOSPC;
    return pwrite(file.get(), data, size, offset) == static_cast<ssize_t>(size);
  };
  uint64_t toCome = 0;
  if (!file || sys::RetryAfterSignal(-1, ::flock, file.get(), LOCK_EX) != 0)
    return fileError("lock", path, errnoAsErrorCode());
  ssize_t known = pread(file.get(), &toCome, sizeof toCome, 0);
  if (known < 0)
    return fileError("read", path, errnoAsErrorCode());
  if (known == 0 && mayBatch)
    toCome = countShims(*parent, own.input);

  bool isAlone = toCome == 0;
  toCome -= isAlone ? 0 : 1;
  std::string note = own.input + '\0' + own.output + '\0';
  if (!put(&toCome, sizeof toCome, 0) ||
      !put(note.data(), note.size(), lseek(file.get(), 0, SEEK_END)))
    return fileError("write", path, errnoAsErrorCode());
  if (isAlone)
    return std::vector{own};
  if (toCome != 0)
    return std::vector<BackendFiles>();

  Expected<std::string> notes = readFile(path);
  if (!notes)
    return notes.takeError();
  return parseNotes(StringRef(*notes).drop_front(sizeof toCome));
}

} // namespace postlink::client
