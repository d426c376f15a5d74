// Finds the toolchain's own programs, and hands over to them.
#pragma once

#include "proto/config/settings.h"

#include <llvm/ADT/ArrayRef.h>

namespace postlink::client {

// The toolchain's program of this name, and never a shim: in `firstFolder`, else under the
// `toolchain` setting, else beside the program that started us, else in a DPC++ on PATH, else
// anywhere on PATH.
llvm::Expected<std::string> findTool(llvm::StringRef name, const Settings &settings,
                                     llvm::StringRef firstFolder = {});

// Whether DPC++'s internal tools are there. It is bin/compiler or bin.
bool isToolDirectory(llvm::StringRef directory);

// Whether the parent process is a Clang that is not DPC++, with tools of the same names.
bool isCalledByOtherClang();

// The real path of a program, which may be on PATH. Nothing unless it is an ELF file.
std::optional<std::string> resolveNativeProgram(llvm::StringRef program);

// Whether the path leads to postlink itself.
bool isShim(llvm::StringRef path);

// Replaces this process. Returns only on failure, with the code to exit with.
int replaceProcess(llvm::ArrayRef<std::string> command);
// The same, for the toolchain's own tool that a shim was called as.
int replaceWithTool(llvm::ArrayRef<std::string> arguments, const Settings &settings);

} // namespace postlink::client
