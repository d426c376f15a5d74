// What linking and planning need to know about one input, without its IR.
#pragma once

#include "passes/sycl_ir.h"

#include <llvm/ADT/BitmaskEnum.h>
#include <llvm/IR/Comdat.h>

#include <string>
#include <vector>

namespace postlink::passes {

LLVM_ENABLE_BITMASK_ENUMS_IN_NAMESPACE();

enum class SymbolKind : uint8_t { Variable, Function, Alias };

enum class Trait : uint16_t {
  None = 0,
  Defined = 1 << 0,
  Kernel = 1 << 1,
  Importable = 1 << 2,
  AddressTaken = 1 << 3, // a possible target of indirect calls
  DeviceGlobal = 1 << 4,
  ImageScope = 1 << 5,
  OpenMpEntry = 1 << 6,
  UsesKernelAsValue = 1 << 7, // through the very cast that llvm.used holds
  ImageState = 1 << 8,        // a variable that outlasts a kernel, with a copy in each image
  VirtualDispatch = 1 << 9,   // a virtual function, or a kernel that calls one
  LLVM_MARK_AS_BITMASK_ENUM(VirtualDispatch)
};

struct Symbol {
  std::string name;
  SymbolKind kind = SymbolKind::Variable;
  llvm::GlobalValue::LinkageTypes linkage = llvm::GlobalValue::ExternalLinkage;
  llvm::GlobalValue::VisibilityTypes visibility = llvm::GlobalValue::DefaultVisibility;
  llvm::GlobalValue::UnnamedAddr unnamedAddress = llvm::GlobalValue::UnnamedAddr::None;
  Trait traits = Trait::None;
  EntryKind entry = EntryKind::Never;

  std::string comdat;
  llvm::Comdat::SelectionKind comdatKind = llvm::Comdat::Any;

  // Other symbols of the same input, in order of first mention.
  std::vector<uint32_t> references;
  // Hashes of function types: its own if it is AddressTaken, and those that it calls indirectly.
  uint64_t signature = 0;
  std::vector<uint64_t> indirectCalls;

  // Entry points with equal keys share an image under the source split.
  std::string splitKey;
  // The key starts with the path of the source file.
  uint32_t sourceFileLength = 0;
  // Instructions of a function, bytes of a variable.
  uint64_t size = 0;
  // For kernels: hashes that tell a second definition from a second copy.
  uint64_t codeHash = 0;
  uint64_t settingsHash = 0;

  bool has(Trait trait) const { return (traits & trait) != Trait::None; }
  llvm::StringRef getSourceFile() const {
    return llvm::StringRef(splitKey).take_front(sourceFileLength);
  }

  static void fields(auto &self, auto &visit) {
    visit(self.name, self.kind, self.linkage, self.visibility, self.unnamedAddress, self.traits,
          self.entry, self.comdat, self.comdatKind, self.references, self.signature,
          self.indirectCalls, self.splitKey, self.sourceFileLength, self.size, self.codeHash,
          self.settingsHash);
  }
};

struct Summary {
  std::string triple;
  // Bitcode of the module-level facts, for the canonical form only. See link/header.h.
  std::string header;
  std::vector<Symbol> symbols;
  // Only its kernels' code was read. That is enough for a library that gives the link no function.
  bool isOutline = false;

  static void fields(auto &self, auto &visit) {
    visit(self.triple, self.header, self.symbols, self.isOutline);
  }
};

} // namespace postlink::passes
