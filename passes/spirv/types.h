// Declares each type and constant on its first use.
#pragma once

#include "passes/spirv/binary.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Constants.h>

#include <map>

namespace postlink::passes::spirv {

// LLVM's numbers for the SPIR target.
enum AddressSpace : unsigned { Private, Global, ReadOnly, Local, Generic };

spv::StorageClass getStorageClass(unsigned addressSpace);

class TypeTable {
public:
  TypeTable(Binary &binary, llvm::LLVMContext &context) : binary_(binary), context_(context) {}

  // An opaque pointer points to i8.
  Id getType(llvm::Type *type) {
    Id id = types_.lookup(type);
    return id != 0 ? id : declareType(type);
  }
  // `signature` holds the return type, then the parameter types.
  Id getFunctionType(const Operands &signature);

  // Takes no global value. A pointer constant is declared again at each use.
  Id getConstant(llvm::Constant &constant);
  // An undefined struct that initializes a variable is spelled member by member.
  Id getUndefinedStruct(llvm::UndefValue &value);
  // Declares a constant that is not shared. Allocates an ID if `result` is 0.
  Id addConstant(spv::Op opcode, llvm::Type *type, llvm::ArrayRef<Word> operands = {},
                 Id result = 0);

private:
  Id declareType(llvm::Type *type);
  Id addType(spv::Op opcode, llvm::ArrayRef<Word> operands = {}, bool operandsAreIds = false);
  Id declareInteger(unsigned bitWidth);
  Id declareVector(llvm::FixedVectorType &type);
  Id declareArray(llvm::ArrayType &type);
  Id declareStruct(llvm::StructType &type);
  Id declarePointer(llvm::Type *pointee, unsigned addressSpace);
  Id declareConstant(llvm::Constant &constant);

  Binary &binary_;
  llvm::LLVMContext &context_;
  llvm::DenseMap<llvm::Type *, Id> types_;
  llvm::DenseMap<std::pair<Id, unsigned>, Id> pointerTypes_;
  std::map<Operands, Id> functionTypes_;
  llvm::DenseMap<llvm::Constant *, Id> constants_;
};

// The words of an integer or floating-point scalar. Declines any other value.
Operands encodeScalar(const llvm::Value &value);

} // namespace postlink::passes::spirv
