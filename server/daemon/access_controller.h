// Decides who may call, as what, and how often. Thread-safe.
//
// Each line of the access file gives a role to a token or to the common name of a certificate:
//
//   read-write token  0f3a...
//   read-only  name   laptop
//   proxy      name   haproxy       may state its client's name in the header x-client-name
#pragma once

#include "server/job/caller.h"

#include <grpcpp/server_context.h>
#include <llvm/Support/Error.h>

#include <map>
#include <mutex>

namespace postlink::server {

// Empty if the call has none of that name.
llvm::StringRef getHeader(const grpc::ServerContext &context, const char *name);

struct Principal {
  Role role = Role::ReadOnly;
  // For the log. Never a token.
  std::string name;
};

class AccessController {
public:
  struct Limits {
    unsigned concurrentJobs = 0;
    // For each principal.
    unsigned jobsPerSecond = 0;
  };

  // Counts as a running job for as long as it lives.
  using Ticket = std::unique_ptr<AccessController, void (*)(AccessController *)>;

  explicit AccessController(Limits limits) : limits_(limits) {}
  // Without an access file, whoever reaches the TCP port may read and write.
  llvm::Error readAccessFile(const std::string &path);

  // Both fail with a CallError.
  llvm::Expected<Principal> identify(const grpc::ServerContext &context) const;
  llvm::Expected<Ticket> admit(const Principal &principal);

private:
  struct Allowance {
    double jobs = 0;
    std::chrono::steady_clock::time_point at;
  };

  Limits limits_;
  bool isOpen_ = true;
  // By digest, so that the time of a look-up says nothing about the tokens.
  std::map<Digest, Principal> byToken_;
  std::map<std::string, Principal, std::less<>> byName_;

  std::mutex mutex_;
  unsigned running_ = 0;
  std::map<std::string, Allowance> allowances_;
};

} // namespace postlink::server
