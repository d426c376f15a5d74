#include "server/worker/translator_options.h"

#include "proto/support/translator_flags.h"

#include <algorithm>

namespace postlink::server {

passes::spirv::TranslatorOptions parseTranslatorFlags(std::span<const std::string> flags) {
  std::vector<std::string> known;
  for (bool targetsCpu : {false, true}) {
    std::vector<std::string> expected = makeTranslatorFlags(targetsCpu);
    if (std::ranges::equal(flags, expected))
      return {.allowsMaxError = targetsCpu};
    known.insert(known.end(), expected.begin(), expected.end());
  }
  for (const std::string &flag : flags) {
    if (std::ranges::find(known, flag) != known.end())
      continue;
    bool listsExtensions = flag.starts_with("-spirv-ext=");
    return {.unsupportedFlag = "translator flag '" + (listsExtensions ? "-spirv-ext" : flag) + "'"};
  }
  return {.unsupportedFlag = "translator flags other than the driver's"};
}

} // namespace postlink::server
