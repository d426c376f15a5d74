#include "passes/load/bitcode.h"

#include "passes/errors.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/AutoUpgrade.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>

using namespace llvm;

namespace postlink::passes {
namespace {

Error unreadable(const Twine &cause) {
  return createStringError(inputPlaceholder + ": error: " + cause);
}

Error verdictOf(function_ref<bool(raw_ostream &)> isBroken) {
  std::string complaints;
  raw_string_ostream out(complaints);
  return isBroken(out) ? unreadable("invalid IR: " + StringRef(complaints).split('\n').first)
                       : Error::success();
}

bool holdsBitcode(StringRef bytes) {
  return bytes.size() >= 4 && isBitcode(bytes.bytes_begin(), bytes.bytes_end());
}

// LLVM's readers give each intrinsic its attributes, but do not know those of DPC++.
void describeVendorIntrinsics(Module &module) {
  for (Function &function : module) {
    StringRef name = function.getName();
    bool isAlloca = name.starts_with("llvm.sycl.alloca.") && function.arg_size() == 5;
    if (!isAlloca && !name.starts_with("llvm.fpbuiltin."))
      continue;
    function.setAttributes({});
    for (Attribute::AttrKind kind : {Attribute::NoCallback, Attribute::NoFree, Attribute::NoSync,
                                     Attribute::NoUnwind, Attribute::WillReturn})
      function.addFnAttr(kind);
    if (isAlloca) {
      function.setOnlyReadsMemory();
      function.addParamAttr(4, Attribute::ImmArg);
    } else if (name.starts_with("llvm.fpbuiltin.sincos.")) {
      function.setOnlyAccessesArgMemory();
    } else {
      function.setDoesNotAccessMemory();
    }
  }
}

Expected<std::unique_ptr<Module>> readText(StringRef text, LLVMContext &context) {
  if (text.empty())
    return unreadable("the file is empty");
  // The parser would quote a line of binary data.
  if (text.contains('\0'))
    return unreadable("not LLVM bitcode or textual IR");
  text.consume_front("\xEF\xBB\xBF");

  SMDiagnostic diagnostic;
  if (auto module = parseAssembly(MemoryBufferRef(text, inputPlaceholder), diagnostic, context)) {
    describeVendorIntrinsics(*module);
    return module;
  }
  std::string message;
  raw_string_ostream out(message);
  diagnostic.print(nullptr, out, /*ShowColors=*/false);
  return createStringError(StringRef(message).rtrim('\n'));
}

} // namespace

Expected<std::unique_ptr<Module>> readLazily(StringRef bytes, LLVMContext &context) {
  if (!holdsBitcode(bytes))
    return readText(bytes, context);
  auto module = getLazyBitcodeModule(MemoryBufferRef(bytes, inputPlaceholder), context);
  if (!module)
    return unreadable(toString(module.takeError()));
  // LLVM runs these only after the last body is read, which may never happen here.
  UpgradeModuleFlags(**module);
  UpgradeNVVMAnnotations(**module);
  describeVendorIntrinsics(**module);
  return module;
}

Expected<std::unique_ptr<Module>> readFully(StringRef bytes, LLVMContext &context) {
  auto module = readLazily(bytes, context);
  if (module)
    if (Error error = (*module)->materializeAll())
      return unreadable(toString(std::move(error)));
  return module;
}

Error readBody(Function &function) {
  if (Error error = function.materialize())
    return unreadable(toString(std::move(error)));
  return Error::success();
}

Error verify(const Module &module) {
  bool brokenDebugInfo = false;
  return verdictOf([&](raw_ostream &out) { return verifyModule(module, &out, &brokenDebugInfo); });
}

Error verify(const Function &function) {
  return verdictOf([&](raw_ostream &out) { return verifyFunction(function, &out); });
}

Error checkProducer(StringRef bytes) {
  if (!holdsBitcode(bytes))
    return Error::success();
  Expected<std::string> producer = getBitcodeProducerString(MemoryBufferRef(bytes, ""));
  if (!producer)
    return unreadable(toString(producer.takeError()));
  if (producer->empty())
    return unreadable("the bitcode is cut short or names no producer");
  if (producer->starts_with("Intel.oneAPI.DPCPP.Compiler_2025.3.") ||
      producer->starts_with("LLVM21.1."))
    return Error::success();
  return make_error<RefusalError>(Refusal::UntestedProducer,
                                  (inputPlaceholder + " was written by '" + *producer +
                                   "', which postlink has not been tested with")
                                      .str());
}

std::string writeBitcode(const Module &module) {
  SmallVector<char, 0> buffer;
  BitcodeWriter writer(buffer);
  writer.writeModule(module);
  writer.writeStrtab();
  return {buffer.begin(), buffer.end()};
}

std::string writeText(const Module &module) {
  std::string text;
  raw_string_ostream(text) << module;
  return text;
}

} // namespace postlink::passes
