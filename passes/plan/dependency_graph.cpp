#include "passes/plan/dependency_graph.h"

#include "passes/load/used_lists.h"

using namespace llvm;

namespace postlink::passes {

DependencyGraph::DependencyGraph(const Program &program, const Options &options)
    : program_(program), options_(options), erased_(program.symbols.size()) {
  bool dropsDeviceGlobals = unlistsDeviceGlobals(program.inputs.front().triple);
  std::vector<uint32_t> unlisted;
  std::vector<bool> mentioned(program.symbols.size());

  for (auto [place, linked] : enumerate(program.symbols)) {
    firstEdge_.push_back(edges_.size());
    const Symbol &symbol = program.at(static_cast<uint32_t>(place));
    if (symbol.has(Trait::AddressTaken))
      callees_[symbol.signature].push_back(place);
    erased_[place] = symbol.name == usedList;
    if (!linked.defined || erased_[place])
      continue;

    bool filtered = dropsDeviceGlobals && symbol.name == compilerUsedList;
    for (Origin origin : linked.origins) {
      for (uint32_t reference : program.at(origin).references) {
        uint32_t target = program.places[origin.input][reference];
        if (filtered && program.at(target).has(Trait::DeviceGlobal)) {
          unlisted.push_back(target);
          continue;
        }
        edges_.push_back({target, {origin.input, reference}});
        mentioned[target] = true;
      }
    }
  }
  firstEdge_.push_back(edges_.size());

  for (uint32_t place : unlisted)
    erased_[place] = !mentioned[place];
  for (uint32_t place = 0; place < program.symbols.size(); ++place) {
    const Symbol &symbol = program.at(place);
    if (symbol.kind == SymbolKind::Variable && program.symbols[place].defined && !erased_[place] &&
        !GlobalValue::isDiscardableIfUnused(symbol.linkage))
      sharedRoots_.push_back(place);
  }
}

ArrayRef<uint32_t> DependencyGraph::calleesOf(uint64_t signature) const {
  auto found = callees_.find(signature);
  return found == callees_.end() ? ArrayRef<uint32_t>() : ArrayRef(found->second);
}

bool DependencyGraph::isCopiedIntoUsers(uint32_t place) const {
  const Symbol &symbol = program_.at(place);
  return program_.symbols[place].defined && symbol.kind != SymbolKind::Alias &&
         !(options_.allowImageDependencies && symbol.has(Trait::Importable));
}

} // namespace postlink::passes
