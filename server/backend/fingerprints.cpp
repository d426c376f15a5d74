#include "server/backend/fingerprints.h"

#include "server/backend/file_digests.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace postlink::server {
namespace {

std::optional<Digest> digestStatuses(const ToolFiles &files) {
  return digestFileStatuses(to_vector(concat<const std::string>(files.loaded, files.searched)));
}

bool hasRelativeEntry(StringRef pathList) {
  return !pathList.empty() &&
         any_of(split(pathList, ':'), [](StringRef path) { return !path.starts_with("/"); });
}

} // namespace

std::shared_ptr<Fingerprints::Entry> Fingerprints::findEntry(const ToolLocation &tool,
                                                             ArrayRef<std::string> extraLibraries) {
  std::vector<std::string> parts{tool.descriptor->name.str(), tool.program};
  for (StringRef name : getLocatingVariables(*tool.descriptor)) {
    parts.push_back(tool.getVariable(name).str());
    parts.push_back(hasRelativeEntry(parts.back()) ? tool.workingDirectory : "");
  }
  append_range(parts, extraLibraries);

  constexpr size_t maxEntries = 256;
  std::scoped_lock lock(mutex_);
  if (entries_.size() >= maxEntries)
    entries_.clear();
  std::shared_ptr<Entry> &entry = entries_[join(parts, StringRef("\0", 1))];
  if (!entry)
    entry = std::make_shared<Entry>();
  return entry;
}

Expected<std::shared_ptr<const Fingerprint>>
Fingerprints::getFingerprint(const ToolLocation &tool, ArrayRef<std::string> extraLibraries) {
  std::shared_ptr<Entry> entry = findEntry(tool, extraLibraries);
  std::scoped_lock lock(entry->mutex);
  if (entry->statuses && entry->statuses == digestStatuses(entry->fingerprint->files))
    return entry->fingerprint;

  Expected<ToolFiles> files = findToolFiles(tool, extraLibraries);
  if (!files)
    return files.takeError();
  std::optional<Digest> statuses = digestStatuses(*files);
  std::vector<std::string> digests;
  for (const std::string &path : files->loaded) {
    Expected<Digest> digest = digestFile(path, store_);
    if (!digest)
      return digest.takeError();
    digests.push_back(digest->hex());
  }
  // The order of the libraries depends on how they are found.
  sort(drop_begin(digests));
  entry->statuses = statuses;
  return entry->fingerprint = std::make_shared<Fingerprint>(
             Fingerprint{std::move(*files), Digest::of(join(digests, ""))});
}

} // namespace postlink::server
