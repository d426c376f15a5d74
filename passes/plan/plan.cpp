#include "passes/plan/plan.h"

#include "passes/load/header.h"
#include "passes/plan/checks.h"
#include "passes/plan/dependency_graph.h"
#include "passes/plan/grouping_obstacles.h"
#include "passes/plan/kernel_groups.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include <map>

using namespace llvm;

namespace postlink::passes {
namespace {

// In descending order of their keys, as DPC++ numbers its images.
std::vector<Group> groupEntryPoints(const Program &program, const Options &options) {
  std::map<StringRef, Group, std::greater<>> byKey;
  for (uint32_t place = 0; place < program.symbols.size(); ++place) {
    const Symbol &symbol = program.at(place);
    if (!program.symbols[place].defined ||
        !isEntryPoint(symbol.entry, options.onlyKernelsAreEntryPoints))
      continue;
    StringRef key;
    if (options.split == SplitMode::Kernel)
      key = symbol.name;
    else if (options.split == SplitMode::Source)
      key = symbol.splitKey;
    byKey[key].push_back(place);
  }

  std::vector<Group> groups;
  groups.reserve(byKey.size());
  for (auto &[key, group] : byKey)
    groups.push_back(std::move(group));
  return groups;
}

class ImagePlanner {
public:
  ImagePlanner(const Program &program, const DependencyGraph &graph, const Options &options)
      : program_(program), graph_(graph), options_(options), choices_(program.symbols.size()) {}

  PlannedImage closureOf(const Group &group) {
    for (uint32_t place : group)
      take(place, Role::EntryPoint);
    for (uint32_t place : graph_.sharedRoots())
      take(place, Role::Definition);
    while (!unscanned_.empty())
      scan(unscanned_.pop_back_val());
    return finish(Scope::Closure, group);
  }

  PlannedImage wholeProgram(const Group &entryPoints) {
    for (uint32_t place : entryPoints)
      take(place, Role::EntryPoint);
    for (auto [place, symbol] : enumerate(program_.symbols))
      if (!graph_.isErased(place))
        take(place, symbol.defined ? Role::Definition : Role::Declaration);
    return finish(Scope::WholeProgram, entryPoints);
  }

private:
  struct Choice {
    Role role;
    // For a symbol that no input defines: the declaration in an input that the image has anyway.
    std::optional<Origin> declaration;
  };

  void take(uint32_t place, Role role, std::optional<Origin> declaration = {}) {
    if (choices_[place])
      return;
    choices_[place] = Choice{role, declaration};
    taken_.push_back(place);
    if (role != Role::Declaration)
      unscanned_.push_back(place);
  }

  void scan(uint32_t user) {
    for (const DependencyGraph::Edge &edge : graph_.mentions(user)) {
      if (graph_.isCopiedIntoUsers(edge.target))
        take(edge.target, Role::Definition);
      else if (program_.symbols[edge.target].defined)
        take(edge.target, Role::Declaration);
      else
        take(edge.target, Role::Declaration, edge.seenAs);
    }

    // DPC++ does not follow the indirect calls of a function that other images may import.
    const Symbol &symbol = program_.at(user);
    if (options_.allowImageDependencies && symbol.has(Trait::Importable))
      return;
    for (uint64_t signature : symbol.indirectCalls)
      for (uint32_t callee : graph_.calleesOf(signature))
        if (program_.symbols[callee].defined)
          define(callee);
  }

  // Unlike a mention, an indirect call also copies an importable function.
  void define(uint32_t place) {
    std::optional<Choice> &choice = choices_[place];
    if (choice && choice->role == Role::Declaration) {
      choice->role = Role::Definition;
      unscanned_.push_back(place);
    }
    take(place, Role::Definition);
  }

  PlannedImage finish(Scope scope, const Group &group) {
    PlannedImage image;
    image.recipe.scope = scope;
    if (!group.empty()) {
      image.home = program_.symbols[group.front()].origins.front();
      StringRef file = program_.at(image.home).getSourceFile();
      if (all_of(group, [&](uint32_t index) { return program_.at(index).getSourceFile() == file; }))
        image.sourceFile = file;
    }

    SmallDenseMap<uint32_t, uint32_t, 8> ownInputs;
    sort(taken_);
    for (uint32_t place : taken_) {
      Choice choice = std::exchange(choices_[place], {}).value_or(Choice{});
      const LinkedSymbol &linked = program_.symbols[place];
      for (Origin origin : choice.declaration ? ArrayRef(*choice.declaration) : linked.origins) {
        auto [own, isNew] = ownInputs.try_emplace(origin.input, image.inputs.size());
        if (isNew)
          image.inputs.push_back(origin.input);
        image.recipe.ingredients.push_back(
            {own->second, origin.symbol, choice.role, linked.visibility, linked.unnamedAddress});
        const Symbol &symbol = program_.at(origin);
        if (choice.role != Role::Declaration && symbol.kind == SymbolKind::Function)
          image.size += symbol.size;
      }
    }
    taken_.clear();
    unscanned_.clear();
    return image;
  }

  const Program &program_;
  const DependencyGraph &graph_;
  const Options &options_;
  // Reset through `taken_`, so that an image costs nothing for the symbols that it lacks.
  std::vector<std::optional<Choice>> choices_;
  std::vector<uint32_t> taken_;
  SmallVector<uint32_t, 32> unscanned_;
};

// Appends the image of `entryPoints`, or one image for each of its kernel groups.
void addImages(const Group &entryPoints, const Program &program, const Options &options,
               ImagePlanner &planner, std::vector<PlannedImage> &images) {
  PlannedImage whole = planner.closureOf(entryPoints);
  std::vector<Group> kernelGroups;
  if (options.split == SplitMode::Source && options.maxKernelGroupSize != 0)
    kernelGroups =
        groupKernels(map_to_vector(entryPoints, [&](uint32_t index) { return &program.at(index); }),
                     options.maxKernelGroupSize);
  if (kernelGroups.size() > 1)
    whole.groupingObstacle = findGroupingObstacle(whole, program.inputs, options).value_or("");
  if (kernelGroups.size() <= 1 || !whole.groupingObstacle.empty()) {
    images.push_back(std::move(whole));
    return;
  }

  for (Group &group : kernelGroups) {
    for (uint32_t &index : group)
      index = entryPoints[index];
    images.push_back(planner.closureOf(group));
    images.back().continuesPrevious = &group != &kernelGroups.front();
  }
}

} // namespace

Expected<Plan> plan(ArrayRef<Summary> inputs, const LinkTree &tree, const Options &options) {
  Expected<Program> program = resolve(inputs, tree);
  if (!program)
    return program.takeError();
  Plan result;
  result.warnings = std::move(program->warnings);

  if (options.form == ImageForm::Canonical) {
    auto headers =
        map_to_vector(inputs, [](const Summary &input) { return StringRef(input.header); });
    if (Error error = mergeHeaders(headers).moveInto(result.header))
      return error;
  }

  for (uint32_t place = 0; place < program->symbols.size(); ++place)
    if (Error error = checkSupported(program->at(place).traits))
      return error;

  DependencyGraph graph(*program, options);
  std::vector<Group> groups = groupEntryPoints(*program, options);
  if (options.emitDeviceGlobals)
    if (Error error = checkImageScopes(*program, graph, groups))
      return error;

  ImagePlanner planner(*program, graph, options);
  if (options.split != SplitMode::None && !groups.empty()) {
    for (const Group &group : groups)
      addImages(group, *program, options, planner, result.images);
  } else if (options.form == ImageForm::Canonical) {
    result.images.push_back(planner.wholeProgram(groups.empty() ? Group() : groups.front()));
  } else {
    result.images.emplace_back().inputs = {0};
  }
  return result;
}

} // namespace postlink::passes
