#include "client/formats/wrapper_object.h"

#include "client/formats/elf_writer.h"
#include "client/formats/property_file.h"
#include "client/formats/replace_file.h"

#include <llvm/ADT/StringMap.h>

using namespace llvm;
using namespace llvm::ELF;

namespace postlink::client {
namespace {

using Address = ElfWriter::Address;

struct Range {
  Address begin;
  Address end;
};

class Wrapper {
public:
  explicit Wrapper(const WrapperOptions &options)
      : options_(options),
        // The tools that list or move device code know these two by name.
        code_(elf_.addSection("__CLANG_OFFLOAD_BUNDLE__sycl-" + options.target, SHT_PROGBITS,
                              SHF_ALLOC, 16)),
        index_(
            elf_.addSection(".tgtimg", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE | SHF_GNU_RETAIN, 16)) {
    elf_.addSection(".note.GNU-stack", SHT_PROGBITS, 0, 1);
    register_ = elf_.import("__sycl_register_lib");
    unregister_ = elf_.import("__sycl_unregister_lib");
  }

  void add(ArrayRef<v1::Image> images) {
    std::vector<std::array<Range, 3>> parts;
    for (const v1::Image &image : images)
      parts.push_back({addCode(image), addEntries(image), addPropertySets(image)});

    Address first = tables_.here();
    for (auto [image, ranges] : zip(images, parts))
      addImage(image, ranges);
    Address descriptor = tables_.here();
    tables_.appendNumber(1, 2);
    tables_.appendNumber(images.size(), 2);
    tables_.align(8);
    tables_.appendPointer(first);
    addRange({});

    addCall(constructors_, register_, descriptor);
    addCall(destructors_, unregister_, descriptor);
  }

  void write(raw_ostream &out) { elf_.write(out); }

private:
  Address constant(StringRef bytes, uint64_t alignment) {
    auto [known, isNew] = constants_.try_emplace(bytes);
    if (isNew || known->second.offset % alignment != 0) {
      data_.align(alignment);
      known->second = data_.here();
      data_.append(bytes);
    }
    return known->second;
  }

  Address text(const std::string &string) {
    return constant({string.c_str(), string.size() + 1}, 1);
  }

  void addRange(Range range) {
    tables_.appendPointer(range.begin);
    tables_.appendPointer(range.end);
  }

  Range addCode(const v1::Image &image) {
    code_.align(16);
    Address begin = code_.here();
    code_.appendLarge(image.code());
    index_.appendPointer(begin);
    index_.appendNumber(image.code().size(), 8);
    return {begin, code_.here()};
  }

  Range addEntries(const v1::Image &image) {
    Address begin = tables_.here();
    for (const std::string &name : image.entry_points()) {
      addRange({{}, text(name)});
      tables_.appendNumber(0, 8);
      tables_.appendNumber(0, 8);
    }
    return {begin, tables_.here()};
  }

  Range addProperties(const v1::PropertySet &set) {
    enum Type : uint32_t { Number = 1, ByteArray = 2 };
    Address begin = tables_.here();
    for (const v1::Property &property : set.properties()) {
      bool isNumber = property.has_number();
      std::string bytes = isNumber ? "" : withBitCount(property);
      tables_.appendPointer(text(property.name()));
      tables_.appendPointer(isNumber ? Address() : constant(bytes, 8));
      tables_.appendNumber(isNumber ? Number : ByteArray, 8);
      tables_.appendNumber(isNumber ? property.number() : bytes.size(), 8);
    }
    return set.properties().empty() ? Range() : Range{begin, tables_.here()};
  }

  // Every pointer costs the host linker a relocation, and most sets recur from image to image.
  Range addPropertySets(const v1::Image &image) {
    std::vector<Range> ranges;
    for (const v1::PropertySet &set : image.properties()) {
      auto [known, isNew] = propertySets_.try_emplace(set.SerializeAsString());
      if (isNew)
        known->second = addProperties(set);
      ranges.push_back(known->second);
    }
    Address begin = tables_.here();
    for (auto [set, range] : zip(image.properties(), ranges)) {
      tables_.appendPointer(text(set.name()));
      addRange(range);
    }
    return {begin, tables_.here()};
  }

  void addImage(const v1::Image &image, ArrayRef<Range> ranges) {
    constexpr uint8_t syclKind = 4;
    // The runtime tells SPIR-V from native code by itself.
    enum Format : uint8_t { Unstated = 0, Compressed = 4 };
    tables_.appendNumber(2, 2);
    tables_.appendNumber(syclKind, 1);
    tables_.appendNumber(image.compressed() ? Compressed : Unstated, 1);
    tables_.align(8);
    for (const std::string *string :
         {&options_.target, &options_.compileOptions, &options_.linkOptions})
      tables_.appendPointer(text(*string));
    addRange({});
    for (Range range : ranges)
      addRange(range);
  }

  void addCall(ElfWriter::Section &list, Address function, Address argument) {
    list.appendPointer(text_.here());
    text_.append("\x48\x8D\x3D"); // lea argument(%rip), %rdi
    text_.appendDistance(argument, R_X86_64_PC32);
    text_.append("\xE9"); // jmp function
    text_.appendDistance(function, R_X86_64_PLT32);
  }

  const WrapperOptions &options_;
  ElfWriter elf_;
  ElfWriter::Section &text_ =
      elf_.addSection(".text.startup", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 16);
  ElfWriter::Section &data_ = elf_.addSection(".rodata", SHT_PROGBITS, SHF_ALLOC, 8);
  ElfWriter::Section &tables_ =
      elf_.addSection(".data.rel.ro", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8);
  // Priority 1: before any constructor of the program can launch a kernel.
  ElfWriter::Section &constructors_ =
      elf_.addSection(".init_array.1", SHT_INIT_ARRAY, SHF_ALLOC | SHF_WRITE, 8);
  ElfWriter::Section &destructors_ =
      elf_.addSection(".fini_array.1", SHT_FINI_ARRAY, SHF_ALLOC | SHF_WRITE, 8);
  ElfWriter::Section &code_;
  ElfWriter::Section &index_;
  Address register_;
  Address unregister_;
  StringMap<Address> constants_;
  StringMap<Range> propertySets_;
};

} // namespace

Error writeWrapperObject(const std::string &path, const WrapperOptions &options,
                         ArrayRef<v1::Image> images) {
  Wrapper wrapper(options);
  // A descriptor counts its images in 16 bits.
  constexpr size_t mostImages = 0xFFFF;
  for (size_t start = 0; start < images.size(); start += mostImages)
    wrapper.add(images.drop_front(start).take_front(mostImages));
  return replaceFile(path, [&](raw_ostream &out) {
    out.SetBufferSize(size_t{1} << 20);
    wrapper.write(out);
  });
}

} // namespace postlink::client
