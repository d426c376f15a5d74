// A seccomp filter for x86-64. System calls without a rule are allowed.
#pragma once

#include <cstdint>
#include <linux/filter.h>
#include <optional>
#include <vector>

namespace postlink::server {

class SyscallFilter {
public:
  // Tests the low 32 bits of an argument: (argument & mask) == value, or the opposite.
  struct Condition {
    unsigned argumentIndex = 0;
    uint32_t mask = 0;
    uint32_t value = 0;
    bool isNegated = false;
  };

  // Actions are SECCOMP_RET_ values. 32-bit system calls have other numbers, so all of them get
  // `foreignAbiAction`.
  explicit SyscallFilter(uint32_t foreignAbiAction);

  void addRule(uint32_t syscallNumber, uint32_t action, std::optional<Condition> condition = {});

  // Installs the filter in the calling thread, and returns what seccomp(2) does. Makes only system
  // calls, so it is safe after vfork.
  long install(unsigned flags) const;

private:
  std::vector<sock_filter> program_;
};

} // namespace postlink::server
