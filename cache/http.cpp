#include "cache/http.h"

#include "proto/support/limits.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Process.h>

#include <chrono>
#include <curl/curl.h>
#include <random>
#include <thread>

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::cache {

namespace {

// S3 checks a signature over the encoded path, and libcurl signs the path as it is given.
std::string encodedPath(StringRef path) {
  std::string encoded;
  for (char letter : path)
    encoded += isAlnum(letter) || StringRef("-._~/%").contains(letter)
                   ? std::string(1, letter)
                   : "%" + toHex(StringRef(&letter, 1));
  return encoded;
}

} // namespace

struct HttpObjects::Transfer {
  std::optional<StringRef> upload;
  std::string received;
  // How long it may go without moving a byte.
  std::chrono::milliseconds patience{};
  std::chrono::steady_clock::time_point lastMoved = std::chrono::steady_clock::now();
  curl_off_t moved = 0;

  static size_t receive(char *data, size_t /*one*/, size_t size, void *self) {
    std::string &received = static_cast<Transfer *>(self)->received;
    return received.append(data, size).size() <= maxInputBytes ? size : 0;
  }

  // CURLOPT_LOW_SPEED_TIME averages over seconds, which is too slow for a link to wait.
  static int watch(void *self, curl_off_t /*total*/, curl_off_t down, curl_off_t /*total*/,
                   curl_off_t up) {
    auto &transfer = *static_cast<Transfer *>(self);
    auto now = std::chrono::steady_clock::now();
    constexpr curl_off_t leastProgress = 4096;
    if (down + up >= transfer.moved + leastProgress) {
      transfer.moved = down + up;
      transfer.lastMoved = now;
    }
    return static_cast<int>(now - transfer.lastMoved > transfer.patience);
  }
};

Expected<std::unique_ptr<HttpObjects>> HttpObjects::open(StringRef url) {
  auto variable = [](StringRef name) { return sys::Process::GetEnv(name).value_or(""); };
  std::unique_ptr<HttpObjects> objects(new HttpObjects);
  std::string region = variable("AWS_REGION").empty() ? "us-east-1" : variable("AWS_REGION");
  url = url.rtrim('/');
  if (url.consume_front("s3://")) {
    std::string endpoint = variable("AWS_ENDPOINT_URL");
    objects->base_ = (endpoint.empty() ? "https://s3." + region + ".amazonaws.com"
                                       : StringRef(endpoint).rtrim('/').str()) +
                     "/" + encodedPath(url) + "/";
    objects->signing_ = "aws:amz:" + region + ":s3";
    objects->accessKey_ = variable("AWS_ACCESS_KEY_ID");
    objects->secretKey_ = variable("AWS_SECRET_ACCESS_KEY");
    objects->sessionToken_ = variable("AWS_SESSION_TOKEN");
  } else if (url.starts_with("http://") || url.starts_with("https://")) {
    objects->base_ = url.str() + "/";
  } else {
    return createStringError("the store's URL must start with s3://, http:// or https://");
  }
  if (CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT); code != CURLE_OK)
    return createStringError(curl_easy_strerror(code));
  return objects;
}

HttpObjects::~HttpObjects() {
  for (void *handle : idleHandles_)
    curl_easy_cleanup(handle);
}

Expected<long> HttpObjects::perform(const std::string &name, Transfer &transfer) {
  std::unique_lock lock(mutex_);
  CURL *curl = idleHandles_.empty() ? curl_easy_init() : idleHandles_.back();
  if (!idleHandles_.empty())
    idleHandles_.pop_back();
  lock.unlock();
  if (curl == nullptr)
    return createStringError("out of memory");

  // No header may be suppressed, as with "Expect:": older libcurls sign it, yet do not send it.
  curl_slist *headers = nullptr;
  auto release = make_scope_exit([&] {
    curl_easy_reset(curl);
    curl_slist_free_all(headers);
    lock.lock();
    idleHandles_.push_back(curl);
  });

  curl_easy_setopt(curl, CURLOPT_URL, (base_ + name).c_str());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  // Or a transfer that we abort would still wait for its name server.
  curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Transfer::receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, Transfer::watch);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  if (transfer.upload) {
    // As a body that libcurl can send again, should a kept connection prove to be closed.
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, "PUT");
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(transfer.upload->size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, transfer.upload->begin());
    headers = curl_slist_append(headers, "Content-Type: application/octet-stream");
  }
  if (!accessKey_.empty()) {
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, signing_.c_str());
    curl_easy_setopt(curl, CURLOPT_USERNAME, accessKey_.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, secretKey_.c_str());
    // S3 requires this header. Every entry carries a check of its own.
    headers = curl_slist_append(headers, "x-amz-content-sha256: UNSIGNED-PAYLOAD");
    if (!sessionToken_.empty())
      headers = curl_slist_append(headers, ("x-amz-security-token: " + sessionToken_).c_str());
  }
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);

  if (CURLcode code = curl_easy_perform(curl); code != CURLE_OK)
    return createStringError(code == CURLE_ABORTED_BY_CALLBACK ? "it is too slow"
                                                               : curl_easy_strerror(code));
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return status;
}

// S3 asks its callers to try again after a 500 or a 503, with growing and uneven pauses. A link
// waits for a download, so that gets one more try. An upload gets four, after any trouble.
Expected<long> HttpObjects::performWithRetry(const std::string &name, Transfer &transfer) {
  auto longestPause = transfer.upload ? 800ms : 100ms;
  for (auto pause = 100ms;; pause *= 2) {
    Expected<long> status = perform(name, transfer);
    if (pause > longestPause || (status ? *status / 100 != 5 : !transfer.upload))
      return status;
    consumeError(status.takeError());
    std::this_thread::sleep_for(pause * (50 + (std::random_device()() % 50)) / 100);
    transfer = {.upload = transfer.upload, .patience = transfer.patience};
  }
}

Expected<std::optional<std::string>> HttpObjects::get(const std::string &name) {
  Transfer transfer{.patience = 900ms};
  Expected<long> status = performWithRetry(name, transfer);
  if (!status)
    return status.takeError();
  if (*status == 200)
    return std::move(transfer.received);
  // S3 answers so for a missing object when the caller may not list the bucket.
  if (*status == 404 ||
      (*status == 403 && StringRef(transfer.received).contains("<Code>AccessDenied<")))
    return std::nullopt;
  return createStringError("GET gave HTTP status " + Twine(*status));
}

Error HttpObjects::put(const std::string &name, StringRef content) {
  Transfer transfer{.upload = content, .patience = 10s};
  Expected<long> status = performWithRetry(name, transfer);
  if (!status || *status / 100 == 2)
    return status.takeError();
  return createStringError("PUT gave HTTP status " + Twine(*status));
}

} // namespace postlink::cache
