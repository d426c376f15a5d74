#include "client/formats/elf_writer.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/MathExtras.h>

#include <bit>

using namespace llvm;
using namespace llvm::ELF;

namespace postlink::client {
namespace {

static_assert(std::endian::native == std::endian::little, "structures are written as they are");

template <class Record> StringRef bytesOf(ArrayRef<Record> records) {
  return {reinterpret_cast<const char *>(records.data()), records.size() * sizeof(Record)};
}

Elf64_Ehdr fileHeader(uint64_t sectionHeadersAt, size_t sectionCount) {
  Elf64_Ehdr header{};
  copy(StringRef(ElfMagic), header.e_ident);
  header.e_ident[EI_CLASS] = ELFCLASS64;
  header.e_ident[EI_DATA] = ELFDATA2LSB;
  header.e_ident[EI_VERSION] = EV_CURRENT;
  // GNU ld honours SHF_GNU_RETAIN only then.
  header.e_ident[EI_OSABI] = ELFOSABI_GNU;
  header.e_type = ET_REL;
  header.e_machine = EM_X86_64;
  header.e_version = EV_CURRENT;
  header.e_shoff = sectionHeadersAt;
  header.e_ehsize = sizeof(Elf64_Ehdr);
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = sectionCount;
  header.e_shstrndx = sectionCount - 1;
  return header;
}

} // namespace

void ElfWriter::Section::align(uint64_t alignment) {
  append(std::string(alignTo(size_, alignment) - size_, '\0'));
}

void ElfWriter::Section::append(StringRef bytes) {
  pieces_.back().owned += bytes;
  size_ += bytes.size();
}

void ElfWriter::Section::appendLarge(StringRef bytes) {
  pieces_.back().borrowed = bytes;
  pieces_.emplace_back();
  size_ += bytes.size();
}

void ElfWriter::Section::appendNumber(uint64_t value, size_t bytes) {
  append(bytesOf<uint64_t>(value).take_front(bytes));
}

void ElfWriter::Section::relocate(Address target, uint32_t type) {
  Elf64_Rela relocation{.r_offset = size_, .r_addend = static_cast<int64_t>(target.offset)};
  relocation.setSymbolAndType(target.symbol, type);
  relocations_.push_back(relocation);
}

void ElfWriter::Section::appendPointer(Address target) {
  if (target.symbol != 0)
    relocate(target, R_X86_64_64);
  appendNumber(0, sizeof(uint64_t));
}

void ElfWriter::Section::appendDistance(Address target, uint32_t relocationType) {
  relocate({target.symbol, target.offset - sizeof(uint32_t)}, relocationType);
  appendNumber(0, sizeof(uint32_t));
}

// Section N has symbol N, and the imports follow.
ElfWriter::Section &ElfWriter::addSection(std::string name, uint32_t type, uint64_t flags,
                                          uint64_t alignment) {
  Section &section = sections_.emplace_back();
  section.name_ = std::move(name);
  section.header_ = {.sh_type = type, .sh_flags = flags, .sh_addralign = alignment};
  section.symbol_ = sections_.size();
  return section;
}

ElfWriter::Address ElfWriter::import(std::string name) {
  imports_.push_back(std::move(name));
  return {static_cast<uint32_t>(sections_.size() + imports_.size()), 0};
}

void ElfWriter::write(raw_ostream &out) {
  std::string names(1, '\0');
  auto nameOf = [&](StringRef name) {
    auto offset = static_cast<uint32_t>(names.size());
    (names += name) += '\0';
    return offset;
  };

  size_t contentCount = sections_.size();
  std::vector<Elf64_Sym> symbols(1);
  for (const Section &section : sections_) {
    symbols.push_back({.st_shndx = static_cast<uint16_t>(section.symbol_)});
    symbols.back().setBindingAndType(STB_LOCAL, STT_SECTION);
  }
  for (const std::string &name : imports_) {
    symbols.push_back({.st_name = nameOf(name)});
    symbols.back().setBindingAndType(STB_GLOBAL, STT_NOTYPE);
  }

  Section &symbolTable = addSection(".symtab", SHT_SYMTAB, 0, 8);
  symbolTable.append(bytesOf<Elf64_Sym>(symbols));
  symbolTable.header_.sh_entsize = sizeof(Elf64_Sym);
  symbolTable.header_.sh_info = contentCount + 1;
  for (size_t index = 0; index < contentCount; ++index) {
    const Section &target = sections_[index];
    if (target.relocations_.empty())
      continue;
    Section &list = addSection(".rela" + target.name_, SHT_RELA, SHF_INFO_LINK, 8);
    list.appendLarge(bytesOf<Elf64_Rela>(target.relocations_));
    list.header_.sh_entsize = sizeof(Elf64_Rela);
    list.header_.sh_link = symbolTable.symbol_;
    list.header_.sh_info = target.symbol_;
  }
  Section &nameTable = addSection(".strtab", SHT_STRTAB, 0, 1);
  symbolTable.header_.sh_link = nameTable.symbol_;
  for (Section &section : sections_)
    section.header_.sh_name = nameOf(section.name_);
  nameTable.append(names);

  constexpr uint64_t fileAlignment = 16;
  std::vector<Elf64_Shdr> headers(1);
  uint64_t end = sizeof(Elf64_Ehdr);
  for (Section &section : sections_) {
    section.header_.sh_offset = end;
    section.header_.sh_size = section.size_;
    headers.push_back(section.header_);
    section.align(fileAlignment);
    end += section.size_;
  }

  out << bytesOf<Elf64_Ehdr>(fileHeader(end, headers.size()));
  for (const Section &section : sections_)
    for (const Section::Piece &piece : section.pieces_)
      out << piece.owned << piece.borrowed;
  out << bytesOf<Elf64_Shdr>(headers);
}

} // namespace postlink::client
