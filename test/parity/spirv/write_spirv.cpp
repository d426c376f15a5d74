// Runs the SPIR-V writer alone.
//
//   write_spirv TRANSLATOR_FLAG... FILE...   writes FILE.spv, or prints why FILE is declined
//   write_spirv --list                       prints the writer's tables as "table name" lines
//
// For each file it prints "written MICROSECONDS" or "declined CONSTRUCT".
#include "passes/spirv/allowlist.h"
#include "passes/spirv/builtins.h"
#include "passes/spirv/writer.h"
#include "server/worker/translator_options.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Support/MemoryBuffer.h>

#include <chrono>
#include <fstream>

using namespace llvm;
using namespace postlink::passes::spirv;

namespace {

void printTables() {
  auto printRows = [](StringRef table, auto rows) {
    for (const auto &row : rows)
      outs() << table << ' ' << row.name << '\n';
  };
  auto printNames = [](StringRef table, NameList names) {
    for (StringRef name : names)
      outs() << table << ' ' << name << '\n';
  };
  printRows("instruction", instructionBuiltins);
  printRows("opencl", openClBuiltins);
  printRows("intrinsic", intrinsicBuiltins);
  printRows("variable", builtinVariables);
  printNames("enum_attribute", acceptedEnumAttributes);
  printNames("string_attribute", ignoredStringAttributes);
  printNames("named_metadata", ignoredNamedMetadata);
  printNames("module_flag", ignoredModuleFlags);
  printNames("symbol_metadata", ignoredSymbolMetadata);
  printNames("instruction_metadata", ignoredInstructionMetadata);
  printNames("loop_property", ignoredLoopProperties);
}

void writeFile(const std::string &path, const TranslatorOptions &options) {
  ExitOnError check(path + ": ");
  LLVMContext context;
  std::unique_ptr<MemoryBuffer> buffer = check(errorOrToExpected(MemoryBuffer::getFile(path)));
  std::unique_ptr<Module> module = check(parseBitcodeFile(*buffer, context));

  auto start = std::chrono::steady_clock::now();
  std::variant<std::string, Declined> result = writeSpirv(*module, options);
  auto elapsed = std::chrono::steady_clock::now() - start;
  if (const auto *declined = std::get_if<Declined>(&result)) {
    outs() << "declined " << declined->construct << '\n';
    return;
  }
  std::ofstream(path + ".spv", std::ios::binary) << std::get<std::string>(result);
  outs() << "written " << elapsed / std::chrono::microseconds(1) << '\n';
}

} // namespace

int main(int argc, char **argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  if (is_contained(arguments, "--list")) {
    printTables();
    return 0;
  }
  auto paths = find_if(arguments, [](StringRef argument) { return !argument.starts_with("-"); });
  TranslatorOptions options = postlink::server::parseTranslatorFlags({arguments.begin(), paths});
  for (const std::string &path : make_range(paths, arguments.end()))
    writeFile(path, options);
  return 0;
}
