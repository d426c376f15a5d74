#include "client/toolchain/tool_command.h"

#include "proto/support/environment.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <climits>

using namespace llvm;

namespace postlink::client {
namespace {

// Such files are often named after the input or the output.
bool writesOtherFiles(const ToolDescriptor &tool, StringRef argument) {
  return argument.starts_with("-") &&
         (argument.contains_insensitive("dump") ||
          (tool.changesOutputFiles != nullptr &&
           tool.changesOutputFiles(argument.ltrim('-').split('=').first)));
}

// Such as @options.txt, -I include or --config=a.cfg. The file may hold any other flag.
bool namesFile(StringRef argument) {
  SmallVector<StringRef, 4> words;
  SplitString(argument, words, " =\"'");
  return any_of(words, [](StringRef word) {
    return word.starts_with("@") || word.starts_with("-I") ||
           (word.find_first_of("/.") != StringRef::npos && word.size() < PATH_MAX &&
            sys::fs::exists(word));
  });
}

bool hasSiblingInput(const ToolDescriptor &tool, StringRef input) {
  StringRef stem = input.drop_back(sys::path::extension(input).size());
  return any_of(tool.siblingInputSuffixes,
                [&](StringRef suffix) { return sys::fs::exists(stem + suffix); });
}

} // namespace

BackendFiles findBackendFiles(const ToolDescriptor &tool, ArrayRef<std::string> command) {
  BackendFiles files;
  for (size_t index = 1; index < command.size(); ++index) {
    StringRef value = command[index];
    StringRef name = value.starts_with("-") ? value.ltrim('-') : "";
    if (name.contains('=')) {
      value = name.split('=').second;
      name = name.drop_back(value.size());
    }
    auto flag = find_if(tool.flags, [&](const ToolFlag &known) { return known.name == name; });
    if (flag == tool.flags.end() || flag->value == FlagValue::None)
      continue;
    if (!name.empty() && !name.ends_with("="))
      value = ++index < command.size() ? StringRef(command[index]) : "";
    if (flag->value == FlagValue::InputFile)
      files.input = value;
    else if (flag->value == FlagValue::OutputFile)
      files.output = value;
  }
  return files;
}

std::optional<v1::Backend> describeBackend(ArrayRef<std::string> command, StringRef input,
                                           StringRef output) {
  const ToolDescriptor *tool = findToolDescriptor(command.front());
  SmallString<256> program(command.front());
  if (tool == nullptr || input.empty() || output.empty() || output == "-" || input == output ||
      sys::fs::make_absolute(program) || !sys::fs::can_execute(program) ||
      hasSiblingInput(*tool, input) || !all_of(tool->requiredArguments, [&](StringRef argument) {
        return is_contained(command, argument);
      }))
    return std::nullopt;

  v1::Backend backend;
  backend.set_name(tool->name.str());
  std::array<int, 2> counts{};
  for (StringRef text : command.drop_front()) {
    v1::Argument &argument = *backend.add_arguments();
    auto consumeFile = [&](StringRef path) {
      return (text == path || text.ends_with(("=" + path).str())) && text.consume_back(path);
    };
    if (consumeFile(input)) {
      argument.set_file(v1::Argument::FILE_INPUT);
      ++counts[0];
    } else if (consumeFile(output)) {
      argument.set_file(v1::Argument::FILE_OUTPUT);
      ++counts[1];
    } else if (writesOtherFiles(*tool, text) || namesFile(text)) {
      return std::nullopt;
    }
    argument.set_text(text.str());
  }
  if (counts != std::array{1, 1})
    return std::nullopt;
  setProgramAndContext(backend, std::string(program));
  return backend;
}

void setProgramAndContext(v1::Backend &backend, std::string program) {
  backend.set_program(std::move(program));
  for (const std::string &entry : ownEnvironment())
    backend.add_environment(entry);
  if (SmallString<256> directory; !sys::fs::current_path(directory))
    backend.set_working_directory(std::string(directory));
}

} // namespace postlink::client
