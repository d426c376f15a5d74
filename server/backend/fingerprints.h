// A tool's fingerprint is a digest of its program and libraries. It covers contents and no paths,
// so an equal toolchain at another path has the same one. Thread-safe.
#pragma once

#include "cache/store.h"
#include "server/backend/tool_files.h"

namespace postlink::server {

struct Fingerprint {
  ToolFiles files;
  Digest digest;
};

class Fingerprints {
public:
  explicit Fingerprints(cache::Store &store) : store_(store) {}

  // Waits only for callers that ask about the same tool.
  llvm::Expected<std::shared_ptr<const Fingerprint>>
  getFingerprint(const ToolLocation &tool, llvm::ArrayRef<std::string> extraLibraries = {});

  cache::Store &getStore() const { return store_; }

private:
  struct Entry {
    std::mutex mutex;
    std::shared_ptr<const Fingerprint> fingerprint;
    // The fingerprint is valid while the statuses of its loaded and searched paths give this.
    std::optional<Digest> statuses;
  };

  std::shared_ptr<Entry> findEntry(const ToolLocation &tool,
                                   llvm::ArrayRef<std::string> extraLibraries);

  cache::Store &store_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
};

} // namespace postlink::server
