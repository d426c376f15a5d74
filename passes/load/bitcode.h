// Reading and writing modules.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

#include <memory>
#include <string>

namespace postlink::passes {

// Stands for the input's path in messages. Results are cached by content, so they cannot hold
// the path; the client puts it in.
constexpr llvm::StringLiteral inputPlaceholder = "<input>";

// Reads bitcode without its function bodies, or text in full. `bytes` must outlive the module and
// be followed by a NUL, as a std::string is.
llvm::Expected<std::unique_ptr<llvm::Module>> readLazily(llvm::StringRef bytes,
                                                         llvm::LLVMContext &context);
llvm::Expected<std::unique_ptr<llvm::Module>> readFully(llvm::StringRef bytes,
                                                        llvm::LLVMContext &context);
llvm::Error readBody(llvm::Function &function);

// Broken debug info passes, as it does in LLVM's own tools.
llvm::Error verify(const llvm::Module &module);
llvm::Error verify(const llvm::Function &function);

// Refuses bitcode from a release that postlink was not tested with. Another release's tools may not
// read what we write, and its bitcode may hold records that LLVM 21 drops without a word.
llvm::Error checkProducer(llvm::StringRef bytes);

std::string writeBitcode(const llvm::Module &module);
std::string writeText(const llvm::Module &module);

} // namespace postlink::passes
