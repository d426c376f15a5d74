#include "client/formats/property_file.h"

#include "proto/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>

using namespace llvm;

namespace postlink::client {
namespace {

constexpr StringLiteral alphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void appendEncoded(StringRef bytes, std::string &text) {
  unsigned pending = 0;
  int pendingBits = 0;
  for (uint8_t byte : bytes.bytes()) {
    pending |= unsigned{byte} << pendingBits;
    for (pendingBits += 8; pendingBits >= 6; pendingBits -= 6, pending >>= 6)
      text += alphabet[pending & 63];
  }
  if (pendingBits > 0)
    text += alphabet[pending];
}

bool readValue(StringRef text, v1::Property &property) {
  if (uint32_t number = 0; text.consume_front("1|")) {
    bool isValid = !text.getAsInteger(10, number);
    property.set_number(number);
    return isValid;
  }
  if (!text.consume_front("2|") || text.find_first_not_of(alphabet) != StringRef::npos)
    return false;
  std::string bytes;
  unsigned pending = 0;
  int pendingBits = 0;
  for (char letter : text) {
    pending |= alphabet.find(letter) << pendingBits;
    for (pendingBits += 6; pendingBits >= 8; pendingBits -= 8, pending >>= 8)
      bytes += static_cast<char>(pending);
  }
  setFromBitCounted(property, bytes);
  return bytes.size() >= sizeof(uint64_t) && property.bit_count() <= property.data().size() * 8;
}

} // namespace

void setFromBitCounted(v1::Property &property, StringRef bytes) {
  property.set_bit_count(
      bytes.size() < sizeof(uint64_t) ? 0 : support::endian::read64le(bytes.begin()));
  property.set_data(bytes.substr(sizeof(uint64_t)).str());
}

Expected<PropertySets> parseProperties(StringRef text) {
  PropertySets sets;
  size_t number = 0;
  for (StringRef line : split(withoutByteOrderMark(text), '\n')) {
    ++number;
    line = line.rtrim();
    if (line.starts_with("[") && line.ends_with("]")) {
      sets.Add()->set_name(line.drop_front().drop_back().str());
    } else if (!line.empty()) {
      auto [name, value] = line.rsplit('=');
      v1::Property property;
      property.set_name(name.str());
      if (sets.empty() || !readValue(value, property))
        return createStringError("line " + Twine(number) +
                                 " is neither [SET] nor NAME=TYPE|VALUE in a set");
      *sets.rbegin()->add_properties() = std::move(property);
    }
  }
  return sets;
}

std::string withBitCount(const v1::Property &property) {
  std::string bytes(sizeof(uint64_t), '\0');
  support::endian::write64le(bytes.data(), property.bit_count());
  return bytes += property.data();
}

std::string formatProperties(const PropertySets &sets) {
  std::string text;
  for (const v1::PropertySet &set : sets) {
    text += "[" + set.name() + "]\n";
    for (const v1::Property &property : set.properties()) {
      text += property.name();
      if (property.has_number())
        text += "=1|" + std::to_string(property.number());
      else
        appendEncoded(withBitCount(property), text += "=2|");
      text += '\n';
    }
  }
  return text;
}

PropertySets forTarget(PropertySets sets, StringRef target) {
  if (target.empty())
    return sets;
  constexpr StringLiteral name = "SYCL/device requirements";
  auto found = find_if(sets, [&](const v1::PropertySet &set) { return set.name() == name; });
  v1::PropertySet &requirements = found != sets.end() ? *found : *sets.Add();
  requirements.set_name(name.str());
  v1::Property &property = *requirements.add_properties();
  property.set_name("compile_target");
  property.set_data(target.str());
  property.set_bit_count(target.size() * 8);
  return sets;
}

} // namespace postlink::client
