#include "passes/link/resolve.h"

#include "passes/link/symbol_linker.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Demangle/Demangle.h>

using namespace llvm;

namespace postlink::passes {
namespace {

SymbolIds assignIds(ArrayRef<Summary> inputs) {
  SymbolIds ids;
  DenseMap<StringRef, SymbolId> byName;
  for (const Summary &input : inputs) {
    std::vector<SymbolId> &own = ids.byInput.emplace_back();
    own.reserve(input.symbols.size());
    for (const Symbol &symbol : input.symbols) {
      bool shared = !GlobalValue::isLocalLinkage(symbol.linkage) && !symbol.name.empty();
      own.push_back(shared ? byName.try_emplace(symbol.name, ids.count).first->second : ids.count);
      if (own.back() == ids.count)
        ++ids.count;
    }
  }
  return ids;
}

Expected<SymbolList> evaluate(ArrayRef<Summary> inputs, const SymbolIds &ids,
                              const LinkTree &tree) {
  if (tree.input) {
    SymbolList symbols;
    symbols.reserve(inputs[*tree.input].symbols.size());
    for (auto [number, symbol] : enumerate(inputs[*tree.input].symbols))
      symbols.push_back({.id = ids.byInput[*tree.input][number],
                         .origins = {{*tree.input, static_cast<uint32_t>(number)}},
                         .defined = symbol.has(Trait::Defined),
                         .visibility = symbol.visibility,
                         .unnamedAddress = symbol.unnamedAddress});
    return symbols;
  }

  SymbolLinker linker(inputs, ids);
  for (const LinkTree &child : tree.children) {
    Expected<SymbolList> symbols = evaluate(inputs, ids, child);
    if (!symbols)
      return symbols.takeError();
    bool onlyNeeded = tree.onlyNeeded && &child != &tree.children.front();
    if (Error error = linker.add(std::move(*symbols), onlyNeeded))
      return error;
  }
  return linker.finish();
}

// A copy may have inlined a function that the other copy's file only declares.
bool callsInto(const Program &program, Origin caller, uint32_t input) {
  return any_of(program.at(caller).references, [&](uint32_t reference) {
    uint32_t place = program.places[caller.input][reference];
    return !program.at(Origin{caller.input, reference}).has(Trait::Defined) &&
           place != Program::absent && program.at(place).has(Trait::Defined) &&
           program.symbols[place].origins.front().input == input;
  });
}

void warnOfClashingKernels(Program &program) {
  for (uint32_t input = 0; input < program.inputs.size(); ++input) {
    for (auto [number, symbol] : enumerate(program.inputs[input].symbols)) {
      uint32_t place = program.places[input][number];
      if (!symbol.has(Trait::Kernel) || !symbol.has(Trait::Defined) || place == Program::absent)
        continue;
      Origin dropped{input, static_cast<uint32_t>(number)};
      Origin kept = program.symbols[place].origins.front();
      const Symbol &winner = program.at(kept);
      if (!winner.has(Trait::Defined) || winner.codeHash == symbol.codeHash ||
          winner.settingsHash != symbol.settingsHash || callsInto(program, kept, input) ||
          callsInto(program, dropped, kept.input))
        continue;
      std::string name = demangle(symbol.name);
      StringRef shown = name;
      shown.consume_front("typeinfo name for ");
      program.warnings.push_back("different kernels named '" + shown.str() + "' are defined in " +
                                 placeholderFor(kept.input) + " and " + placeholderFor(input) +
                                 "; the first will run in place of both");
    }
  }
}

} // namespace

std::string placeholderFor(uint32_t input) { return "<input " + std::to_string(input) + ">"; }

Expected<Program> resolve(ArrayRef<Summary> inputs, const LinkTree &tree) {
  SymbolIds ids = assignIds(inputs);
  Program program;
  program.inputs = inputs;
  if (Error error = evaluate(inputs, ids, tree).moveInto(program.symbols))
    return error;

  std::vector<uint32_t> placeOfId(ids.count, Program::absent);
  for (auto [place, symbol] : enumerate(program.symbols))
    placeOfId[symbol.id] = place;
  program.places = std::move(ids.byInput);
  for (std::vector<uint32_t> &places : program.places)
    for (uint32_t &id : places)
      id = placeOfId[id];

  warnOfClashingKernels(program);
  return program;
}

} // namespace postlink::passes
