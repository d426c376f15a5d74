// Which intrinsic of the back end implements each __esimd_* function, and where its operands come
// from. For example, __esimd_oword_ld<T, N, Surface, 0>(surface, offset) becomes
//
//   llvm.genx.oword.ld.<result type>(i32 0, surface, offset)
//
// so its mapping has a template argument and two call arguments as operands.
#pragma once

#include "passes/esimd/genx.h"

#include <variant>
#include <vector>

namespace postlink::passes::esimd {

// Whether an operand's type is part of the intrinsic's name.
enum class Overload : uint8_t { Never, Always, IfResultIsFloat };

struct CallArgument {
  unsigned index;
  Overload overload = Overload::Never;
};

// A call argument of integer lanes, as i1 lanes that are true where it is not zero.
struct LaneMask {
  unsigned index;
  Overload overload = Overload::Always;
};

// The index counts type arguments too.
struct TemplateArgument {
  unsigned index;
  unsigned bitWidth = 32;
};

struct Literal {
  uint64_t value;
  unsigned bitWidth = 32;
};

// An operand of the result's type whose value does not matter.
struct Undefined {};

using OperandSource = std::variant<CallArgument, LaneMask, TemplateArgument, Literal, Undefined>;

enum class ResultKind : uint8_t {
  Overloaded, // its type comes first in the intrinsic's name
  Fixed,      // void, or always the same type
  Bit,        // i1, which is extended to the type of the call
};

// What follows the target's name.
enum class NameSuffix : uint8_t {
  None,
  NumberKind,      // i or f, by the result
  AtomicOperation, // by template argument 0
};

struct IntrinsicMapping {
  ResultKind result;
  Effects effects;
  std::vector<OperandSource> operands;
  // By default the function's name. Dots replace its underscores.
  std::string target = {};
  NameSuffix suffix = NameSuffix::None;
};

// `name` has no __esimd_ prefix. Null if it is unknown.
const IntrinsicMapping *findIntrinsic(llvm::StringRef name);
// Empty for a number that means no operation.
llvm::StringRef getAtomicOperationName(int64_t number);

} // namespace postlink::passes::esimd
