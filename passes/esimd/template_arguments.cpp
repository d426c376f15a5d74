#include "passes/esimd/template_arguments.h"

#include <llvm/Demangle/Demangle.h>

#include <memory>

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

// Such as "16", "64ul", "true" or "(cache_hint)2".
std::optional<int64_t> valueOf(StringRef text) {
  if (text == "true" || text == "false")
    return text == "true" ? 1 : 0;
  if (text.starts_with("("))
    text = text.rsplit(')').second;
  int64_t value = 0;
  if (text.rtrim("ul").getAsInteger(10, value))
    return {};
  return value;
}

} // namespace

TemplateArguments::TemplateArguments(StringRef mangledName) {
  // The demangler points into its input.
  std::string terminated = mangledName.str();
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(terminated.c_str()))
    return;
  std::unique_ptr<char, decltype(&std::free)> name(demangler.getFunctionName(nullptr, nullptr),
                                                   &std::free);
  StringRef list = StringRef(name.get()).split('<').second;
  size_t start = 0;
  int depth = 0;
  for (size_t place = 0; place < list.size(); ++place) {
    char character = list[place];
    if (depth == 0 && (character == ',' || character == '>')) {
      values_.push_back(valueOf(list.slice(start, place).trim()));
      start = place + 1;
    } else if (character == '<' || character == '(') {
      ++depth;
    } else if (character == '>' || character == ')') {
      --depth;
    }
  }
}

} // namespace postlink::passes::esimd
