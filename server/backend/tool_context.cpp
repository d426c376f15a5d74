#include "server/backend/tool_context.h"

#include "proto/support/text.h"
#include "server/backend/file_digests.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/TargetParser/Host.h>

#include <filesystem>

using namespace llvm;

namespace postlink::server {
namespace {

constexpr StringRef prefixMarker("\0", 1);

std::string describeHostCpu() {
  std::vector<std::string> features;
  for (const auto &feature : sys::getHostCPUFeatures())
    if (feature.second)
      features.push_back(feature.first().str());
  sort(features);
  return sys::getHostCPUName().str() + " " + join(features, ",");
}

bool compilesForHost(const ToolDescriptor &tool, const work::RunTool &run) {
  return !tool.targetCpuFlag.empty() && none_of(run.arguments(), [&](const v1::Argument &argument) {
    return StringRef(argument.text()).ltrim('-').starts_with(tool.targetCpuFlag);
  });
}

std::string findPrefix(const ToolDescriptor &tool, StringRef program) {
  StringRef directory = sys::path::parent_path(program);
  if (tool.installDirectory.empty() || !directory.consume_back(("/" + tool.installDirectory).str()))
    directory = sys::path::parent_path(directory);
  return directory.rtrim('/').str();
}

std::string digestListing(const std::string &directory) {
  std::vector<std::string> names;
  std::error_code code;
  for (sys::fs::directory_iterator entry(directory, code), end; !code && entry != end;
       entry.increment(code))
    names.push_back(sys::path::filename(entry->path()).str());
  sort(names);
  return Digest::of(join(names, "/")).bytes().str();
}

} // namespace

Expected<ToolContextPtr>
ToolContext::create(ToolLocation location,
                    const google::protobuf::RepeatedPtrField<v1::Argument> &arguments,
                    const Sandbox *sandbox, Fingerprints &fingerprints) {
  ToolContextPtr tool(new ToolContext(std::move(location), sandbox, fingerprints));
  if (Error error = tool->findLibraries({}).moveInto(tool->fingerprint_))
    return error;
  const ToolDescriptor &descriptor = tool->getDescriptor();
  tool->prefix_ = findPrefix(descriptor, tool->getFiles().loaded.front());
  if (std::string given = findPrefix(descriptor, tool->location_.program);
      sys::fs::equivalent(given, tool->prefix_))
    tool->givenPrefix_ = given;

  static const std::string hostCpu = describeHostCpu();
  work::RunTool &message = tool->message_;
  message.set_tool_name(descriptor.name.str());
  *message.mutable_arguments() = arguments;
  message.set_fingerprint(Digest::of(tool->fingerprint_->digest.hex() +
                                     (compilesForHost(descriptor, message) ? hostCpu : ""))
                              .bytes()
                              .str());
  return tool;
}

ToolContextPtr ToolContext::withArguments(ArrayRef<v1::Argument> arguments) const {
  ToolContextPtr tool(new ToolContext(location_, sandbox_, fingerprints_));
  tool->fingerprint_ = fingerprint_;
  tool->prefix_ = prefix_;
  tool->givenPrefix_ = givenPrefix_;
  tool->message_ = message_;
  tool->message_.mutable_arguments()->Assign(arguments.begin(), arguments.end());
  return tool;
}

std::string ToolContext::removePrefix(StringRef text) const {
  std::string result = text.str();
  for (const std::string &prefix : {prefix_, givenPrefix_})
    if (!prefix.empty() && text.starts_with(prefix + "/"))
      result = (prefixMarker + text.drop_front(prefix.size())).str();
  return result;
}

std::string ToolContext::digestVariable(StringRef name) const {
  std::optional<StringRef> value = findVariable(location_.environment, name);
  return value ? Digest::of(removePrefix(*value)).bytes().str() : "";
}

std::string ToolContext::digestEnvironment() const {
  std::vector<StringRef> entries;
  // The shell sets `_` to the path of the program that it starts.
  for (StringRef entry : location_.environment)
    if (!entry.starts_with("POSTLINK_") && !entry.starts_with("_="))
      entries.push_back(entry);
  sort(entries);
  return Digest::of(join(entries, prefixMarker)).bytes().str();
}

std::string ToolContext::describeFile(StringRef path, work::Dependencies::File::Query query) const {
  std::string absolute = location_.makeAbsolute(path);
  if (std::error_code code; query == work::Dependencies::File::QUERY_LINK_TARGET)
    return removePrefix(std::filesystem::read_symlink(absolute, code).string());

  if (StringRef directories = location_.getVariable("LD_LIBRARY_PATH");
      query == work::Dependencies::File::QUERY_LIBRARY_OVERRIDE && !directories.empty())
    for (StringRef directory : split(directories, ':'))
      if (std::string state = describeFile(pathIn(directory, sys::path::filename(path)),
                                           work::Dependencies::File::QUERY_CONTENT);
          !state.empty())
        return state;

  sys::fs::file_status status;
  if (sys::fs::status(absolute, status))
    return {};
  bool isDirectory = is_directory(status);
  if (isDirectory && query == work::Dependencies::File::QUERY_CONTENT)
    return directoryState.str();
  // The tool could not open it, and its digest is not for a caller to know.
  if (sandbox_ != nullptr && !sandbox_->allowsReading(absolute))
    return {};
  if (isDirectory)
    return directoryState.str() + digestListing(absolute);
  if (!is_regular_file(status))
    return specialFileState.str();
  std::optional<Digest> digest = expectedToOptional(digestFile(absolute, fingerprints_.getStore()));
  if (!digest)
    return "unreadable";
  return ((status.permissions() & sys::fs::all_exe) != 0 ? "x" : "-") + digest->bytes().str();
}

std::optional<DependencyMismatch>
ToolContext::compareWith(const work::Dependencies &recorded) const {
  std::string differences;
  std::string description;
  auto compare = [&](const Twine &subject, StringRef name, StringRef expected, StringRef actual) {
    if (expected == actual)
      return;
    if (description.empty())
      description = subject.str();
    differences += (name + " " + toHex(actual) + "\n").str();
  };

  for (const work::Dependencies::Variable &variable : recorded.variables())
    compare("the variable " + variable.name(), variable.name(), variable.value_digest(),
            digestVariable(variable.name()));
  for (const work::Dependencies::File &file : recorded.files()) {
    std::string path = replaceAll(file.path(), prefixMarker, prefix_);
    compare("the file " + path, file.path(), file.state(), describeFile(path, file.query()));
    // A copy of the tool may name the original's files, as a wrapper script does.
    std::string original = replaceAll(file.path(), prefixMarker, recorded.prefix());
    if (std::string state = original != path ? describeFile(original, file.query()) : "";
        !state.empty())
      compare("the file " + original, original, file.state(), state);
  }
  if (!recorded.libraries().empty()) {
    auto libraries = expectedToOptional(findLibraries(to_vector(recorded.libraries())));
    compare("one of the libraries " + join(recorded.libraries(), ", "), "libraries",
            recorded.libraries_digest(), libraries ? (*libraries)->digest.bytes() : "");
  }
  if (recorded.has_environment_digest())
    compare("the environment, which the tool reads as a whole", "environment",
            recorded.environment_digest(), digestEnvironment());
  if (recorded.has_working_directory())
    compare("the working directory", "working directory", recorded.working_directory(),
            location_.workingDirectory);
  if (differences.empty())
    return std::nullopt;
  return DependencyMismatch{Digest::of(differences), description};
}

ToolContext::CheckResult ToolContext::check(StringRef dependencies) {
  std::string key = dependencies.str();
  {
    std::scoped_lock lock(mutex_);
    if (auto found = checked_.find(key); found != checked_.end())
      return found->second;
  }
  work::Dependencies recorded;
  CheckResult result{recorded.ParseFromString(key) &&
                     recorded.fingerprint() == message_.fingerprint()};
  result.mismatch =
      result.isSameTool ? compareWith(recorded) : DependencyMismatch{{}, "the tool's own files"};
  std::scoped_lock lock(mutex_);
  return checked_.try_emplace(std::move(key), result).first->second;
}

} // namespace postlink::server
