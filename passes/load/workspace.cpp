#include "passes/load/workspace.h"

#include "passes/load/context_tables.h"

#include <llvm/Support/Process.h>

using namespace llvm;

namespace postlink::passes {

// A context frees no constants or metadata, so the only way to shrink it is to start again. The
// allowance is about what the largest input takes when read in full, which keeps reloading rare.
bool Workspace::isWornOut() {
  if (countRegisteredNames(state_->context) != state_->registeredNames)
    return true;
  auto started = std::chrono::steady_clock::now();
  if (started < state_->nextMeasurement)
    return false;
  size_t used = sys::Process::GetMallocUsage();
  // Measuring walks the whole heap, so it gets a small share of the time.
  constexpr int timeBetween = 50;
  state_->nextMeasurement = started + (timeBetween * (std::chrono::steady_clock::now() - started));

  constexpr size_t smallestAllowance = size_t{40} << 20;
  constexpr size_t memoryPerInputByte = 16;
  return used > smallestAllowance + (memoryPerInputByte * state_->largestSource);
}

Expected<Source &> Workspace::open(const Input &base, ImageForm form) {
  if (state_ && state_->baseId == base.id && state_->form == form && !isWornOut()) {
    state_->types.startImage();
    return source(base);
  }

  close();
  state_ = std::make_unique<State>();
  state_->form = form;
  Expected<Source &> loaded = source(base);
  if (loaded) {
    // After the input's own kinds, whose order decides the order of attachments.
    registerKnownNames(state_->context);
    state_->registeredNames = countRegisteredNames(state_->context);
    state_->baseId = base.id;
  }
  return loaded;
}

Expected<Source &> Workspace::source(const Input &input) {
  if (auto found = state_->sources.find(input.id); found != state_->sources.end())
    return *found->second;

  Expected<std::string> bytes = input.fetch();
  if (!bytes)
    return bytes.takeError();
  auto loaded = Source::load(std::move(*bytes), state_->context);
  if (!loaded)
    return loaded.takeError();
  if (state_->form == ImageForm::Canonical) {
    state_->types.adopt((*loaded)->module());
    (*loaded)->dropUnreferencedDebugInfo();
  }
  state_->largestSource = std::max(state_->largestSource, (*loaded)->bytes().size());
  return *(state_->sources[input.id] = std::move(*loaded));
}

} // namespace postlink::passes
