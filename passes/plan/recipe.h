// What one image takes from which inputs. With the inputs' contents and the options, it decides
// the image's bytes, so it is the heart of the image's cache key.
#pragma once

#include <llvm/IR/GlobalValue.h>

#include <vector>

namespace postlink::passes {

enum class Role : uint8_t { Declaration, Definition, EntryPoint };

struct Ingredient {
  uint32_t input = 0; // among the image's own inputs
  uint32_t symbol = 0;
  Role role = Role::Declaration;
  llvm::GlobalValue::VisibilityTypes visibility = llvm::GlobalValue::DefaultVisibility;
  llvm::GlobalValue::UnnamedAddr unnamedAddress = llvm::GlobalValue::UnnamedAddr::None;

  static void fields(auto &self, auto &visit) {
    visit(self.input, self.symbol, self.role, self.visibility, self.unnamedAddress);
  }
};

enum class Scope : uint8_t {
  Closure,          // of a group of entry points
  WholeProgram,     // every linked symbol is an ingredient
  WholeInput,       // the one linked input is processed in place, and there are no ingredients
  Bfloat16Fallback, // the input is a library that becomes an image as it is
  Bfloat16Native,
};

struct Recipe {
  Scope scope = Scope::WholeInput;
  // In module order. The pieces of an appending variable follow each other.
  std::vector<Ingredient> ingredients;

  static void fields(auto &self, auto &visit) { visit(self.scope, self.ingredients); }
};

} // namespace postlink::passes
