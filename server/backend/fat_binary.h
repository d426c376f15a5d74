// The GPU compiler's fat binary: a Unix archive with no symbol table.
//
//   pad_0  64.12.60.7  pad_1  64.bmg  pad_2  generic_ir
//
// Each device's code is one member. Members named pad_N align the next one's data to 8 bytes, and
// generic_ir holds the SPIR-V and the options of the first device that has any.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <vector>

namespace postlink::server {

struct FatBinaryMember {
  llvm::StringRef name;
  llvm::StringRef data;
  // The byte after data of an odd size.
  llvm::StringRef padding;
};

struct FatBinary {
  std::vector<FatBinaryMember> devices;
  std::optional<FatBinaryMember> genericIr;
};

// Nothing unless writeFatBinary() would give these very bytes. The result points into them.
std::optional<FatBinary> parseFatBinary(llvm::StringRef bytes);

std::string writeFatBinary(const FatBinary &binary);

} // namespace postlink::server
