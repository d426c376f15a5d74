#include "proto/tool_descriptor.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink {
namespace {

constexpr uint64_t mebibyte = uint64_t{1} << 20;

bool changesTranslatorOutputs(StringRef flagName) {
  return !flagName.starts_with("spirv-") && flagName != "o";
}

bool changesCompilerOutputs(StringRef flagName) {
  return is_contained({"out_dir", "gen_file", "cpp_file", "cache_dir", "options_name", "help"},
                      flagName);
}

// The CPU compiler runs an assembler on inline assembly, where `.incbin` would copy a file of the
// node into the result. It also accepts bitcode and ELF, which can contain the same directive.
bool isSpirvWithoutAssembly(StringRef code) {
  constexpr size_t wordBytes = 4;
  constexpr size_t headerBytes = 5 * wordBytes;
  constexpr uint16_t opAsmIntel = 5610;
  if (!code.starts_with("\x03\x02\x23\x07") || code.size() % wordBytes != 0)
    return false;
  // An instruction's first word holds its opcode, then its length in words.
  for (StringRef rest = code.substr(headerBytes); !rest.empty();) {
    size_t bytes = support::endian::read16le(rest.begin() + 2) * wordBytes;
    if (support::endian::read16le(rest.begin()) == opAsmIntel || bytes == 0 || bytes > rest.size())
      return false;
    rest = rest.drop_front(bytes);
  }
  return true;
}

} // namespace

// client/CMakeLists.txt creates a shim for each `.name` here. The costs are those of DPC++ 2025.3.
ArrayRef<ToolDescriptor> getToolDescriptors() {
  using enum FlagValue;
  static const std::vector<ToolDescriptor> descriptors{
      {.name = "llvm-spirv",
       .protocolValue = v1::TOOL_LLVM_SPIRV,
       .stage = v1::Step::STAGE_TRANSLATE,
       .installDirectory = "bin/compiler",
       .inputExtension = ".bc",
       .outputExtension = ".spv",
       .flags = {{"", InputFile},
                 {"o", OutputFile},
                 {"o=", OutputFile},
                 {"spirv-max-version=", Word},
                 {"spirv-debug-info-version=", Word},
                 {"spirv-allow-unknown-intrinsics=", Word},
                 {"spirv-ext=", Word},
                 {"spirv-fp-contract=", Word},
                 {"spirv-allow-extra-diexpressions"},
                 {"spirv-preserve-auxdata"}},
       .changesOutputFiles = changesTranslatorOutputs,
       // DPC++ 2025.3.2
       .reproducedPrograms = {"c19e87054927da26d63960d25946051252d35ab28630c2c43a1d9c706c48d495"},
       .residency = Residency::BeforeMain,
       .usesFastAllocator = true,
       .cost = {5'000, 0.33, 48 * mebibyte, 48}},

      {.name = "opencl-aot",
       .protocolValue = v1::TOOL_OPENCL_AOT,
       .installDirectory = "bin",
       .inputExtension = ".spv",
       .outputExtension = ".out",
       .flags = {{"", InputFile},
                 {"o", OutputFile},
                 {"o=", OutputFile},
                 {"ir=", OutputFile},
                 {"device=", Word},
                 {"march=", Word},
                 {"bo=", CompilerOptions}},
       .changesOutputFiles = changesCompilerOutputs,
       .isSafeInput = isSpirvWithoutAssembly,
       .safeInputDescription = "SPIR-V with no inline assembly",
       .loadsOpenClDrivers = true,
       .targetCpuFlag = "march",
       .residency = Residency::AfterOpenClBuild,
       .cost = {100'000, 8, 256 * mebibyte, 256}},

      {.name = "ocloc",
       .protocolValue = v1::TOOL_OCLOC,
       .inputExtension = ".spv",
       .outputExtension = ".out",
       .flags = {{"file", InputFile},
                 {"output", OutputFile},
                 {"o", OutputFile},
                 {"output_no_suffix"},
                 {"spirv_input"},
                 {"q"},
                 {"exclude_ir"},
                 {"device", Word},
                 {"revision_id", Word},
                 {"options", CompilerOptions},
                 {"device_options", Word, CompilerOptions}},
       // Otherwise it derives the output's name, or reads OpenCL C, whose #include opens any file.
       .requiredArguments = {"-output_no_suffix", "-spirv_input"},
       .changesOutputFiles = changesCompilerOutputs,
       .siblingInputSuffixes = {"_options.txt", "_internal_options.txt", "_ocloc_options.txt"},
       .runtimeLibraries = {"libigc.so.1", "libigc.so.2", "libigdfcl.so.1", "libigdfcl.so.2"},
       .deviceListSyntax = {{"-device", "-options", "-device_options", "ids"}},
       .residency = Residency::AfterTrivialRun,
       .runsBeforeResidency = 4,
       .cost = {100'000, 8, 256 * mebibyte, 256}},
  };
  return descriptors;
}

const ToolDescriptor *findToolDescriptor(StringRef programPath) {
  for (const ToolDescriptor &tool : getToolDescriptors())
    if (tool.name == sys::path::filename(programPath))
      return &tool;
  return nullptr;
}

const ToolDescriptor *findToolDescriptor(const v1::Backend &backend) {
  for (const ToolDescriptor &tool : getToolDescriptors())
    if (backend.has_name() ? tool.name == backend.name() : tool.protocolValue == backend.tool())
      return &tool;
  return nullptr;
}

} // namespace postlink
