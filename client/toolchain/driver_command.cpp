#include "client/toolchain/driver_command.h"

#include "client/toolchain/real_tools.h"
#include "proto/support/environment.h"
#include "proto/support/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/StringSaver.h>

using namespace llvm;

namespace postlink::client {
namespace {

// These lists are separated by spaces. A final '*' matches any suffix.
constexpr StringLiteral driverNames =
    "icpx icx icx-cc dpcpp clang clang++ clang-1* clang-2* clang-3*";
constexpr StringLiteral flagsWithSeparateValue =
    "-o -B -D -I -L -T -U -e -l -u -x -z -MF -MQ -MT -include -isystem -mllvm -target --config "
    "--for-linker --sysroot -Xs -Xarch* -Xassembler -Xclang -Xdevice* -Xlinker -Xoffload* "
    "-Xopenmp* -Xpreprocessor -Xspirv* -Xsycl*";
constexpr StringLiteral dryRunFlags =
    "-### -# -dryrun -fdriver-only -ccc-print* -print-* --print-* -dumpmachine -dumpversion "
    "--version -help --help";
constexpr StringLiteral compileOnlyFlags = "-c -E -S -M -MM -fsyntax-only";
// With these, a compile may link its own device code.
constexpr StringLiteral earlyLinkFlags =
    "-fsycl-link* -fno-sycl-rdc -fno-gpu-rdc -ftarget-device-link";
// Families of flags that only change the jobs' arguments,
constexpr StringLiteral jobFlags =
    "-B* -D* -I* -L* -O* -R* -T* -U* -W* -X* -f* -g* -i* -l* -m* -no* -o* -q* -u* -x* -z* -MD -MF* "
    "-MMD -MP -MQ* -MT* -Qoption* -Qunused-arguments -ansi -ax* -debug* -diag-* -e -pedantic* -pg "
    "-pie -pipe -pthread -r -rdynamic -rtlib=* -s -shared* -static* -std* -target -tbb -traceback "
    "-vec* -w --config* --coverage --cuda-* --for-linker* --gcc-* --intel --ld-path=* --no-* "
    "--offload-* --rocm-* --rtlib=* --std* --sysroot* --target=* --unwindlib=*";
// except for these.
constexpr StringLiteral driverActionFlags =
    "-fcrash-diagnostics* -fdriver-only -fproc-stat-report* -fsycl-dump-device-code* -fsycl-help* "
    "-gen-*";
constexpr StringLiteral driverActionVariables = "CC_LOG_* CC_PRINT_* CCC_* FORCE_CLANG_*";

bool matchesAny(StringRef text, StringRef patterns) {
  return any_of(split(patterns, ' '), [&](StringRef pattern) {
    return pattern.consume_back("*") ? text.starts_with(pattern) : text == pattern;
  });
}

// Without operands and values, such as the -E of `-Xlinker -E`.
std::vector<StringRef> getFlags(const Command &command) {
  std::vector<StringRef> flags;
  for (size_t index = 1; index < command.size(); ++index)
    if (command[index].starts_with("-") &&
        matchesAny(flags.emplace_back(command[index]), flagsWithSeparateValue))
      ++index;
  return flags;
}

bool hasAnyFlag(ArrayRef<StringRef> flags, StringRef patterns) {
  return any_of(flags, [&](StringRef flag) { return matchesAny(flag, patterns); });
}

} // namespace

std::optional<std::string> findDriverToolDirectory(StringRef program) {
  std::optional<std::string> path = resolveNativeProgram(program);
  if (!path || !matchesAny(sys::path::filename(*path), driverNames))
    return std::nullopt;
  StringRef directory = sys::path::parent_path(*path);
  for (const std::string &candidate : {pathIn(directory, "compiler"), directory.str()})
    if (isToolDirectory(candidate))
      return candidate;
  return std::nullopt;
}

bool stopsBeforeLinking(const Command &command) {
  // The -c of a shell is another flag.
  if (matchesAny(sys::path::filename(command.front()), "sh bash dash ksh zsh"))
    return false;
  std::vector<StringRef> flags = getFlags(command);
  return hasAnyFlag(flags, dryRunFlags) ||
         (hasAnyFlag(flags, compileOnlyFlags) && !hasAnyFlag(flags, earlyLinkFlags));
}

std::optional<Command> addImplicitArguments(Command command,
                                            ArrayRef<std::string> configurationFiles) {
  BumpPtrAllocator allocator;
  StringSaver saver(allocator);
  for (const std::string &path : configurationFiles) {
    SmallVector<const char *, 16> arguments;
    if (errorToBool(cl::ExpansionContext(allocator, cl::tokenizeConfigFile)
                        .readConfigFile(path, arguments)))
      return std::nullopt;
    append_range(command, arguments);
  }
  for (StringRef name : {"__INTEL_PRE_CFLAGS", "__INTEL_POST_CFLAGS"}) {
    SmallVector<const char *, 16> arguments;
    cl::TokenizeGNUCommandLine(sys::Process::GetEnv(name).value_or(""), saver, arguments);
    append_range(command, arguments);
  }
  return expandResponseFiles(command);
}

bool isDescribedByPlan(const Command &command) {
  return all_of(getFlags(command),
                [](StringRef flag) {
                  return matchesAny(flag, jobFlags) && !matchesAny(flag, driverActionFlags);
                }) &&
         none_of(ownEnvironment(),
                 [](StringRef entry) { return matchesAny(entry, driverActionVariables); });
}

} // namespace postlink::client
