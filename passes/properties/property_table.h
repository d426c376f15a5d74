// What the SYCL runtime is told about an image: named sets of named values, in a fixed order.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/Twine.h>

#include <string>
#include <variant>

namespace postlink::passes {

struct Bits {
  std::string bytes;
  uint64_t count = 0;

  static Bits of(llvm::StringRef text) { return {text.str(), text.size() * 8}; }
  // The host and every device are little-endian.
  template <class Integer> static Bits ofList(llvm::ArrayRef<Integer> values) {
    return of({reinterpret_cast<const char *>(values.data()), values.size() * sizeof(Integer)});
  }
};

using PropertyValue = std::variant<uint32_t, Bits>;
using PropertySet = llvm::MapVector<std::string, PropertyValue, llvm::StringMap<unsigned>>;

struct PropertyTable {
  llvm::MapVector<llvm::StringRef, PropertySet> sets;

  // `set` must be a literal. The first value of a key stands.
  void add(llvm::StringRef set, const llvm::Twine &key, PropertyValue value) {
    sets[set].insert({key.str(), std::move(value)});
  }
};

} // namespace postlink::passes
