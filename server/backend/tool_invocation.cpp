#include "server/backend/tool_invocation.h"

#include "proto/support/text.h"
#include "server/process/preload/protocol.h"

#include <llvm/Support/FileSystem.h>

#include <set>
#include <thread>

using namespace llvm;

namespace postlink::server {
namespace {

Expected<TemporaryDirectory> createScratchDirectory(const ToolLocation &location) {
  StringRef variable = location.getVariable("TMPDIR");
  SmallString<256> parent;
  if (variable.empty() || sys::fs::real_path(location.makeAbsolute(variable), parent))
    parent = "/tmp";
  static std::mutex mutex;
  static std::set<Digest> sweptParents;
  if (std::scoped_lock lock(mutex); sweptParents.insert(Digest::of(parent)).second)
    std::thread([parent] { removeAbandonedDirectories(parent); }).detach();
  return TemporaryDirectory::createIn(parent);
}

std::string getFileName(const ToolDescriptor &tool, v1::Argument::File file, uint32_t index) {
  bool isInput = file == v1::Argument::FILE_INPUT;
  bool needsOwnStem = !isInput && tool.inputExtension == tool.outputExtension;
  return (Twine(needsOwnStem ? "output" : "image") + (index == 0 ? "" : std::to_string(index)) +
          (isInput ? tool.inputExtension : tool.outputExtension))
      .str();
}

} // namespace

Command makeToolCommand(const ToolContext &tool, const Confinement &confinement,
                        const std::string &defaultDirectory) {
  const ToolLocation &location = tool.getLocation();
  Command command{.arguments = {location.program},
                  .environment = location.environment,
                  .directory = location.workingDirectory,
                  .memoryLimit = confinement.memory,
                  .sandbox = tool.getSandbox()};
  if (command.directory.empty()) {
    command.directory = defaultDirectory;
    setVariable(command.environment, "TMPDIR", defaultDirectory);
  }
  return command;
}

Expected<ToolInvocation> ToolInvocation::create(const ToolContext &tool, ArrayRef<StringRef> inputs,
                                                const Confinement &confinement) {
  Expected<TemporaryDirectory> scratch = createScratchDirectory(tool.getLocation());
  if (!scratch)
    return scratch.takeError();
  ToolInvocation invocation(std::move(*scratch));
  const std::string &directory = invocation.getScratchDirectory();
  auto getPath = [&](v1::Argument::File file, uint32_t index) {
    return pathIn(directory, getFileName(tool.getDescriptor(), file, index));
  };
  for (auto [index, input] : enumerate(inputs))
    if (std::error_code code = writeFile(getPath(v1::Argument::FILE_INPUT, index), input))
      return fileError("write to", directory, code);

  Command &command = invocation.command_;
  command = makeToolCommand(tool, confinement, directory);
  for (const v1::Argument &argument : tool.getMessage().arguments()) {
    std::string path = argument.has_file() ? getPath(argument.file(), argument.index()) : "";
    command.arguments.push_back(argument.text() + path);
    if (argument.file() != v1::Argument::FILE_OUTPUT)
      continue;
    std::vector<std::string> &outputs = invocation.outputPaths_;
    outputs.resize(std::max<size_t>(outputs.size(), argument.index() + 1));
    outputs[argument.index()] = path;
  }
  return invocation;
}

std::optional<std::vector<std::string>> ToolInvocation::readOutputs() const {
  std::vector<std::string> outputs;
  for (const std::string &path : outputPaths_)
    if (errorToBool(readFile(path).moveInto(outputs.emplace_back())))
      return std::nullopt;
  return outputs;
}

std::string ToolInvocation::removeScratchPath(StringRef text) const {
  return replaceAll(text, getScratchDirectory() + "/", "");
}

StringRef getTrivialModule() {
  return {reinterpret_cast<const char *>(preload::trivialModule.data()),
          sizeof preload::trivialModule};
}

} // namespace postlink::server
