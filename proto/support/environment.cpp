#include "proto/support/environment.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Twine.h>

#include <unistd.h>

using namespace llvm;

namespace postlink {
namespace {

auto isEntryFor(StringRef name) {
  return [name](StringRef entry) { return entry.split('=').first == name; };
}

} // namespace

Environment ownEnvironment() {
  Environment environment;
  for (char **entry = environ; *entry != nullptr; ++entry)
    environment.emplace_back(*entry);
  return environment;
}

void setVariable(Environment &environment, StringRef name, StringRef value) {
  erase_if(environment, isEntryFor(name));
  environment.push_back((name + "=" + value).str());
}

std::optional<StringRef> findVariable(const Environment &environment, StringRef name) {
  for (StringRef entry : environment)
    if (entry.consume_front(name) && entry.consume_front("="))
      return entry;
  return std::nullopt;
}

} // namespace postlink
