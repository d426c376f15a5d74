// One job for the daemon, with the bytes and the names of its inputs.
#pragma once

#include "client/formats/input_file.h"
#include "client/rpc/session.h"

#include <llvm/Support/MemoryBuffer.h>

namespace postlink::client {

class Request {
public:
  // Gets each image whole, with its code, in no particular order.
  using ImageHandler = llvm::function_ref<llvm::Error(v1::Image)>;

  v1::Job &job() { return job_; }
  const v1::Job &job() const { return job_; }

  // `bytes` must outlive the request. `name` is for messages. Returns the input's number.
  uint32_t addInput(std::string name, llvm::StringRef bytes);
  uint32_t addInput(std::string name, std::unique_ptr<llvm::MemoryBuffer> file);
  // Offers the two bfloat16 libraries of this folder. Must come after the linked inputs.
  // Returns whether it has either.
  bool addBfloat16Libraries(llvm::StringRef folder);

  void afterUploads(std::function<void()> action) { afterUploads_ = std::move(action); }

  // A failure of the job is a FailureError. Messages have the inputs' names in them.
  llvm::Expected<v1::Outcome> run(Session &session, ImageHandler handle) const;
  // The same, for a caller who wants all the images at once, in order.
  llvm::Expected<std::vector<v1::Image>> collect(Session &session,
                                                 v1::Outcome *outcome = nullptr) const;

  llvm::StringRef bytesOf(uint32_t input) const { return contents_[input]; }

private:
  std::string withNames(llvm::StringRef message) const;

  v1::Job job_;
  std::vector<std::string> names_;
  std::vector<llvm::StringRef> contents_;
  std::vector<std::shared_ptr<llvm::MemoryBuffer>> files_;
  std::function<void()> afterUploads_;
};

} // namespace postlink::client
