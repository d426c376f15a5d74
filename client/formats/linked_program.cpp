#include "client/formats/linked_program.h"

#include "client/formats/property_file.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELF.h>

#include <map>
#include <unordered_map>
#include <unordered_set>

using namespace llvm;
using namespace llvm::ELF;

namespace postlink::client {
namespace {

// The program as it is once loaded. What lies outside it reads as nothing.
class Memory {
public:
  struct Section {
    StringRef name;
    StringRef bytes;
  };

  Error load(StringRef program) {
    auto elf = object::ELF64LEFile::create(program);
    auto headers = elf ? elf->sections() : elf.takeError();
    if (!headers)
      return headers.takeError();
    for (const object::ELF64LE::Shdr &header : *headers) {
      if ((header.sh_flags & SHF_ALLOC) == 0 || header.sh_type == SHT_NOBITS || header.sh_size == 0)
        continue;
      auto content = elf->getSectionContents(header);
      if (!content)
        return content.takeError();
      sections_[header.sh_addr] = {expectedToOptional(elf->getSectionName(header)).value_or(""),
                                   toStringRef(*content)};
      if (header.sh_type == SHT_RELA)
        for (const object::ELF64LE::Rela &entry :
             expectedToOptional(elf->relas(header)).value_or(object::ELF64LE::RelaRange()))
          if (entry.getType(false) == R_X86_64_RELATIVE)
            relocated_[entry.r_offset] = entry.r_addend;
    }
    return Error::success();
  }

  const std::map<uint64_t, Section> &sections() const { return sections_; }

  StringRef from(uint64_t address) const {
    auto after = sections_.upper_bound(address);
    return after == sections_.begin()
               ? ""
               : std::prev(after)->second.bytes.substr(address - std::prev(after)->first);
  }

  uint64_t word(uint64_t address) const {
    if (auto found = relocated_.find(address); found != relocated_.end())
      return found->second;
    StringRef bytes = from(address);
    return bytes.size() < sizeof(uint64_t) ? 0 : support::endian::read64le(bytes.begin());
  }

  std::string textAt(uint64_t pointer) const { return from(word(pointer)).split('\0').first.str(); }
  // Between the two pointers that stand at `pointers`.
  StringRef range(uint64_t pointers) const {
    return from(word(pointers)).take_front(word(pointers + 8) - word(pointers));
  }

  void forEachRecord(uint64_t pointers, uint64_t size, function_ref<void(uint64_t)> visit) const {
    for (uint64_t index = 0, count = range(pointers).size() / size; index < count; ++index)
      visit(word(pointers) + (index * size));
  }

private:
  std::map<uint64_t, Section> sections_;
  std::unordered_map<uint64_t, uint64_t> relocated_;
};

constexpr StringLiteral indexSection = ".tgtimg";
constexpr uint64_t codeField = 48;

EmbeddedImage imageAt(const Memory &memory, uint64_t address) {
  constexpr uint64_t entriesField = 64;
  constexpr uint64_t setsField = 80;
  EmbeddedImage found{.target = memory.textAt(address + 8),
                      .compileOptions = memory.textAt(address + 16),
                      .linkOptions = memory.textAt(address + 24)};
  v1::Image &image = found.image;
  image.set_compressed((memory.word(address) >> 24 & 0xFF) == 4);
  image.set_code(memory.range(address + codeField).str());

  // The new offload driver's entries are longer, and have their name in the fourth word.
  bool isLong = memory.word(memory.word(address + entriesField) + 24) != 0;
  memory.forEachRecord(address + entriesField, isLong ? 56 : 32, [&](uint64_t entry) {
    image.add_entry_points(memory.textAt(entry + (isLong ? 24 : 8)));
  });
  memory.forEachRecord(address + setsField, 24, [&](uint64_t record) {
    v1::PropertySet &set = *image.add_properties();
    set.set_name(memory.textAt(record));
    memory.forEachRecord(record + 8, 32, [&](uint64_t entry) {
      v1::Property &property = *set.add_properties();
      property.set_name(memory.textAt(entry));
      if (memory.word(entry + 8) == 0)
        property.set_number(memory.word(entry + 24));
      else
        setFromBitCounted(property,
                          memory.from(memory.word(entry + 8)).take_front(memory.word(entry + 24)));
    });
  });
  return found;
}

} // namespace

Expected<std::vector<EmbeddedImage>> readEmbeddedImages(StringRef program) {
  Memory memory;
  if (Error error = memory.load(program))
    return error;

  // .tgtimg lists where the code is. The record of an image is the one that points there.
  std::unordered_set<uint64_t> codeAddresses;
  for (const auto &[start, section] : memory.sections())
    for (uint64_t offset = 0; section.name == indexSection && offset < section.bytes.size();
         offset += 16)
      codeAddresses.insert(memory.word(start + offset));

  constexpr StringRef recordStart("\x02\x00\x04", 3);
  std::vector<EmbeddedImage> images;
  for (const auto &[start, section] : memory.sections()) {
    if (section.name != ".rodata" && section.name != ".lrodata" && section.name != ".data.rel.ro")
      continue;
    for (size_t at = section.bytes.find(recordStart); at != StringRef::npos;
         at = section.bytes.find(recordStart, at + 1))
      if ((start + at) % 8 == 0 && codeAddresses.erase(memory.word(start + at + codeField)) != 0)
        images.push_back(imageAt(memory, start + at));
  }
  return images;
}

bool hasEmbeddedImages(StringRef file) {
  auto elf = expectedToOptional(object::ELF64LEFile::create(file));
  auto headers =
      elf && file.starts_with(ElfMagic) ? expectedToOptional(elf->sections()) : std::nullopt;
  return headers && any_of(*headers, [&](const object::ELF64LE::Shdr &header) {
           return expectedToOptional(elf->getSectionName(header)) == indexSection;
         });
}

} // namespace postlink::client
