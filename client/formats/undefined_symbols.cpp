#include "client/formats/undefined_symbols.h"

#include "client/formats/object_bytes.h"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ELF.h>

using namespace llvm;

namespace postlink::client {
namespace {

using Match = std::optional<size_t>;

Match findPrefix(ArrayRef<StringRef> prefixes, function_ref<bool(StringRef)> matches) {
  const StringRef *found = find_if(prefixes, matches);
  return found != prefixes.end() ? Match(found - prefixes.begin()) : std::nullopt;
}

Match searchBytes(StringRef bytes, ArrayRef<StringRef> prefixes) {
  return findPrefix(prefixes, [&](StringRef prefix) { return bytes.contains(prefix); });
}

Expected<Match> searchElf(StringRef bytes, ArrayRef<StringRef> prefixes) {
  std::vector<std::unique_ptr<MemoryBuffer>> copy;
  auto elf = object::ELF64LEFile::create(alignBytes(bytes, copy));
  if (!elf)
    return elf.takeError();
  auto sections = elf->sections();
  if (!sections)
    return sections.takeError();

  unsigned tableType = elf->getHeader().e_type == ELF::ET_REL ? ELF::SHT_SYMTAB : ELF::SHT_DYNSYM;
  for (const object::ELF64LE::Shdr &section : *sections) {
    if (section.sh_type != tableType)
      continue;
    auto symbols = elf->symbols(&section);
    if (!symbols)
      return symbols.takeError();
    Expected<StringRef> names = elf->getStringTableForSymtab(section, *sections);
    if (!names)
      return names.takeError();
    for (const object::ELF64LE::Sym &symbol : *symbols) {
      StringRef name = names->substr(symbol.st_name);
      if (symbol.isCommon() && name.starts_with("__gnu_lto_slim"))
        return searchBytes(bytes, prefixes);
      if (symbol.isUndefined())
        if (Match match =
                findPrefix(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); }))
          return match;
    }
  }
  return std::nullopt;
}

Expected<Match> searchObject(StringRef bytes, ArrayRef<StringRef> prefixes) {
  if (identify_magic(bytes) == file_magic::bitcode)
    return searchBytes(bytes, prefixes);
  // The linker skips a file for another architecture.
  if (!bytes.starts_with(ELF::ElfMagic) || !isElf64LittleEndian(bytes))
    return std::nullopt;
  return searchElf(bytes, prefixes);
}

} // namespace

Expected<std::optional<size_t>> findUndefinedSymbol(MemoryBufferRef file,
                                                    ArrayRef<StringRef> prefixes) {
  if (identify_magic(file.getBuffer()) != file_magic::archive)
    return searchObject(file.getBuffer(), prefixes);
  auto archive = object::Archive::create(file);
  if (!archive)
    return archive.takeError();

  Error iteration = Error::success();
  for (const object::Archive::Child &member : (*archive)->children(iteration)) {
    Expected<MemoryBufferRef> content = readMember(**archive, member);
    Expected<Match> match =
        content ? searchObject(content->getBuffer(), prefixes) : content.takeError();
    if (!match || *match) {
      consumeError(std::move(iteration));
      return match;
    }
  }
  if (iteration)
    return iteration;
  return std::nullopt;
}

} // namespace postlink::client
