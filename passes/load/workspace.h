// The inputs that a worker keeps loaded between jobs, in one context.
//
// The workspace is tied to a base: the input itself when it is already linked, else the program's
// merged header. The base fixes the context's tables, so equal jobs give equal bytes whatever was
// loaded before.
#pragma once

#include "passes/load/source.h"
#include "passes/load/type_merger.h"
#include "passes/options.h"

#include <llvm/ADT/StringMap.h>

#include <chrono>
#include <functional>

namespace postlink::passes {

// An input that is fetched only if it is not loaded yet. Equal ids mean equal bytes.
struct Input {
  std::string id;
  std::function<llvm::Expected<std::string>()> fetch;
};

class Workspace {
public:
  // Starts a job. Sources from an earlier call must not be used after this.
  llvm::Expected<Source &> open(const Input &base, ImageForm form);
  // A further input of the open job.
  llvm::Expected<Source &> source(const Input &input);
  void close() { state_.reset(); }

  // Null when types are kept as they are.
  TypeMerger *types() { return state_->form == ImageForm::Canonical ? &state_->types : nullptr; }

private:
  struct State {
    llvm::LLVMContext context;
    TypeMerger types;
    llvm::StringMap<std::unique_ptr<Source>> sources;
    std::string baseId;
    ImageForm form = ImageForm::AsLinked;
    size_t registeredNames = 0;
    size_t largestSource = 0;
    std::chrono::steady_clock::time_point nextMeasurement;
  };

  bool isWornOut();

  std::unique_ptr<State> state_;
};

} // namespace postlink::passes
