#include "client/toolchain/unbundle.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Magic.h>

using namespace llvm;

namespace postlink::client {

std::optional<std::vector<DeviceCode>> unbundledCode(const Job &unbundle, StringRef output,
                                                     ObjectReader &objects) {
  SmallVector<StringRef, 2> outputs = unbundle.values("output");
  auto targets = to_vector(split(unbundle.value("targets"), ','));
  if (targets.size() != outputs.size() || !is_contained(outputs, output))
    return std::nullopt;
  StringRef target = targets[find(outputs, output) - outputs.begin()];

  Expected<const ScannedFile &> scanned = objects.scan(unbundle.value("input").str());
  bool isArchive = unbundle.value("type") == "aoo";
  if (!scanned || scanned->kind != (isArchive ? FileKind::Archive : FileKind::Object) ||
      scanned->hasOpaqueMembers) {
    consumeError(scanned.takeError());
    return std::nullopt;
  }

  std::vector<DeviceCode> found;
  StringRef architecture = target.take_front(target.find('-', target.find('-') + 1) + 1);
  for (const DeviceCode &code : scanned->code) {
    if (code.isFromNewDriver)
      continue;
    if (code.target == target && identify_magic(code.bytes) == file_magic::bitcode)
      found.push_back(code);
    // Compressed, or under a name that the bundler may take for the same target.
    else if (StringRef(code.target).starts_with(architecture) &&
             (code.target == target || !is_contained(targets, code.target)))
      return std::nullopt;
  }
  return isArchive || found.size() <= 1 ? std::optional(found) : std::nullopt;
}

} // namespace postlink::client
