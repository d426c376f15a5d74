#include "server/process/syscall_filter.h"

#include <cstddef>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace postlink::server {
namespace {

sock_filter loadWord(uint32_t offset) { return {BPF_LD | BPF_W | BPF_ABS, 0, 0, offset}; }
sock_filter returnAction(uint32_t action) { return {BPF_RET | BPF_K, 0, 0, action}; }

// The offsets count the instructions to skip.
sock_filter compareWith(uint32_t value, uint8_t equalOffset, uint8_t unequalOffset) {
  return {BPF_JMP | BPF_JEQ | BPF_K, equalOffset, unequalOffset, value};
}

} // namespace

SyscallFilter::SyscallFilter(uint32_t foreignAbiAction)
    : program_{loadWord(offsetof(seccomp_data, arch)),
               compareWith(AUDIT_ARCH_X86_64, 0, 2),
               loadWord(offsetof(seccomp_data, nr)),
               {BPF_JMP | BPF_JGE | BPF_K, 0, 1, __X32_SYSCALL_BIT},
               returnAction(foreignAbiAction),
               returnAction(SECCOMP_RET_ALLOW)} {}

void SyscallFilter::addRule(uint32_t syscallNumber, uint32_t action,
                            std::optional<Condition> condition) {
  std::vector<sock_filter> rule{loadWord(offsetof(seccomp_data, nr)),
                                compareWith(syscallNumber, 0, condition ? 4 : 1)};
  if (condition) {
    rule.push_back(
        loadWord(offsetof(seccomp_data, args) + (condition->argumentIndex * sizeof(uint64_t))));
    rule.push_back({BPF_ALU | BPF_AND | BPF_K, 0, 0, condition->mask});
    rule.push_back(condition->isNegated ? compareWith(condition->value, 1, 0)
                                        : compareWith(condition->value, 0, 1));
  }
  rule.push_back(returnAction(action));
  program_.insert(program_.end() - 1, rule.begin(), rule.end());
}

long SyscallFilter::install(unsigned flags) const {
  sock_fprog program{static_cast<unsigned short>(program_.size()),
                     const_cast<sock_filter *>(program_.data())};
  // Without SPEC_ALLOW, kernels before 5.16 turn on mitigations that slow a compiler down.
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
             ? -1
             : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                       &program);
}

} // namespace postlink::server
