// The table and .sym formats of DPC++.
//
//   [Code|Properties|Symbols]          the last two columns are optional
//   out_0.bc|out_0.prop|out_0.sym
#pragma once

#include "proto/postlink.pb.h"

#include <llvm/Support/Error.h>

namespace postlink::client {

struct TableRow {
  std::string code;
  std::string properties;
  std::string symbols;
};

llvm::Expected<std::vector<TableRow>> parseTable(llvm::StringRef text);

// Puts images in the order of their numbers.
void sortImages(std::vector<v1::Image> &images);

// One entry point to a line.
std::string formatSymbols(const v1::Image &image);

} // namespace postlink::client
