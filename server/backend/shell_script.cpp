#include "server/backend/shell_script.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace postlink::server {

bool addScriptVariables(StringRef script, std::set<std::string> &variables) {
  // Without arguments, these commands print every variable. `.` can run the output of a command.
  static const Regex readsAnyVariable(
      R"((^|[;&|(`{]|then|do|else)[ 	]*)"
      R"(((set|export|readonly)([ 	]+-p)?[ 	]*($|[;|>)`#])|(\.|source)[ 	]+(<|/dev/)))",
      Regex::Newline);
  if (script.contains("${!") || readsAnyVariable.match(script))
    return false;

  variables.insert({"BASH_ENV", "BASHOPTS", "SHELLOPTS", "POSIXLY_CORRECT", "CDPATH"});
  if (script.contains('~'))
    variables.insert("HOME");
  auto isWordCharacter = [](char letter) { return isAlnum(letter) || letter == '_'; };
  while (!(script = script.drop_until(isWordCharacter)).empty()) {
    StringRef word = script.take_while(isWordCharacter);
    script = script.drop_front(word.size());
    if (is_contained({"eval", "declare", "typeset", "compgen"}, word))
      return false;
    // bash imports a function of this name, which then hides the command.
    variables.insert({word.str(), "BASH_FUNC_" + word.str() + "%%"});
  }
  return true;
}

} // namespace postlink::server
