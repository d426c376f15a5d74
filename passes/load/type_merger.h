// Two inputs each bring their own copy of a struct, and a context tells them apart by a suffix
// that depends on what it loaded before:
//
//   %class.range = type { i64 }        %class.range.17 = type { i64 }
//
// Like llvm-link, we merge structs that have the same layout. Unlike it, we keep them nameless in
// the context and name them for one image at a time, after the first that the image uses.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace postlink::passes {

// `name` without the ".N" suffixes that keep names apart.
llvm::StringRef withoutNumbering(llvm::StringRef name);

class TypeMerger : public llvm::ValueMapTypeRemapper {
public:
  // Takes the names off a newly loaded module's structs.
  void adopt(const llvm::Module &module);
  // Frees the names that the previous image gave out.
  void startImage();

  llvm::Type *remapType(llvm::Type *type) override;

private:
  llvm::Type *rebuild(llvm::Type *type);
  llvm::StructType *merged(llvm::StructType &original, llvm::ArrayRef<llvm::Type *> members);

  llvm::StringSet<> names_;
  llvm::DenseMap<llvm::StructType *, llvm::StringRef> originalNames_;
  // From a layout, given as a literal struct, to the one struct that stands for it.
  llvm::DenseMap<llvm::StructType *, llvm::StructType *> byLayout_;

  llvm::DenseMap<llvm::Type *, llvm::Type *> mappedInImage_;
  llvm::SmallPtrSet<llvm::StructType *, 16> namedInImage_;
  llvm::StringMap<unsigned> nameUses_;
};

} // namespace postlink::passes
