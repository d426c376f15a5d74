#include "server/job/messages.h"

#include "proto/support/failure.h"
#include "proto/support/kernel_name.h"
#include "proto/support/text.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace postlink::server {
namespace {

Error fillIn(v1::Failure failure, StringRef placeholder, const std::string &text) {
  failure.set_message(replaceAll(failure.message(), placeholder, text));
  return toError(std::move(failure));
}

std::string inputPlaceholder(uint32_t input) { return "<input " + std::to_string(input) + ">"; }

} // namespace

Error makeInputError(v1::Failure failure, uint32_t input) {
  return fillIn(std::move(failure), "<input>", inputPlaceholder(input));
}

Error makeImageError(v1::Failure failure, const v1::Image &image, bool wasLinked) {
  if (!wasLinked)
    return fillIn(std::move(failure), "<image>", inputPlaceholder(image.group()));

  constexpr int mostShown = 10;
  std::string text = "image " + std::to_string(image.group());
  if (image.has_source_file())
    text += "\n  source: " + image.source_file();
  for (int index = 0; index < std::min(image.entry_points_size(), mostShown); ++index)
    text += "\n  kernel: " + readableKernelName(image.entry_points(index));
  if (int rest = image.entry_points_size() - mostShown; rest > 0)
    text += "\n  and " + std::to_string(rest) + " more kernels";
  return fillIn(std::move(failure), "<image>", text);
}

} // namespace postlink::server
