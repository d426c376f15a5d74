// Writes an x86-64 ELF relocatable object from sections of bytes and the addresses between them.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Support/raw_ostream.h>

#include <deque>
#include <vector>

namespace postlink::client {

class ElfWriter {
public:
  // A place in a section, or a symbol of another object.
  struct Address {
    uint32_t symbol = 0; // 0 is the null pointer
    uint64_t offset = 0;

    Address operator+(uint64_t bytes) const { return {symbol, offset + bytes}; }
  };

  class Section {
  public:
    Address here() const { return {symbol_, size_}; }
    void align(uint64_t alignment);
    // Copies the bytes.
    void append(llvm::StringRef bytes);
    // The bytes must outlive the writer.
    void appendLarge(llvm::StringRef bytes);
    void appendNumber(uint64_t value, size_t bytes);
    void appendPointer(Address target);
    // The 32-bit distance from the end of the field, as in a jump.
    void appendDistance(Address target, uint32_t relocationType);

  private:
    friend ElfWriter;
    struct Piece {
      std::string owned;
      llvm::StringRef borrowed; // follows `owned`
    };

    void relocate(Address target, uint32_t type);

    std::string name_;
    llvm::ELF::Elf64_Shdr header_{};
    uint32_t symbol_ = 0;
    uint64_t size_ = 0;
    std::vector<Piece> pieces_{1};
    std::vector<llvm::ELF::Elf64_Rela> relocations_;
  };

  // All sections must be added before the first import.
  Section &addSection(std::string name, uint32_t type, uint64_t flags, uint64_t alignment);
  Address import(std::string name);

  void write(llvm::raw_ostream &out);

private:
  std::deque<Section> sections_;
  std::vector<std::string> imports_;
};

} // namespace postlink::client
