#include "server/backend/program_kind.h"

#include "proto/support/files.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

namespace postlink::server {

ProgramKind identifyProgram(const std::string &path) {
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  auto readAt = [&](uint64_t offset, auto &record) {
    return pread(file.get(), &record, sizeof record, static_cast<off_t>(offset)) == sizeof record;
  };
  Elf64_Ehdr header{};
  if (!readAt(0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return ProgramKind::Other;
  for (unsigned index = 0; index < header.e_phnum; ++index)
    if (Elf64_Phdr segment{};
        readAt(header.e_phoff + (index * sizeof segment), segment) && segment.p_type == PT_INTERP)
      return ProgramKind::Dynamic;
  return ProgramKind::Static;
}

} // namespace postlink::server
