#include "passes/image/extract.h"

#include "passes/image/symbol_copier.h"
#include "passes/sycl_ir.h"

#include <map>

using namespace llvm;

namespace postlink::passes {
namespace {

class Extractor {
public:
  Extractor(Module &module, Source &base, ArrayRef<Source *> inputs, TypeMerger *types)
      : module_(module), base_(base), inputs_(inputs), merging_(types != nullptr),
        copier_(module, types) {}

  Error copySymbols(const Recipe &recipe, std::vector<std::string> &entryPointNames) {
    for (const Ingredient &ingredient : recipe.ingredients) {
      if (ingredient.input >= inputs_.size() ||
          ingredient.symbol >= inputs_[ingredient.input]->symbols().size())
        return createStringError("the recipe does not fit its inputs");
      Source *source = inputs_[ingredient.input];
      parts_.push_back({ingredient, source, source->symbols()[ingredient.symbol]});
    }

    for (ArrayRef<Part> rest = parts_; !rest.empty();) {
      GlobalValue &original = *rest.front().original;
      SmallVector<GlobalValue *, 1> pieces{&original};
      while (original.hasAppendingLinkage() && pieces.size() < rest.size() &&
             rest[pieces.size()].original->getName() == original.getName())
        pieces.push_back(rest[pieces.size()].original);
      copier_.add(pieces, rest.front().ingredient);
      rest = rest.drop_front(pieces.size());
    }
    if (Error error = copier_.copyDefinitions())
      return error;

    for (const Part &part : parts_)
      if (part.ingredient.role == Role::EntryPoint)
        entryPointNames.push_back(copier_.copyOf(*part.original).getName().str());
    return Error::success();
  }

  void copyNamedMetadata() {
    for (NamedMDNode &list : base_.module().named_metadata()) {
      NamedMDNode *copy = module_.getOrInsertNamedMetadata(list.getName());
      // These two grow with the program, so only the image's share is looked at.
      if (list.getName() != metadata::compileUnits && list.getName() != metadata::executionModes)
        copyOperands(list, *copy);
    }
    copyAnnotations();
    copyCompileUnits();
  }

private:
  struct Part {
    Ingredient ingredient;
    Source *source;
    GlobalValue *original;
  };

  void copyOperands(NamedMDNode &list, NamedMDNode &copy) {
    // Most lists repeat one operand for each object of the link.
    MDNode *previous = nullptr;
    MDNode *mapped = nullptr;
    for (MDNode *node : list.operands()) {
      if (std::exchange(previous, node) != node)
        mapped = copier_.copyOf(*node);
      copy.addOperand(mapped);
    }
  }

  void copyAnnotations() {
    std::map<std::pair<uint32_t, size_t>, Source::Annotation> ordered;
    for (const Part &part : parts_)
      for (const Source::Annotation &annotation : part.source->annotationsOf(*part.original))
        if (merging_ || annotation.list->getName() == metadata::executionModes)
          ordered.insert({{part.ingredient.input, annotation.position}, annotation});
    for (auto &[position, annotation] : ordered)
      module_.getOrInsertNamedMetadata(annotation.list->getName())
          ->addOperand(copier_.copyOf(*annotation.node));
  }

  void copyCompileUnits() {
    if (!merging_)
      for (DICompileUnit *unit : base_.unitsWithConstants())
        copier_.copyOf(*unit);
    for (const Part &part : parts_) {
      SmallVector<DIGlobalVariableExpression *, 1> descriptions;
      if (auto *variable = dyn_cast<GlobalVariable>(part.original))
        variable->getDebugInfo(descriptions);
      for (DIGlobalVariableExpression *description : descriptions)
        if (DICompileUnit *unit = part.source->unitThatLists(*description))
          copier_.copyOf(*unit);
    }

    if (none_of(inputs_, [](Source *input) { return input->hasCompileUnits(); }))
      return;
    std::map<std::pair<size_t, size_t>, MDNode *> ordered;
    for (const DICompileUnit *unit : copier_.copiedCompileUnits())
      for (auto [number, input] : enumerate(inputs_))
        if (std::optional<size_t> position = input->positionOf(*unit))
          ordered[{number, *position}] = copier_.copyOf(*unit);
    for (auto &[position, unit] : ordered)
      module_.getOrInsertNamedMetadata(metadata::compileUnits)->addOperand(unit);
  }

  Module &module_;
  Source &base_;
  ArrayRef<Source *> inputs_;
  bool merging_;
  SymbolCopier copier_;
  std::vector<Part> parts_;
};

} // namespace

Expected<Image> extract(const Recipe &recipe, Source &base, ArrayRef<Source *> inputs,
                        TypeMerger *types) {
  const Module &facts = base.module();
  Image image;
  image.module = std::make_unique<Module>(facts.getModuleIdentifier(), facts.getContext());
  image.module->setSourceFileName(facts.getSourceFileName());
  image.module->setDataLayout(facts.getDataLayout());
  image.module->setTargetTriple(facts.getTargetTriple());
  image.module->setModuleInlineAsm(facts.getModuleInlineAsm());

  Extractor extractor(*image.module, base, inputs, types);
  if (Error error = extractor.copySymbols(recipe, image.entryPointNames))
    return error;
  extractor.copyNamedMetadata();
  return image;
}

} // namespace postlink::passes
