// Finds the device code in fat objects and archives, without starting the bundler.
//
// The old offload driver gives each target a section, __CLANG_OFFLOAD_BUNDLE__sycl-<triple>. The
// new one puts them all in .llvm.offloading.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>

#include <vector>

namespace postlink::client {

constexpr llvm::StringLiteral bundlePrefix = "__CLANG_OFFLOAD_BUNDLE__";

struct DeviceCode {
  // The object's path, or "archive(member)".
  std::string owner;
  // The object's or member's own file name.
  std::string fileName;
  // Such as "sycl-spir64-unknown-unknown", with "-pvc" or the like if it is for one device.
  std::string target;
  llvm::StringRef bytes;
  bool isFromNewDriver = false;
};

enum class FileKind : uint8_t { Object, Archive, Other };

struct ScannedFile {
  FileKind kind = FileKind::Other;
  llvm::StringRef bytes;
  std::vector<DeviceCode> code;
  // An archive has members that are no ELF objects, and those may hold device code too.
  bool hasOpaqueMembers = false;
};

// Maps each file once, and keeps it for as long as it lives.
class ObjectReader {
public:
  llvm::Expected<const ScannedFile &> scan(const std::string &path);
  // Gives back the memory of the files. They stay readable.
  void dropPages() const;

private:
  llvm::Error scanArchive(const std::string &path, ScannedFile &file);

  llvm::StringMap<ScannedFile> scanned_;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> buffers_;
};

} // namespace postlink::client
