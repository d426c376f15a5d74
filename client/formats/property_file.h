// The .prop format of DPC++.
//
//   [set name]
//   key=1|DECIMAL
//   key=2|ENCODED     a 64-bit count of bits, then the bytes
//
// The encoding has base64's alphabet, but takes bits from the low end and has no padding.
#pragma once

#include "proto/postlink.pb.h"

#include <llvm/Support/Error.h>

namespace postlink::client {

using PropertySets = google::protobuf::RepeatedPtrField<v1::PropertySet>;

std::string formatProperties(const PropertySets &sets);
llvm::Expected<PropertySets> parseProperties(llvm::StringRef text);

// A byte array as the file and the runtime hold it: its count of bits, then its bytes.
std::string withBitCount(const v1::Property &property);
void setFromBitCounted(v1::Property &property, llvm::StringRef bytes);

// Records the ahead-of-time target that the image is compiled for. An empty one changes nothing.
PropertySets forTarget(PropertySets sets, llvm::StringRef target);

} // namespace postlink::client
