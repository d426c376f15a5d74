#include "server/daemon/access_controller.h"

#include "proto/support/files.h"
#include "proto/support/text.h"

#include <grpc/grpc_security_constants.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

using namespace llvm;

namespace postlink::server {
namespace {

std::string getCertificateName(const grpc::ServerContext &context) {
  std::shared_ptr<const grpc::AuthContext> identity = context.auth_context();
  if (identity == nullptr)
    return {};
  std::vector<grpc::string_ref> names = identity->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
  return names.empty() ? "" : std::string(names.front().data(), names.front().size());
}

} // namespace

StringRef getHeader(const grpc::ServerContext &context, const char *name) {
  auto found = context.client_metadata().find(name);
  return found == context.client_metadata().end()
             ? ""
             : StringRef(found->second.data(), found->second.size());
}

Error AccessController::readAccessFile(const std::string &path) {
  Expected<std::string> content = readFile(path);
  if (!content)
    return content.takeError();
  isOpen_ = false;
  size_t number = 0;
  for (StringRef line : split(withoutByteOrderMark(*content), '\n')) {
    ++number;
    auto [word, rest] = getToken(line);
    if (word.empty() || word.starts_with("#"))
      continue;
    auto [kind, untrimmed] = getToken(rest);
    StringRef value = untrimmed.trim();
    auto role = StringSwitch<std::optional<Role>>(word)
                    .Case("read-only", Role::ReadOnly)
                    .Case("read-write", Role::ReadWrite)
                    .Case("proxy", Role::Proxy)
                    .Default(std::nullopt);
    // The line is not quoted, since it may hold a token.
    if (!role || value.empty() || (kind != "name" && (kind != "token" || role == Role::Proxy)))
      return createStringError(
          path + ":" + Twine(number) +
          ": expected read-only, read-write or proxy, then token or name, then its value");
    if (kind == "name")
      byName_[value.str()] = {*role, value.str()};
    else
      byToken_[Digest::of(value)] = {*role, "the token of line " + std::to_string(number)};
  }
  return Error::success();
}

Expected<Principal> AccessController::identify(const grpc::ServerContext &context) const {
  if (context.peer().starts_with("unix:"))
    return Principal{Role::Owner, "the owner"};
  if (isOpen_)
    return Principal{Role::ReadWrite, "anyone"};

  if (StringRef token = getHeader(context, "authorization"); token.consume_front("Bearer ")) {
    if (auto known = byToken_.find(Digest::of(token)); known != byToken_.end())
      return known->second;
    return make_error<CallError>(grpc::UNAUTHENTICATED, "the token is not known");
  }
  auto known = byName_.find(getCertificateName(context));
  if (known != byName_.end() && known->second.role == Role::Proxy)
    known = byName_.find(std::string_view(getHeader(context, "x-client-name")));
  if (known == byName_.end() || known->second.role == Role::Proxy)
    return make_error<CallError>(grpc::UNAUTHENTICATED,
                                 "a token or a known client certificate is needed");
  return known->second;
}

Expected<AccessController::Ticket> AccessController::admit(const Principal &principal) {
  if (principal.role == Role::Owner)
    return Ticket(this, [](AccessController *) {});

  std::scoped_lock lock(mutex_);
  if (running_ >= limits_.concurrentJobs)
    return make_error<CallError>(grpc::RESOURCE_EXHAUSTED,
                                 "the queue is full, with " + Twine(running_) + " jobs");
  // An allowance refills at the rate, up to a second's worth.
  auto now = std::chrono::steady_clock::now();
  double rate = limits_.jobsPerSecond;
  Allowance &allowance =
      allowances_.try_emplace(principal.name, Allowance{rate, now}).first->second;
  allowance = {
      std::min(rate,
               allowance.jobs + (rate * std::chrono::duration<double>(now - allowance.at).count())),
      now};
  if (allowance.jobs < 1)
    return make_error<CallError>(grpc::RESOURCE_EXHAUSTED, "over the limit of " +
                                                               Twine(limits_.jobsPerSecond) +
                                                               " jobs a second");
  --allowance.jobs;
  ++running_;
  return Ticket(this, [](AccessController *accessController) {
    std::scoped_lock leaving(accessController->mutex_);
    --accessController->running_;
  });
}

} // namespace postlink::server
