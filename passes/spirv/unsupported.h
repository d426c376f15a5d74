// How any part of the writer declines a module. Only writer.cpp catches the exception.
#pragma once

#include <llvm/ADT/Twine.h>

#include <stdexcept>

namespace postlink::passes::spirv {

class UnsupportedConstruct : public std::runtime_error {
public:
  using runtime_error::runtime_error;
};

// `construct` is a noun phrase, such as "instruction 'invoke'".
[[noreturn]] inline void decline(const llvm::Twine &construct) {
  throw UnsupportedConstruct(construct.str());
}

} // namespace postlink::passes::spirv
