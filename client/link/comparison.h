// Compares images while ignoring what may differ in a right result: the numbering of local names
// and the order of symbols.
#pragma once

#include "client/link/verification_report.h"

namespace postlink::client {

// `properties` is the text of a .prop file.
std::string normalizeProperties(llvm::StringRef properties);

bool isSpirv(llvm::StringRef code);

// The image's code without the compression that the link may have applied.
std::string getUncompressedCode(const v1::Image &image);

struct ModulePair {
  // For messages, such as "image 3".
  std::string name;
  std::string actual;
  std::string expected;
};

// Fails if the bitcode of a pair differs.
llvm::Error compareBitcode(llvm::ArrayRef<ModulePair> pairs, v1::DeviceLink::Comparison comparison,
                           VerificationReport &report, Session &session);

// The same for SPIR-V, without its debug info. `toolDirectory` is searched first for llvm-spirv.
llvm::Error compareSpirv(llvm::ArrayRef<ModulePair> pairs, llvm::StringRef toolDirectory,
                         VerificationReport &report, Session &session);

// Calls `check` for each index below `count`, in parallel. Returns the first error by index.
llvm::Error checkInParallel(size_t count, const Settings &settings,
                            llvm::function_ref<llvm::Error(size_t)> check);

} // namespace postlink::client
