#include "client/toolchain/linker_command.h"

#include "proto/support/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::client {
namespace {

// Names without dashes. A flag of the first list may have a value after an equals sign.
constexpr StringLiteral knownLinkerFlags =
    "Bdynamic Bstatic Bsymbolic Bsymbolic-functions E O0 O1 O2 O3 S allow-multiple-definition "
    "allow-shlib-undefined as-needed build-id compress-debug-sections disable-new-dtags "
    "eh-frame-hdr enable-new-dtags end-group export-dynamic fatal-warnings gc-sections gdb-index "
    "hash-style icf no-allow-shlib-undefined no-as-needed no-gc-sections no-pie no-relax "
    "no-undefined no-whole-archive pie pop-state push-state relax s shared sort-common start-group "
    "static strip-all strip-debug sysroot threads unresolved-symbols whole-archive";
constexpr StringLiteral knownFlagsWithValue =
    "defsym dynamic-linker dynamic-list exclude-libs m rpath rpath-link soname u undefined wrap z";

bool isListed(StringRef list, StringRef name) { return is_contained(split(list, ' '), name); }

// The value of a flag that is spelled -Xvalue, -X value, --long=value or --long value.
std::optional<StringRef> consumeValue(ArrayRef<std::string> &rest, StringRef shortName,
                                      StringRef longName) {
  StringRef value = rest.front();
  if (value == shortName || value == longName) {
    if (rest.size() < 2)
      return std::nullopt;
    rest = rest.drop_front();
    value = rest.front();
  } else if (!value.consume_front(shortName) &&
             !(value.consume_front(longName) && value.consume_front("="))) {
    return std::nullopt;
  }
  return value;
}

} // namespace

std::string LinkerCommand::findLibrary(size_t index) const {
  bool isStatic = false;
  for (StringRef argument : ArrayRef(arguments).take_front(index))
    if (is_contained({"-Bstatic", "-static", "-Bdynamic"}, argument))
      isStatic = argument != "-Bdynamic";
  StringRef name = StringRef(arguments[index]).drop_front(2);
  bool isExact = name.consume_front(":");
  for (StringRef directory : arguments) {
    if (!directory.consume_front("-L"))
      continue;
    if (std::string shared = pathIn(directory, "lib" + name + ".so");
        !isExact && !isStatic && sys::fs::exists(shared))
      return shared;
    std::string path = pathIn(directory, isExact ? name.str() : "lib" + name.str() + ".a");
    if (sys::fs::exists(path))
      return path;
  }
  return {};
}

std::string LinkerCommand::findStaticLibrary(size_t index) const {
  std::string path = findLibrary(index);
  return path.ends_with(".so") && !arguments[index].starts_with("-l:") ? "" : path;
}

bool isHostRuntime(StringRef path, StringRef toolchainLibraryDirectory) {
  return is_contained({"libimf.a", "libirc.a", "libirc_s.a", "libirng.a", "libsvml.a"},
                      sys::path::filename(path)) &&
         sys::fs::equivalent(sys::path::parent_path(path), toolchainLibraryDirectory);
}

std::optional<LinkerCommand> parseLinkerCommand(ArrayRef<std::string> command) {
  std::optional<Command> expanded = expandResponseFiles(command);
  if (!expanded)
    return std::nullopt;
  LinkerCommand linker{.arguments = {command.front()}};
  Command &arguments = linker.arguments;
  bool hasSoname =
      any_of(*expanded, [](StringRef text) { return text.ltrim('-').starts_with("soname"); });
  for (ArrayRef rest = ArrayRef(*expanded).drop_front(); !rest.empty(); rest = rest.drop_front()) {
    if (std::optional<StringRef> directory = consumeValue(rest, "-L", "--library-path")) {
      arguments.push_back("-L" + directory->str());
      // Relative to the sysroot.
      linker.hasOnlyKnownFlags &= !directory->starts_with("=") && !directory->starts_with("$");
    } else if (std::optional<StringRef> library = consumeValue(rest, "-l", "-l")) {
      // --library stays unknown, since clang-linker-wrapper takes it for -L.
      arguments.push_back("-l" + library->str());
    } else if (std::optional<StringRef> output = consumeValue(rest, "-o", "--output")) {
      linker.hasOnlyKnownFlags &= linker.outputIndex == 0;
      arguments.insert(arguments.end(), {"-o", output->str()});
      linker.outputIndex = arguments.size() - 1;
    } else if (!rest.front().starts_with("-")) {
      linker.operandIndices.push_back(arguments.size());
      arguments.push_back(rest.front());
    } else {
      StringRef flag = rest.front();
      StringRef name = flag.ltrim('-').split('=').first;
      arguments.emplace_back(flag);
      // Without a soname, the base version is named after the output's path.
      bool takesValue =
          isListed(knownFlagsWithValue, name) || (name == "version-script" && hasSoname);
      linker.hasOnlyKnownFlags &= takesValue || isListed(knownLinkerFlags, name);
      if (takesValue && !flag.contains('=') && rest.size() > 1) {
        rest = rest.drop_front();
        arguments.push_back(rest.front());
      }
    }
  }
  return linker.outputIndex != 0 ? std::optional(std::move(linker)) : std::nullopt;
}

} // namespace postlink::client
