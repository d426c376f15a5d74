// Objects on an S3 or plain HTTP server, through libcurl. Thread-safe.
#pragma once

#include <llvm/Support/Error.h>

#include <mutex>
#include <optional>
#include <vector>

namespace postlink::cache {

class HttpObjects {
public:
  // `url` is s3://BUCKET/PREFIX or http[s]://HOST/PREFIX. Requests to the first kind are signed if
  // AWS_ACCESS_KEY_ID is set. No message holds the URL, since that may hold a password.
  static llvm::Expected<std::unique_ptr<HttpObjects>> open(llvm::StringRef url);
  HttpObjects(const HttpObjects &) = delete;
  HttpObjects &operator=(const HttpObjects &) = delete;
  ~HttpObjects();

  // Nothing if there is no such object.
  llvm::Expected<std::optional<std::string>> get(const std::string &name);
  llvm::Error put(const std::string &name, llvm::StringRef content);

private:
  struct Transfer;

  HttpObjects() = default;
  llvm::Expected<long> perform(const std::string &name, Transfer &transfer);
  llvm::Expected<long> performWithRetry(const std::string &name, Transfer &transfer);

  std::string base_;
  std::string signing_;
  std::string accessKey_;
  std::string secretKey_;
  std::string sessionToken_;
  std::mutex mutex_;
  // Each keeps its connection open.
  std::vector<void *> idleHandles_;
};

} // namespace postlink::cache
