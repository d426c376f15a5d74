// What LLVM's readers of objects and archives assume, and do not check.
#pragma once

#include <llvm/Object/Archive.h>
#include <llvm/Object/ELF.h>
#include <llvm/Support/MemoryBuffer.h>

namespace postlink::client {

// LLVM's readers need aligned headers, and an archive aligns its members to two bytes only.
inline llvm::StringRef alignBytes(llvm::StringRef bytes,
                                  std::vector<std::unique_ptr<llvm::MemoryBuffer>> &copies) {
  return llvm::isAddrAligned(llvm::Align(8), bytes.begin())
             ? bytes
             : copies.emplace_back(llvm::MemoryBuffer::getMemBufferCopy(bytes))->getBuffer();
}

inline bool isElf64LittleEndian(llvm::StringRef elf) {
  return llvm::object::getElfArchType(elf) ==
         std::pair<uint8_t, uint8_t>(llvm::ELF::ELFCLASS64, llvm::ELF::ELFDATA2LSB);
}

// LLVM believes the size in a member's header.
inline llvm::Expected<llvm::MemoryBufferRef>
readMember(const llvm::object::Archive &archive, const llvm::object::Archive::Child &member) {
  llvm::Expected<llvm::MemoryBufferRef> content = member.getMemoryBufferRef();
  if (content && !archive.isThin() &&
      member.getDataOffset() + content->getBufferSize() > archive.getData().size())
    return llvm::createStringError("the archive is cut short");
  return content;
}

} // namespace postlink::client
