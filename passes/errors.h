// Errors that callers must tell apart from a plain mistake in the input.
#pragma once

#include <llvm/Support/Error.h>

#include <cstdint>
#include <string>

namespace postlink::passes {

enum class Refusal : uint8_t {
  UntestedProducer,
  OpenMp,
  Linkage,           // a comdat, symbol or metadata kind that the link does not merge
  KernelUsedAsValue, // DPC++ aborts on this input
};

// The pipeline does not process this input, though it may be valid.
class RefusalError : public llvm::ErrorInfo<RefusalError> {
public:
  static inline char ID = 0; // NOLINT(readability-identifier-naming): LLVM looks it up by name

  RefusalError(Refusal reason, std::string text) : reason_(reason), text_(std::move(text)) {}

  Refusal reason() const { return reason_; }
  void log(llvm::raw_ostream &out) const override { out << text_; }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

private:
  Refusal reason_;
  std::string text_;
};

// The link takes a function from an input of which it has only an outline.
class OutlineError : public llvm::ErrorInfo<OutlineError> {
public:
  static inline char ID = 0; // NOLINT(readability-identifier-naming): LLVM looks it up by name

  void log(llvm::raw_ostream &out) const override { out << "an input is needed in full"; }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }
};

} // namespace postlink::passes
