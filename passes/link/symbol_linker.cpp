#include "passes/link/symbol_linker.h"

#include "passes/errors.h"
#include "passes/link/resolve.h"

using namespace llvm;

namespace postlink::passes {
namespace {

bool isLazy(const Symbol &symbol) {
  return GlobalValue::isLinkOnceLinkage(symbol.linkage) ||
         GlobalValue::isAvailableExternallyLinkage(symbol.linkage);
}

void takeWeakerClaims(LinkedSymbol &first, LinkedSymbol &second) {
  if (first.visibility == GlobalValue::DefaultVisibility ||
      second.visibility == GlobalValue::HiddenVisibility)
    first.visibility = second.visibility;
  second.visibility = first.visibility;
  first.unnamedAddress = second.unnamedAddress =
      GlobalValue::getMinUnnamedAddr(first.unnamedAddress, second.unnamedAddress);
}

} // namespace

const Symbol &SymbolLinker::describe(const LinkedSymbol &symbol) const {
  Origin origin = symbol.origins.front();
  return inputs_[origin.input].symbols[origin.symbol];
}

bool SymbolLinker::definesForLinker(const Held &held) const {
  return held.symbol.defined &&
         !GlobalValue::isAvailableExternallyLinkage(describe(held.symbol).linkage);
}

// Whether an incoming definition replaces the symbol of that name.
Expected<bool> SymbolLinker::prevails(const LinkedSymbol &incoming, const Held &held) const {
  const Symbol &next = describe(incoming);
  const Symbol &first = describe(held.symbol);
  if (GlobalValue::isAppendingLinkage(next.linkage) || !held.symbol.defined)
    return true;
  if (GlobalValue::isAvailableExternallyLinkage(next.linkage))
    return false;
  if (!definesForLinker(held))
    return true;
  if (GlobalValue::isCommonLinkage(next.linkage))
    return GlobalValue::isCommonLinkage(first.linkage)
               ? next.size > first.size
               : GlobalValue::isWeakForLinker(first.linkage);
  if (GlobalValue::isWeakForLinker(next.linkage))
    return GlobalValue::isLinkOnceLinkage(first.linkage) &&
           GlobalValue::isWeakLinkage(next.linkage);
  if (GlobalValue::isWeakForLinker(first.linkage))
    return true;
  return createStringError("error: Linking globals named '" + next.name +
                           "': symbol multiply defined! It is in " +
                           placeholderFor(held.symbol.origins.front().input) + " and " +
                           placeholderFor(incoming.origins.front().input));
}

// Whether the symbol is linked whether or not the incoming code uses it.
Expected<bool> SymbolLinker::isWantedNow(LinkedSymbol &incoming) {
  const Symbol &symbol = describe(incoming);
  if (GlobalValue::isAppendingLinkage(symbol.linkage))
    return true;
  auto found = held_.find(incoming.id);
  Held *held = found != held_.end() ? &found->second : nullptr;
  if (onlyNeeded_ && (held == nullptr || held->symbol.defined))
    return false;

  if (held != nullptr)
    takeWeakerClaims(held->symbol, incoming);
  else if (isLazy(symbol) || GlobalValue::isLocalLinkage(symbol.linkage))
    return false;
  if (!incoming.defined)
    return false;

  if (!symbol.comdat.empty() && comdats_.contains(symbol.comdat)) {
    if (symbol.comdatKind == Comdat::Any)
      return false;
    if (symbol.comdatKind != Comdat::NoDeduplicate || held != nullptr)
      return make_error<RefusalError>(Refusal::Linkage,
                                      "comdat '" + symbol.comdat + "' is not of the kind 'any'");
  }
  return held != nullptr ? prevails(incoming, *held) : Expected<bool>(true);
}

// Whether the symbol is linked now that linked code mentions it.
bool SymbolLinker::isWantedOnUse(const LinkedSymbol &incoming) {
  const Symbol &symbol = describe(incoming);
  if (wanted_.contains(incoming.id) || GlobalValue::isLocalLinkage(symbol.linkage))
    return true;
  auto held = held_.find(incoming.id);
  if (!incoming.defined || (held != held_.end() && definesForLinker(held->second)) ||
      (!isLazy(symbol) && !onlyNeeded_))
    return false;
  queueComdatMembers(incoming);
  return true;
}

void SymbolLinker::queueComdatMembers(const LinkedSymbol &member) {
  auto members = lazyComdatMembers_.find(describe(member).comdat);
  if (members == lazyComdatMembers_.end())
    return;
  for (const LinkedSymbol *other : members->second)
    if (auto held = held_.find(other->id); held == held_.end() || !definesForLinker(held->second))
      queue(other->id);
}

void SymbolLinker::queue(SymbolId id) {
  if (wanted_.insert(id).second)
    queued_.push_back(id);
}

void SymbolLinker::mention(SymbolId id) {
  LinkedSymbol *incoming = incoming_.lookup(id);
  if (incoming == nullptr || !mentioned_.insert(id).second)
    return;
  bool linkBody = isWantedOnUse(*incoming);
  auto [held, isNew] = held_.try_emplace(id);
  if (!isNew && !linkBody)
    return;

  const Symbol &symbol = describe(*incoming);
  LinkedSymbol &target = held->second.symbol;
  if (!isNew && target.defined && GlobalValue::isAppendingLinkage(symbol.linkage)) {
    target.origins.append(incoming->origins);
  } else {
    target = *incoming;
    target.defined = linkBody;
    held->second.order = clock_++;
  }
  if (linkBody)
    unscanned_.push_back(incoming);
}

Error SymbolLinker::followReferences() {
  while (!unscanned_.empty()) {
    const LinkedSymbol *user = unscanned_.back();
    unscanned_.pop_back();
    for (Origin origin : user->origins) {
      const Symbol &symbol = inputs_[origin.input].symbols[origin.symbol];
      if (inputs_[origin.input].isOutline && symbol.kind == SymbolKind::Function)
        return make_error<OutlineError>();
      for (uint32_t reference : symbol.references)
        mention(ids_.byInput[origin.input][reference]);
    }
  }
  return Error::success();
}

Error SymbolLinker::add(SymbolList incoming, bool onlyNeeded) {
  onlyNeeded_ = onlyNeeded;
  incoming_.clear();
  lazyComdatMembers_.clear();
  wanted_.clear();
  mentioned_.clear();
  for (LinkedSymbol &symbol : incoming) {
    incoming_[symbol.id] = &symbol;
    const Symbol &facts = describe(symbol);
    if (symbol.defined && GlobalValue::isLinkOnceLinkage(facts.linkage) && !facts.comdat.empty())
      lazyComdatMembers_[facts.comdat].push_back(&symbol);
  }

  for (LinkedSymbol &symbol : incoming) {
    Expected<bool> wanted = isWantedNow(symbol);
    if (!wanted)
      return wanted.takeError();
    if (*wanted)
      queue(symbol.id);
  }
  for (SymbolId id : std::vector(queued_))
    queueComdatMembers(*incoming_[id]);

  std::ranges::reverse(queued_);
  while (!queued_.empty()) {
    SymbolId id = queued_.back();
    queued_.pop_back();
    mention(id);
    if (Error error = followReferences())
      return error;
  }

  for (const LinkedSymbol &symbol : incoming) {
    auto held = held_.find(symbol.id);
    if (held == held_.end())
      continue;
    // The linker moves each variable that the input names to the end, in the input's order.
    const Symbol &facts = describe(symbol);
    if (facts.kind == SymbolKind::Variable && !GlobalValue::isAppendingLinkage(facts.linkage))
      held->second.order = clock_++;
    if (const LinkedSymbol &kept = held->second.symbol; kept.defined)
      comdats_.insert(describe(kept).comdat);
  }
  return Error::success();
}

SymbolList SymbolLinker::finish() {
  std::vector<std::tuple<SymbolKind, uint64_t, LinkedSymbol *>> sorted;
  sorted.reserve(held_.size());
  for (auto &[id, held] : held_)
    sorted.emplace_back(describe(held.symbol).kind, held.order, &held.symbol);
  sort(sorted);

  SymbolList symbols;
  symbols.reserve(sorted.size());
  for (auto &[kind, order, symbol] : sorted)
    symbols.push_back(std::move(*symbol));
  return symbols;
}

} // namespace postlink::passes
