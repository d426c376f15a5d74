#include "passes/load/header.h"

#include "passes/load/bitcode.h"
#include "passes/load/context_tables.h"
#include "passes/references.h"
#include "passes/sycl_ir.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Linker/Linker.h>

using namespace llvm;

namespace postlink::passes {
namespace {

// What LLVM reads where a SPIR module has no data layout, as in the driver's list of the symbols
// needed from static libraries. If that comes first, llvm-link keeps it for the whole program,
// which then aligns i64 to 4 bytes and misplaces the members of specialization constants.
constexpr StringLiteral upgradedEmptyLayout = "G1";

void keepErrors(const DiagnosticInfo *diagnostic, void *errors) {
  if (diagnostic->getSeverity() != DS_Error)
    return;
  raw_string_ostream out(*static_cast<std::string *>(errors));
  DiagnosticPrinterRawOStream printer(out);
  diagnostic->print(printer);
}

} // namespace

std::string writeHeader(Module &module) {
  Module header("llvm-link", module.getContext());
  header.setTargetTriple(module.getTargetTriple());
  header.setDataLayout(module.getDataLayout());
  header.setModuleInlineAsm(module.getModuleInlineAsm());
  for (NamedMDNode &list : module.named_metadata()) {
    if (list.getName() == metadata::compileUnits)
      continue;
    SmallSetVector<MDNode *, 8> operands;
    for (MDNode *node : list.operands())
      if (firstGlobalUnder(*node) == nullptr)
        operands.insert(node);
    if (operands.empty() && list.getNumOperands() != 0)
      continue;
    NamedMDNode *copy = header.getOrInsertNamedMetadata(list.getName());
    for (MDNode *node : operands)
      copy->addOperand(node);
  }
  return writeBitcode(header);
}

Expected<std::string> mergeHeaders(ArrayRef<StringRef> headers) {
  LLVMContext context;
  registerKnownNames(context);
  std::string errors;
  context.setDiagnosticHandlerCallBack(keepErrors, &errors);

  Module merged("llvm-link", context);
  Linker linker(merged);
  for (StringRef bytes : SetVector<StringRef>(headers.begin(), headers.end())) {
    auto header = readFully(bytes, context);
    if (!header)
      return header.takeError();
    if (merged.getDataLayoutStr() == upgradedEmptyLayout)
      merged.setDataLayout((*header)->getDataLayout());
    if (linker.linkInModule(std::move(*header)))
      return createStringError("error: " + errors);
  }
  return writeHeader(merged);
}

} // namespace postlink::passes
