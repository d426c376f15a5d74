#include "passes/esimd/intrinsic_table.h"

#include <llvm/ADT/StringMap.h>

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

using enum Effects;
using enum ResultKind;
using Operands = std::vector<OperandSource>;
using Table = StringMap<IntrinsicMapping>;

constexpr CallArgument overloadOn(unsigned index) { return {index, Overload::Always}; }

Operands operator+(Operands first, const Operands &second) {
  append_range(first, second);
  return first;
}

// The first `count` call arguments in order, of which those in `overloaded` are in the name.
Operands forwardArguments(unsigned count, std::initializer_list<unsigned> overloaded = {}) {
  Operands operands;
  for (unsigned index = 0; index < count; ++index)
    operands.emplace_back(is_contained(overloaded, index) ? overloadOn(index)
                                                          : CallArgument{index});
  return operands;
}

// Consecutive template arguments, one for each width.
Operands takeTemplateArguments(unsigned firstIndex, std::initializer_list<unsigned> bitWidths) {
  Operands operands;
  for (unsigned bitWidth : bitWidths)
    operands.emplace_back(TemplateArgument{firstIndex++, bitWidth});
  return operands;
}

void add(Table &table, std::initializer_list<StringRef> names, const IntrinsicMapping &mapping) {
  for (StringRef name : names)
    table.try_emplace(name, mapping);
}

void addArithmetic(Table &table) {
  auto addPure = [&](std::initializer_list<StringRef> names, Operands operands) {
    add(table, names, {Overloaded, None, std::move(operands)});
  };
  addPure({"sat", "rndd", "rnde", "rndu", "rndz", "frc", "inv", "log", "exp", "sqrt", "rsqrt",
           "sin", "cos", "ieee_sqrt", "lzd", "bfrev", "fbl", "sfbh", "ufbh"},
          forwardArguments(1));
  addPure({"fptoui_sat", "fptosi_sat", "cbit", "bf_cvt", "tf32_cvt"}, forwardArguments(1, {0}));
  addPure({"pow", "ieee_div", "dp4"}, forwardArguments(2));
  addPure({"fmax", "fmin", "umax", "umin", "smax", "smin", "umulh", "smulh", "rol", "ror"},
          forwardArguments(2, {0}));
  addPure({"srnd"}, forwardArguments(2, {0, 1}));
  addPure({"sbfe"}, forwardArguments(3));
  addPure({"bfi"}, forwardArguments(4));
  addPure({"bfn"}, forwardArguments(3, {0}) + takeTemplateArguments(0, {8}));
  // The two letters give the signedness of the result and of the source.
  for (std::string signs : {"ss", "su", "us", "uu"}) {
    addPure({signs + "trunc_sat"}, forwardArguments(1, {0}));
    addPure({signs + "shl", signs + "shl_sat"}, forwardArguments(2, {0}));
    addPure({signs + "dp4a", signs + "dp4a_sat"}, forwardArguments(3, {0, 1, 2}));
  }
  add(table, {"abs"}, {Overloaded, None, forwardArguments(1), "", NameSuffix::NumberKind});
  add(table, {"any", "all"}, {Bit, None, {LaneMask{0}}});

  addPure({"dpas2"}, forwardArguments(3, {0, 1, 2}) + takeTemplateArguments(0, {32, 32, 32, 32}) +
                         takeTemplateArguments(11, {32, 32}));
  addPure({"dpasw"}, forwardArguments(3, {1, 2}) + takeTemplateArguments(0, {32}));
  addPure({"dpas_nosrc0", "dpasw_nosrc0"},
          forwardArguments(2, {0, 1}) + takeTemplateArguments(0, {32}));
}

// An indirect access is a region with one element per row, and an offset for each row.
void addRegions(Table &table) {
  auto addPair = [&](const std::string &form, const Operands &shape, TemplateArgument parentWidth) {
    add(table, {"rd" + form},
        {Overloaded, None, forwardArguments(1, {0}) + shape + Operands{overloadOn(1), parentWidth},
         "rdregion", NameSuffix::NumberKind});
    add(table, {"wr" + form},
        {Overloaded, None,
         forwardArguments(2, {1}) + shape + Operands{overloadOn(2), parentWidth, LaneMask{3}},
         "wrregion", NameSuffix::NumberKind});
  };
  addPair("region", takeTemplateArguments(3, {32, 32, 32}), {6});
  addPair("indirect", {Literal{0}, Literal{1}, Literal{0}}, {3});
}

// Messages before LSC that take 64-bit addresses.
void addPointerMessages(Table &table) {
  auto addPair = [&](const std::string &form, const Operands &layout) {
    add(table, {"svm_gather" + form},
        {Overloaded, Reads, Operands{LaneMask{1}} + layout + Operands{overloadOn(0), Undefined{}}});
    add(table, {"svm_scatter" + form},
        {Fixed, Any, Operands{LaneMask{2}} + layout + forwardArguments(2, {0, 1})});
  };
  addPair("", {TemplateArgument{3}});
  addPair("4_scaled", {TemplateArgument{2}, Literal{0, 16}, Literal{0, 64}});

  for (unsigned sourceCount : {0, 1, 2})
    add(table, {"svm_atomic" + std::to_string(sourceCount)},
        {Overloaded, Any,
         Operands{LaneMask{sourceCount + 1}} + forwardArguments(sourceCount + 1, {0}) +
             Operands{Undefined{}},
         "svm.atomic", NameSuffix::AtomicOperation});
}

// Messages before LSC that take a surface and offsets.
void addSurfaceMessages(Table &table) {
  auto addAtomic = [&](StringRef name, const Operands &offsetsAndSources) {
    add(table, {name},
        {Overloaded, Any,
         Operands{LaneMask{0}, CallArgument{1}} + offsetsAndSources + Operands{Undefined{}},
         "dword.atomic", NameSuffix::AtomicOperation});
  };
  addAtomic("dword_atomic0", {CallArgument{2}});
  addAtomic("dword_atomic1", {overloadOn(2), CallArgument{3}});
  addAtomic("dword_atomic2",
            {CallArgument{2, Overload::IfResultIsFloat}, CallArgument{3}, CallArgument{4}});

  add(table, {"oword_ld", "oword_ld_unaligned"},
      {Overloaded, Reads, takeTemplateArguments(3, {32}) + forwardArguments(2)});
  add(table, {"oword_st"}, {Fixed, Any, forwardArguments(3, {2})});

  Operands block{TemplateArgument{3}, CallArgument{0}, TemplateArgument{5},
                 TemplateArgument{6}, CallArgument{1}, CallArgument{2}};
  add(table, {"media_ld"}, {Overloaded, Reads, block});
  add(table, {"media_st"}, {Fixed, Any, block + Operands{overloadOn(3)}});

  TemplateArgument scale{4, 16};
  Operands maskedLanes = forwardArguments(3, {2}) + Operands{LaneMask{3}};
  add(table, {"gather_masked_scaled2"},
      {Overloaded, Reads, Operands{TemplateArgument{3}, scale} + maskedLanes});
  add(table, {"gather4_masked_scaled2"},
      {Overloaded, Reads, Operands{TemplateArgument{2}, scale} + maskedLanes});
  Operands lanes{LaneMask{0},     TemplateArgument{3}, scale,
                 CallArgument{1}, CallArgument{2},     overloadOn(3)};
  add(table, {"scatter_scaled", "scatter4_scaled"}, {Fixed, Any, lanes + Operands{overloadOn(4)}});
  // Only older compilers emit this.
  add(table, {"gather4_scaled"}, {Overloaded, Reads, lanes + Operands{Undefined{}}});
}

// Each message has the same operands in all address spaces, but only "bti" passes a surface.
void addLscMessages(Table &table, const std::string &space) {
  constexpr Literal loadOpcode{0, 8};
  constexpr Literal storeOpcode{4, 8};
  bool hasSurface = space == "bti";
  auto takeSurface = [&](unsigned index) {
    return hasSurface ? OperandSource(CallArgument{index}) : Literal{0};
  };
  // After the opcode: cache hints, address scale and offset, the shape of the data, an unused
  // channel mask, and the addresses.
  auto makeHeader = [](OperandSource opcode, unsigned firstIndex) {
    return Operands{LaneMask{0}, opcode} +
           takeTemplateArguments(firstIndex, {8, 8, 16, 32, 8, 8, 8}) +
           Operands{Literal{0, 8}, overloadOn(1)};
  };

  Operands load = makeHeader(loadOpcode, 1) + Operands{takeSurface(2)};
  add(table, {"lsc_load_" + space}, {Overloaded, Reads, load});
  add(table, {"lsc_load_merge_" + space},
      {Overloaded, Reads, load + Operands{CallArgument{hasSurface ? 3U : 2U}}});
  if (space != "slm")
    add(table, {"lsc_prefetch_" + space}, {Fixed, Any, load});
  add(table, {"lsc_store_" + space},
      {Fixed, Any, makeHeader(storeOpcode, 1) + Operands{overloadOn(2), takeSurface(3)}});

  for (unsigned sourceCount : {0, 1, 2}) {
    Operands sources(2, Undefined{});
    for (unsigned index = 0; index < sourceCount; ++index)
      sources[index] = CallArgument{2 + index};
    add(table, {"lsc_xatomic_" + space + "_" + std::to_string(sourceCount)},
        {Overloaded, Any,
         makeHeader(TemplateArgument{1, 8}, 2) + sources +
             Operands{takeSurface(2 + sourceCount), Undefined{}},
         "lsc.xatomic." + space});
  }
}

void addBlockMessages(Table &table) {
  Operands block = Operands{LaneMask{0}} + takeTemplateArguments(1, {8, 8, 8, 8, 8, 16, 16, 8}) +
                   Operands{overloadOn(1)};
  // The surface's width, height and pitch, and the block's position.
  for (unsigned index = 2; index <= 6; ++index)
    block.emplace_back(CallArgument{index});
  add(table, {"lsc_load2d_stateless"}, {Overloaded, Reads, block});
  add(table, {"lsc_prefetch2d_stateless"}, {Fixed, Any, block});
  add(table, {"lsc_store2d_stateless"}, {Fixed, Any, block + Operands{overloadOn(7)}});

  Operands descriptor = Operands{LaneMask{0, Overload::Never}, overloadOn(3)} +
                        takeTemplateArguments(1, {8, 16, 16}) + Operands{CallArgument{1}} +
                        takeTemplateArguments(4, {32, 32});
  for (const auto &[form, targetForm] : std::initializer_list<std::pair<std::string, std::string>>{
           {"", ""}, {"_transpose", ".transpose"}, {"_transform", ".vnni"}})
    add(table, {"lsc_load2d_descriptor" + form},
        {Overloaded, Reads, descriptor + Operands{CallArgument{2}},
         "lsc.load.2d.ugm.desc" + targetForm});
  Operands withData = descriptor + Operands{overloadOn(2)};
  add(table, {"lsc_prefetch_descriptor"}, {Fixed, Any, withData, "lsc.prefetch.2d.ugm.desc"});
  add(table, {"lsc_store_descriptor"}, {Fixed, Writes, withData, "lsc.store.2d.ugm.desc"});
}

void addRawMessages(Table &table) {
  auto addSend = [&](StringRef name, ResultKind result, Operands operands) {
    operands[2] = LaneMask{2};
    add(table, {name}, {result, Any, std::move(operands)});
  };
  addSend("raw_send2", Overloaded, forwardArguments(10, {8}));
  addSend("raw_sends2", Overloaded, forwardArguments(12, {9, 10}));
  addSend("raw_send2_noresult", Fixed, forwardArguments(8, {7}));
  addSend("raw_sends2_noresult", Fixed, forwardArguments(10, {8, 9}));
  // Only older compilers emit this.
  add(table, {"raw_send_nbarrier_signal"},
      {Fixed,
       Any,
       {CallArgument{0}, LaneMask{4}, CallArgument{1}, CallArgument{2}, overloadOn(3)},
       "raw.send.noresult"});
}

void addThreadControl(Table &table) {
  add(table, {"barrier"}, {Fixed, Synchronizes, {}});
  add(table, {"sbarrier"}, {Fixed, Synchronizes, forwardArguments(1)});
  add(table, {"nbarrier"}, {Fixed, Any, forwardArguments(3)});
  add(table, {"nbarrier_arrive"}, {Fixed, Any, forwardArguments(4)});
  add(table, {"fence", "slm_init"}, {Fixed, Any, forwardArguments(1)});
  add(table, {"lsc_fence"},
      {Fixed, Any, Operands{LaneMask{0}} + takeTemplateArguments(0, {8, 8, 8})});
  add(table, {"wait"}, {Fixed, Any, forwardArguments(1), "dummy.mov"});
  add(table, {"lane_id"}, {Fixed, None, {}});
  add(table, {"timestamp"}, {Overloaded, Any, {}});
}

Table buildTable() {
  Table table;
  addArithmetic(table);
  addRegions(table);
  addPointerMessages(table);
  addSurfaceMessages(table);
  for (const char *space : {"slm", "stateless", "bti"})
    addLscMessages(table, space);
  addBlockMessages(table);
  addRawMessages(table);
  addThreadControl(table);
  return table;
}

constexpr std::pair<int64_t, StringLiteral> atomicOperations[] = {
    {0, "add"},   {1, "sub"},     {2, "inc"},   {3, "dec"},     {4, "min"},   {5, "max"},
    {6, "xchg"},  {7, "cmpxchg"}, {8, "and"},   {9, "or"},      {10, "xor"},  {11, "imin"},
    {12, "imax"}, {16, "fmax"},   {17, "fmin"}, {18, "fcmpwr"}, {19, "fadd"}, {20, "fsub"},
};

} // namespace

const IntrinsicMapping *findIntrinsic(StringRef name) {
  static const Table table = buildTable();
  auto found = table.find(name);
  return found == table.end() ? nullptr : &found->second;
}

StringRef getAtomicOperationName(int64_t number) {
  for (const auto &[candidate, name] : atomicOperations)
    if (candidate == number)
      return name;
  return {};
}

} // namespace postlink::passes::esimd
