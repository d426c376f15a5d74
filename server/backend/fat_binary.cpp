#include "server/backend/fat_binary.h"

#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace postlink::server {
namespace {

constexpr StringLiteral magic = "!<arch>\n";
constexpr size_t headerBytes = 60;
constexpr size_t nameBytes = 16;
constexpr size_t sizeOffset = 48;
constexpr size_t sizeBytes = 10;
constexpr size_t dataAlignment = 8;

void appendMember(std::string &archive, const FatBinaryMember &member) {
  // The time, the owner and the group are zero.
  archive += formatv("{0,-16}{1,-12}{1,-6}{1,-6}{2,-8}{3,-10}`\n", member.name.str() + "/", 0, 644,
                     member.data.size());
  (archive += member.data) += member.padding;
}

} // namespace

std::optional<FatBinary> parseFatBinary(StringRef bytes) {
  FatBinary binary;
  StringRef rest = bytes;
  if (!rest.consume_front(magic))
    return std::nullopt;
  while (!rest.empty()) {
    uint64_t size = 0;
    if (rest.size() < headerBytes ||
        rest.substr(sizeOffset, sizeBytes).rtrim().getAsInteger(10, size) ||
        size > rest.size() - headerBytes)
      return std::nullopt;
    FatBinaryMember member{rest.take_front(nameBytes).split('/').first,
                           rest.substr(headerBytes, size),
                           rest.substr(headerBytes + size, size % 2)};
    rest = rest.substr(headerBytes + size + (size % 2));
    if (member.name == "generic_ir")
      binary.genericIr = member;
    else if (!member.name.starts_with("pad_"))
      binary.devices.push_back(member);
  }
  return writeFatBinary(binary) == bytes ? std::optional(binary) : std::nullopt;
}

std::string writeFatBinary(const FatBinary &binary) {
  std::vector<FatBinaryMember> members = binary.devices;
  if (binary.genericIr)
    members.push_back(*binary.genericIr);
  std::string archive = magic.str();
  unsigned fillerCount = 0;
  for (const FatBinaryMember &member : members) {
    if ((archive.size() + headerBytes) % dataAlignment != 0) {
      std::string spaces(dataAlignment - ((archive.size() + (2 * headerBytes)) % dataAlignment),
                         ' ');
      appendMember(archive, {"pad_" + std::to_string(fillerCount++), spaces});
    }
    appendMember(archive, member);
  }
  return archive;
}

} // namespace postlink::server
