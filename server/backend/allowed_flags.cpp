#include "server/backend/allowed_flags.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace postlink::server {
namespace {

bool isWord(StringRef text) {
  return all_of(text,
                [](char letter) {
                  return isAlnum(letter) || StringRef("_.,+-:*").contains(letter);
                }) &&
         !text.contains("..");
}

bool areCompilerOptions(StringRef text) {
  SmallVector<StringRef, 4> options;
  SplitString(text, options, " ,");
  return all_of(options, [](StringRef option) {
    auto [name, value] = option.trim('\'').split('=');
    bool isKnown = name.starts_with("-cl-") || name.starts_with("-ze-") ||
                   is_contained({"-g", "-O0", "-O1", "-O2", "-O3", "-vc-codegen", "-doubleGRF",
                                 "-disable-finalizer-msg", "-library-compilation",
                                 // With the two keys that -ftarget-compile-fast passes to it.
                                 "-igc_opts", "PartitionUnit", "SubroutineThreshold"},
                                name);
    return isKnown && isWord(name) && isWord(value) && !name.contains_insensitive("dump");
  });
}

// `text` is what is left of the argument after the flag's name.
bool isValidValue(FlagValue value, StringRef text, const v1::Argument &argument) {
  if (value == FlagValue::InputFile || value == FlagValue::OutputFile)
    return text.empty() && argument.has_file() &&
           (argument.file() == v1::Argument::FILE_INPUT) == (value == FlagValue::InputFile);
  if (argument.has_file())
    return false;
  return value == FlagValue::Word              ? isWord(text)
         : value == FlagValue::CompilerOptions ? areCompilerOptions(text)
                                               : text.empty();
}

// How many of the arguments the flag covers; none if it does not match.
size_t matchFlag(const ToolFlag &flag, ArrayRef<const v1::Argument *> rest) {
  StringRef text = rest.front()->text();
  if (!flag.name.empty() &&
      !((text.consume_front("--") || text.consume_front("-")) && text.consume_front(flag.name)))
    return 0;
  if (flag.name.empty() || flag.name.ends_with("="))
    return isValidValue(flag.value, text, *rest.front()) ? 1 : 0;
  if (!isValidValue(FlagValue::None, text, *rest.front()))
    return 0;

  size_t count = 1;
  for (FlagValue value : {flag.value, flag.secondValue}) {
    if (value == FlagValue::None)
      break;
    if (count == rest.size() || !isValidValue(value, rest[count]->text(), *rest[count]) ||
        (value == FlagValue::Word && rest[count]->text().starts_with("-")))
      return 0;
    ++count;
  }
  return count;
}

} // namespace

std::optional<std::string> findForbiddenArgument(const ToolDescriptor &tool,
                                                 const v1::Backend &backend) {
  auto arguments = to_vector(make_pointer_range(backend.arguments()));
  for (StringRef required : tool.requiredArguments)
    if (none_of(arguments, [&](const auto *argument) { return argument->text() == required; }))
      return (tool.name + " without " + required).str();
  for (ArrayRef<const v1::Argument *> rest = arguments; !rest.empty();) {
    size_t covered = 0;
    for (const ToolFlag &flag : tool.flags)
      covered = std::max(covered, matchFlag(flag, rest));
    if (covered == 0)
      return rest.front()->text();
    rest = rest.drop_front(covered);
  }
  return std::nullopt;
}

} // namespace postlink::server
