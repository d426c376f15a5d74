#include "proto/config/path_value.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>

using namespace llvm;

namespace postlink {
namespace {

// Consumes what follows a dollar sign, and returns the replacement of both.
Expected<std::string> consumeReference(StringRef &text) {
  bool hasBraces = text.consume_front("{");
  StringRef name =
      text.take_while([](char character) { return isAlnum(character) || character == '_'; });
  text = text.drop_front(name.size());
  if (hasBraces ? name.empty() || !text.consume_front("}") : name.empty() && text.starts_with("("))
    return createStringError("can refer to a variable only as $NAME or ${NAME}");
  if (name.empty()) {
    text.consume_front("$");
    return "$";
  }
  // An empty value would turn $SCRATCH/cache into /cache.
  std::string value = sys::Process::GetEnv(name).value_or("");
  if (value.empty())
    return createStringError("refers to the variable " + name + ", which is undefined or empty");
  return value;
}

Expected<std::string> expandVariables(StringRef text) {
  std::string expanded;
  while (true) {
    StringRef literal = text.take_front(text.find('$'));
    expanded += literal;
    text = text.drop_front(literal.size());
    if (!text.consume_front("$"))
      return expanded;
    Expected<std::string> replacement = consumeReference(text);
    if (!replacement)
      return replacement.takeError();
    expanded += *replacement;
  }
}

Expected<std::string> makeAbsolute(StringRef value, StringRef baseDirectory) {
  // Later errors would print the path, and with it a private key.
  if (value.contains("-----BEGIN"))
    return createStringError("must be the path of a file, not its content");
  SmallString<256> path;
  sys::fs::expand_tilde(value, path);
  if (path.starts_with("~"))
    return createStringError("starts with ~, but that home directory is unknown");
  if (sys::path::is_relative(path) && !baseDirectory.empty())
    path = (baseDirectory + "/" + path).str();
  if (std::error_code code = sys::fs::make_absolute(path))
    return createStringError("is relative, and the working directory is unknown: " +
                             code.message());
  sys::path::remove_dots(path);
  return std::string(path);
}

} // namespace

Expected<std::string> resolvePathFromFile(StringRef value, StringRef configurationPath) {
  Expected<std::string> expanded = expandVariables(value);
  if (!expanded)
    return expanded.takeError();
  return makeAbsolute(*expanded, sys::path::parent_path(configurationPath));
}

Expected<std::string> resolvePathFromEnvironment(StringRef value) {
  Expected<std::string> expanded =
      sys::path::is_absolute(value) ? value.str() : expandVariables(value);
  if (!expanded)
    return expanded.takeError();
  return makeAbsolute(*expanded, "");
}

} // namespace postlink
