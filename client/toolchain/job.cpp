#include "client/toolchain/job.h"

#include "proto/support/files.h"
#include "proto/tool_descriptor.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace postlink::client {
namespace {

// Takes ` "a" "b\"c"` and the end of its line off `text`. An argument may hold a line break.
std::optional<Command> takeCommand(StringRef &text) {
  Command command;
  while (text.consume_front(" \"")) {
    std::string &argument = command.emplace_back();
    while (!text.consume_front("\"")) {
      text.consume_front("\\");
      if (text.empty())
        return std::nullopt;
      argument += text.front();
      text = text.drop_front();
    }
  }
  return text.consume_front("\n") ? std::optional(command) : std::nullopt;
}

} // namespace

bool Job::isForEach() const { return sys::path::filename(arguments.front()) == "llvm-foreach"; }

ArrayRef<std::string> Job::command() const {
  ArrayRef<std::string> inner =
      ArrayRef(arguments).drop_until([](StringRef text) { return text == "--"; });
  return isForEach() && inner.size() > 1 ? inner.drop_front() : ArrayRef(arguments);
}

JobKind Job::kind() const {
  StringRef name = sys::path::filename(command().front());
  if (name == "clang-offload-bundler" && has("unbundle"))
    return JobKind::Unbundle;
  if (findToolDescriptor(name) != nullptr)
    return JobKind::Backend;
  return StringSwitch<JobKind>(name)
      .Case("spirv-to-ir-wrapper", JobKind::ReadSpirv)
      .Case("clang-offload-deps", JobKind::Dependencies)
      .Case("llvm-link", JobKind::Link)
      .Case("sycl-post-link", JobKind::PostLink)
      .Case("file-table-tform", JobKind::TransformTable)
      .Case("clang-offload-wrapper", JobKind::Wrap)
      .Case("clang-linker-wrapper", JobKind::LinkerWrapper)
      .Default(JobKind::Other);
}

bool Job::has(StringRef name) const {
  return any_of(arguments,
                [&](StringRef text) { return text.starts_with("-") && text.ltrim('-') == name; });
}

bool Job::hasOnlyFlags(ArrayRef<StringRef> names) const {
  return all_of(command(), [&](StringRef text) {
    return !text.starts_with("-") || is_contained(names, text.ltrim('-').split('=').first);
  });
}

SmallVector<StringRef, 2> Job::values(StringRef name) const {
  SmallVector<StringRef, 2> found;
  for (size_t index = 1; index < arguments.size(); ++index) {
    StringRef text = StringRef(arguments[index]).ltrim('-');
    if (!arguments[index].starts_with("-") || !text.consume_front(name))
      continue;
    if (text.consume_front("="))
      found.push_back(text);
    else if (text.empty() && index + 1 < arguments.size())
      found.push_back(arguments[++index]);
  }
  return found;
}

StringRef Job::value(StringRef name) const {
  SmallVector<StringRef, 2> found = values(name);
  return found.empty() ? StringRef() : found.back();
}

SmallVector<StringRef, 4> Job::operands() const {
  SmallVector<StringRef, 4> found;
  ArrayRef<std::string> inner = command();
  for (size_t index = 1; index < inner.size(); ++index)
    if (!inner[index].starts_with("-") && inner[index - 1] != "-o")
      found.push_back(inner[index]);
  return found;
}

SmallVector<StringRef, 4> Job::filesUnder(StringRef folder) const {
  SmallVector<StringRef, 4> files;
  for (StringRef text : arguments) {
    // One argument may list several, with commas between.
    for (size_t start = text.find(folder); start != StringRef::npos;) {
      size_t next = text.find(folder, start + folder.size());
      StringRef file = text.slice(start, next == StringRef::npos ? next : text.rfind(',', next));
      if (!text.starts_with("-base-temp-dir"))
        files.push_back(file);
      start = next;
    }
  }
  return files;
}

std::optional<DriverPlan> parseDriverPlan(StringRef text) {
  DriverPlan plan;
  while (!text.empty()) {
    if (text.starts_with(" \"")) {
      std::optional<Command> command = takeCommand(text);
      if (!command)
        return std::nullopt;
      plan.jobs.push_back({std::move(*command)});
      continue;
    }
    auto [line, rest] = text.split('\n');
    text = rest;
    if (line.consume_front("Configuration file: ")) {
      plan.configurationFiles.emplace_back(line);
      continue;
    }
    if (line.contains("error: "))
      return std::nullopt;
    if (line.contains("warning") || line.contains("remark") || line.contains("note: "))
      if (!line.contains("clang-offload-bundler") && !line.starts_with("InstalledDir"))
        (plan.warnings += line) += '\n';
  }
  return plan;
}

Command withoutRandomNames(ArrayRef<Job> jobs, StringRef scratch) {
  StringMap<unsigned> numbers;
  Command all;
  for (const Job &job : jobs) {
    all.push_back(std::to_string(job.arguments.size()));
    for (StringRef argument : job.arguments) {
      auto parts = to_vector(split(argument, scratch));
      std::string &text = all.emplace_back(parts.front());
      for (StringRef name : drop_begin(parts))
        text += ("<" + Twine(numbers.try_emplace(name.rtrim(','), numbers.size()).first->second) +
                 ">" + sys::path::extension(name))
                    .str();
    }
  }
  return all;
}

std::optional<Command> expandResponseFiles(ArrayRef<std::string> command) {
  SmallVector<const char *, 0> arguments;
  for (const std::string &argument : command) {
    if (sys::fs::file_status status; argument.starts_with("@") &&
                                     !sys::fs::status(argument.substr(1), status) &&
                                     is_other(status))
      return std::nullopt;
    arguments.push_back(argument.c_str());
  }
  BumpPtrAllocator allocator;
  if (errorToBool(cl::ExpansionContext(allocator, cl::TokenizeGNUCommandLine)
                      .expandResponseFiles(arguments)))
    return std::nullopt;
  return Command(arguments.begin(), arguments.end());
}

Expected<std::vector<std::string>> readFileList(const std::string &path) {
  Expected<std::string> text = readFile(path);
  if (!text)
    return text.takeError();
  SmallVector<StringRef, 0> lines;
  SplitString(*text, lines, "\n");
  return std::vector<std::string>(lines.begin(), lines.end());
}

bool isDriversTemporary(StringRef path) {
  static const Regex folder("/ic[a-z]*-[0-9a-f]{6,}/[^/]+$");
  return folder.match(path);
}

} // namespace postlink::client
