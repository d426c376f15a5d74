#include "server/backend/dependency_recorder.h"

#include "server/backend/shell_script.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <fstream>

using namespace llvm;

namespace postlink::server {
namespace {

using File = work::Dependencies::File;

bool isLibraryPath(StringRef path) {
  StringRef name = sys::path::filename(path);
  return path.starts_with("/") && (name.ends_with(".so") || name.contains(".so.")) &&
         !name.starts_with("ld.so.") && name.find_first_of(" :") == StringRef::npos;
}

// The daemon preloads it into a resident process.
bool isOurAllocator(StringRef path) { return sys::path::filename(path) == POSTLINK_FAST_ALLOCATOR; }

// Empty unless it is a readable regular file.
std::string readFileHeader(const std::string &path) {
  constexpr size_t headerBytes = 256;
  std::string header(headerBytes, '\0');
  std::ifstream file;
  if (sys::fs::is_regular_file(path))
    file.open(path);
  header.resize(file.read(header.data(), headerBytes).gcount());
  return header;
}

class DependencyRecorder {
public:
  DependencyRecorder(Observation &observation, const ToolContext &tool)
      : observation_(observation), paths_(observation.files.paths), tool_(tool),
        location_(tool.getLocation()) {}

  Expected<std::string> record() {
    if (!observation_.files.untrackedReason.empty())
      return createStringError(observation_.files.untrackedReason);
    dependencies_.set_fingerprint(tool_.getMessage().fingerprint());
    addInterpreters();
    if (Error error = recordLibraries())
      return error;
    findImpliedDirectories();
    for (auto &[path, access] : paths_)
      if (Error error = access.writes ? checkTemporaryFile(path, access) : recordPath(path, access))
        return error;
    recordVariables();
    return dependencies_.SerializeAsString();
  }

private:
  // The kernel opens a script's interpreter, so no system call names it.
  void addInterpreters() {
    for (const std::string &path : to_vector_of<std::string>(make_first_range(paths_))) {
      std::string header = isLibraryPath(path) ? "" : readFileHeader(location_.makeAbsolute(path));
      if (StringRef line = header; line.consume_front("#!"))
        paths_[getToken(line).first.str()].readsContent = true;
    }
  }

  Expected<std::shared_ptr<const Fingerprint>> coverLibraries(const std::set<std::string> &names) {
    auto libraries = tool_.findLibraries(to_vector(names));
    coveredPaths_.clear();
    if (libraries) {
      coveredPaths_.insert_range((*libraries)->files.loaded);
      coveredPaths_.insert_range((*libraries)->files.searched);
    }
    return libraries;
  }

  Error recordLibraries() {
    StringSet<> fingerprinted;
    for (const std::string &path : tool_.getFiles().searched)
      fingerprinted.insert(sys::path::filename(path));
    std::set<std::string> names;
    for (const std::string &path : make_first_range(paths_))
      if (StringRef name = sys::path::filename(path);
          isLibraryPath(path) && !isOurAllocator(path) && !fingerprinted.contains(name))
        names.insert(name.str());

    std::shared_ptr<const Fingerprint> libraries;
    if (Error error = coverLibraries(names).moveInto(libraries))
      return error;
    // These were found another way, as through the run path of a program behind a wrapper.
    size_t nameCount = names.size();
    for (const std::string &path : make_first_range(paths_)) {
      if (!isLibraryPath(path) || !sys::fs::is_regular_file(path) || isCoveredByFingerprint(path))
        continue;
      names.erase(sys::path::filename(path).str());
      addFile(path, File::QUERY_LIBRARY_OVERRIDE,
              tool_.describeFile(path, File::QUERY_LIBRARY_OVERRIDE));
    }
    if (names.size() != nameCount)
      if (Error error = coverLibraries(names).moveInto(libraries))
        return error;
    if (!names.empty()) {
      dependencies_.mutable_libraries()->Add(names.begin(), names.end());
      dependencies_.set_libraries_digest(libraries->digest.bytes().str());
    }
    return Error::success();
  }

  // The loader, realpath and shells all test such directories, whose names are one machine's.
  void findImpliedDirectories() {
    auto addWithParents = [&](StringRef path) {
      while (!path.empty() && impliedDirectories_.insert(path).second)
        path = sys::path::parent_path(path);
    };
    for (StringRef path : {StringRef(tool_.getPrefix()), StringRef(location_.workingDirectory),
                           location_.getVariable("PWD"), location_.getVariable("OLDPWD"),
                           location_.getVariable("TMPDIR")})
      addWithParents(path);
    for (const auto &[path, access] : paths_)
      if (isLibraryPath(path) || access.writes || sys::fs::exists(location_.makeAbsolute(path)))
        addWithParents(sys::path::parent_path(path));
  }

  // A write that failed is no temporary file: it may succeed at the next run.
  Error checkTemporaryFile(const std::string &path, const PathAccess &access) const {
    std::string absolute = location_.makeAbsolute(path);
    auto parent = paths_.find(sys::path::parent_path(path).str());
    bool couldWrite = (parent != paths_.end() && parent->second.writes) ||
                      sys::fs::can_write(sys::path::parent_path(absolute));
    bool existed = !access.initialStatus.value_or("").empty();
    // mkdir of a directory that exists changes nothing.
    if (existed ? access.initialStatus == directoryState && sys::fs::is_directory(absolute)
                : couldWrite && !sys::fs::exists(absolute))
      return Error::success();
    return createStringError("it wrote to " + absolute);
  }

  bool isCoveredByFingerprint(StringRef path) const {
    SmallString<256> real;
    return path.starts_with("/") &&
           (coveredPaths_.contains(path.rtrim('/')) || isOurAllocator(path) ||
            (!sys::fs::real_path(path, real) && sys::fs::is_regular_file(real) &&
             coveredPaths_.contains(real)));
  }

  bool hasAbsentParent(StringRef path) const {
    while (!(path = sys::path::parent_path(path)).empty())
      if (absentPaths_.contains(path))
        return true;
    return false;
  }

  Error recordPath(const std::string &path, PathAccess &access) {
    if (path == "." && !access.listsDirectory)
      return Error::success();
    std::string absolute = location_.makeAbsolute(path);
    if (access.readsLink && sys::fs::is_symlink_file(absolute) &&
        !StringRef(location_.program).starts_with(path) && !coveredPaths_.contains(path))
      addFile(path, File::QUERY_LINK_TARGET, tool_.describeFile(path, File::QUERY_LINK_TARGET));

    if (!isCoveredByFingerprint(path) && !hasAbsentParent(path)) {
      File::Query query = access.listsDirectory && sys::fs::is_directory(absolute)
                              ? File::QUERY_LISTING
                              : File::QUERY_CONTENT;
      std::string state = tool_.describeFile(path, query);
      if (state == specialFileState)
        return createStringError("it used the special file " + absolute);
      if (!sys::fs::exists(absolute))
        absentPaths_.insert(path);
      if (state != directoryState || !impliedDirectories_.contains(StringRef(path).rtrim('/')))
        addFile(path, query, std::move(state));
    }
    // After the digest, so that the digest is of what the tool read.
    if (auto before = std::exchange(access.initialStatus, std::nullopt);
        before && *before != getFileStatus(absolute))
      return createStringError(absolute + " changed while it ran");
    return Error::success();
  }

  void addFile(StringRef path, File::Query query, std::string state) {
    File &file = *dependencies_.add_files();
    file.set_path(tool_.removePrefix(path));
    if (file.path() != path)
      dependencies_.set_prefix(tool_.getPrefix());
    if (query != File::QUERY_CONTENT)
      file.set_query(query);
    if (!state.empty())
      file.set_state(std::move(state));
  }

  // Any text file may be a script. Returns false if the variables cannot be known.
  bool addShellVariables(std::set<std::string> &names) const {
    constexpr uint64_t maxScriptBytes = uint64_t{1} << 20;
    StringRef firstSearched = location_.getVariable("PATH").split(':').first.rtrim('/');
    for (const std::string &path : make_first_range(paths_)) {
      // Every search for a command starts there.
      if (path != location_.program && !isLibraryPath(path) &&
          (sys::path::parent_path(path) == firstSearched || !firstSearched.starts_with("/")))
        names.insert("PATH");
      std::string absolute = location_.makeAbsolute(path);
      std::string header = readFileHeader(absolute);
      uint64_t size = 0;
      if (header.empty() || StringRef(header).contains('\0') || sys::fs::file_size(absolute, size))
        continue;
      if (size > maxScriptBytes ||
          !addScriptVariables(expectedToOptional(readFile(absolute)).value_or(""), names))
        return false;
    }
    return true;
  }

  void recordVariables() {
    std::set<std::string> names = observation_.variables;
    if (observation_.readsWholeEnvironment || observation_.files.readsEnvironmentFile ||
        (observation_.hasRunShellScript && !addShellVariables(names)))
      dependencies_.set_environment_digest(tool_.digestEnvironment());
    if (observation_.files.usesWorkingDirectoryPath || names.contains("PWD") ||
        names.contains("pwd"))
      dependencies_.set_working_directory(location_.workingDirectory);

    for (StringRef name : getLocatingVariables(tool_.getDescriptor()))
      names.erase(name.str());
    // It matters only to a tool that reads another file there than its own temporary ones.
    StringRef temporaries = findVariable(location_.environment, "TMPDIR").value_or("/tmp");
    if (none_of(dependencies_.files(),
                [&](const File &file) { return StringRef(file.path()).starts_with(temporaries); }))
      names.erase("TMPDIR");

    for (const std::string &name : names) {
      work::Dependencies::Variable &variable = *dependencies_.add_variables();
      variable.set_name(name);
      if (std::string digest = tool_.digestVariable(name); !digest.empty())
        variable.set_value_digest(std::move(digest));
    }
  }

  const Observation &observation_;
  std::map<std::string, PathAccess> &paths_;
  const ToolContext &tool_;
  const ToolLocation &location_;
  StringSet<> coveredPaths_;
  StringSet<> impliedDirectories_;
  StringSet<> absentPaths_;
  work::Dependencies dependencies_;
};

} // namespace

Expected<std::string> recordDependencies(Observation &observation, const ToolContext &tool) {
  return DependencyRecorder(observation, tool).record();
}

} // namespace postlink::server
