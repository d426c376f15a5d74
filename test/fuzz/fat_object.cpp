#include "client/formats/device_code.h"
#include "proto/support/files.h"
#include "test/fuzz/target.h"

#include <sys/mman.h>

void postlink::fuzz::check(llvm::StringRef input) {
  // A thin archive would make the reader open whatever files the fuzzer names.
  if (input.starts_with("!<thin>"))
    return;
  static const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("input", 0));
  require(!writeFile(path, input), "the input can be written");

  client::ObjectReader reader;
  llvm::Expected<const client::ScannedFile &> file = reader.scan(path);
  if (!file) {
    require(toString(file.takeError()).starts_with(path), "an error names the file");
    return;
  }
  for (const client::DeviceCode &code : file->code) {
    auto offset = static_cast<size_t>(code.bytes.begin() - file->bytes.begin());
    require(code.bytes.empty() ||
                (offset <= input.size() && code.bytes.size() <= input.size() - offset),
            "device code lies within its file");
  }
}
