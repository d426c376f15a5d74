// Writes images as sycl-post-link does: PREFIX_N.bc, .prop and .sym, and tables that list them.
//
// Each file appears whole or not at all, and the tables come last.
#pragma once

#include "proto/postlink.pb.h"

#include <llvm/Support/Error.h>

namespace postlink::client {

struct Table {
  std::string target; // may be empty
  std::string path;
};

struct TableLayout {
  std::string prefix;
  std::string codeExtension = ".bc";
  // In the order of DeviceLink.targets.
  std::vector<Table> tables;
  bool withProperties = true;
  bool withSymbols = true;
};

class TableWriter {
public:
  // Images go to disk as they come if their numbers are those of their groups.
  TableWriter(TableLayout layout, bool numberedByGroup)
      : layout_(std::move(layout)), numberedByGroup_(numberedByGroup) {}
  TableWriter(const TableWriter &) = delete;
  TableWriter &operator=(const TableWriter &) = delete;
  // Removes the files of an unfinished table.
  ~TableWriter();

  llvm::Error add(v1::Image image);
  // If `codePath` is given, the one image's row names that file and its code is not written.
  llvm::Error finish(llvm::StringRef codePath = {});

  // After finish(), in order, and without their code.
  llvm::ArrayRef<v1::Image> images() const { return images_; }

private:
  llvm::Error writeImage(v1::Image &image, uint32_t number, bool withCode);
  // For a file that a row will name.
  llvm::Error writeListed(std::string path, llvm::StringRef content);
  llvm::Error write(std::string path, llvm::StringRef content);
  std::string pathOf(const v1::Image &image, uint32_t number, llvm::StringRef extension,
                     llvm::StringRef target = {}) const;

  TableLayout layout_;
  bool numberedByGroup_;
  std::vector<v1::Image> images_;
  std::vector<std::string> written_;
};

} // namespace postlink::client
