// POSTLINK_VERIFY: repeats each step with the toolchain's own tool, outside the daemon and the
// cache, and compares the results. A difference is printed and fails the link without a fallback.
#pragma once

#include "client/link/verification_report.h"
#include "client/rpc/request.h"
#include "client/toolchain/post_link_flags.h"

namespace postlink::client {

// Compares the request's images with those of llvm-link and sycl-post-link.
llvm::Error verifyPostLink(const Request &request, const PostLinkFlags &flags, Session &session);

// Checks that `results`, in order, are what the request's back ends produce when run directly.
llvm::Error verifyBackends(const Request &request, llvm::ArrayRef<v1::Image> results,
                           Session &session);

// The same command linked by the driver alone, as the reference for the launcher's output.
class StockLink {
public:
  enum class Scope : uint8_t { KernelNames, Images };

  // Runs the link, with its output in a report directory.
  static llvm::Expected<StockLink> run(Command command, const Settings &settings);

  llvm::Error verifyOutput(const std::string &path, Scope scope, llvm::StringRef toolDirectory,
                           Session &session);

private:
  std::unique_ptr<VerificationReport> report_;
  std::string output_;
  // Empty if the link succeeded.
  std::string failure_;
};

} // namespace postlink::client
