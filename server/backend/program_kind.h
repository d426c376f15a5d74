// How the kernel starts a program.
#pragma once

#include <cstdint>
#include <string>

namespace postlink::server {

enum class ProgramKind : uint8_t {
  Dynamic,
  // It has no dynamic loader, so nothing can be preloaded into it.
  Static,
  // A script, or a file that cannot be read.
  Other,
};

ProgramKind identifyProgram(const std::string &path);

} // namespace postlink::server
