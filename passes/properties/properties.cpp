#include "passes/properties/properties.h"

#include "passes/lower/sanitizer.h"
#include "passes/properties/device_library_mask.h"
#include "passes/properties/native_cpu.h"
#include "passes/properties/spec_constant_properties.h"
#include "passes/sycl_ir.h"
#include "passes/targets.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

using namespace llvm;

namespace postlink::passes {
namespace {

constexpr StringLiteral exportedSymbols = "SYCL/exported symbols";
constexpr StringLiteral miscellany = "SYCL/misc properties";

void addOmittedArguments(const Module &module, PropertyTable &table) {
  // DPC++ lists them in the order of this very kind of hash table.
  DenseMap<StringRef, const Function *> byName;
  for (const Function &function : module)
    if (function.hasMetadata(metadata::omittedArguments))
      byName[function.getName()] = &function;

  PropertySet &set = table.sets["SYCL/kernel param opt"];
  for (auto [name, function] : byName) {
    SmallVector<uint64_t, 4> omitted = integersOf(*function, metadata::omittedArguments);
    Bits mask{std::string(divideCeil(omitted.size(), 8), '\0'), omitted.size()};
    for (auto [index, isOmitted] : enumerate(omitted))
      mask.bytes[index / 8] = static_cast<char>(mask.bytes[index / 8] | (isOmitted << (index % 8)));
    if (!omitted.empty())
      set[name.str()] = std::move(mask);
  }
}

void addSymbols(const Image &image, const Options &options, PropertyTable &table) {
  SmallVector<Function *, 4> entryPoints = image.entryPoints();
  if (options.emitExportedSymbols)
    for (const Function *function : entryPoints)
      if (function->getCallingConv() == CallingConv::SPIR_FUNC &&
          !function->hasFnAttribute(attribute::virtualFunction))
        table.add(exportedSymbols, function->getName(), 1U);
  if (options.emitKernelNames)
    for (const Function *function : entryPoints)
      if (isKernel(*function))
        table.add("SYCL/kernel names", function->getName(), 1U);
  if (options.emitImportedSymbols)
    for (const Function &function : *image.module)
      if (function.isDeclaration() && !function.hasFnAttribute(attribute::virtualFunction) &&
          (isBfloat16Conversion(function.getName()) ||
           (options.allowImageDependencies && isImportable(function))))
        table.add("SYCL/imported symbols", function.getName(), 1U);
}

void addProgramMetadata(const Module &module, PropertyTable &table) {
  constexpr StringLiteral set = "SYCL/program metadata";
  struct Row {
    StringRef kind;
    StringRef key;
    bool isList;
  };
  for (const Function &function : module) {
    for (Row row : {Row{metadata::workGroupSize, "reqd_work_group_size", true},
                    Row{metadata::subGroupSize, "reqd_sub_group_size", false},
                    Row{metadata::workGroupDimensions, "work_group_num_dim", false},
                    Row{metadata::maxWorkGroupSize, "max_work_group_size", true},
                    Row{metadata::maxLinearWorkGroupSize, "max_linear_work_group_size", false}}) {
      auto values = to_vector_of<uint32_t>(integersOf(function, row.kind));
      if (!values.empty())
        table.add(set, function.getName() + "@" + row.key,
                  row.isList ? PropertyValue(Bits::ofList<uint32_t>(values)) : values.front());
    }
  }
  for (const GlobalVariable &variable : module.globals())
    if (isDeviceGlobal(variable))
      table.add(set, uniqueIdOf(variable) + "@global_id_mapping", Bits::of(variable.getName()));
}

void addMiscellany(const Image &image, PropertyTable &table) {
  SmallVector<Function *, 4> entryPoints = image.entryPoints();
  auto addFirstAttribute = [&](StringRef name, StringRef key) {
    const auto *first = find_if(
        entryPoints, [&](const Function *function) { return function->hasFnAttribute(name); });
    if (first != entryPoints.end())
      table.add(miscellany, key, numberIn<uint32_t>((*first)->getFnAttribute(name)).value_or(0));
  };
  if (image.kind == CodeKind::Esimd)
    table.add(miscellany, "isEsimdImage", 1U);
  addFirstAttribute(attribute::registerAllocMode, attribute::registerAllocMode);
  addFirstAttribute(attribute::grfSize, attribute::grfSize);
  // The GPU driver rejects the option for an image that holds both kinds of code.
  if (image.kind != CodeKind::Mixed)
    addFirstAttribute(attribute::optLevel, "optLevel");
  if (StringRef sanitizer = sanitizerOf(*image.module); !sanitizer.empty())
    table.add(miscellany, "sanUsed", Bits::of(sanitizer));
}

void addAssertUsers(Module &module, PropertyTable &table) {
  Function *handler = module.getFunction(assertHandler);
  if (handler == nullptr)
    return;
  SetVector<Function *> callers;
  callers.insert(handler);
  for (size_t next = 0; next < callers.size(); ++next)
    for (CallInst *call : callsUsing(*callers[next]))
      callers.insert(call->getFunction());

  // Any kernel might reach a function that is called indirectly.
  if (any_of(drop_begin(callers), [](const Function *function) {
        return function->hasFnAttribute(attribute::addressTaken);
      })) {
    callers.clear();
    callers.insert_range(make_pointer_range(module));
  }
  for (const Function *function : callers)
    if (isSpirKernel(*function))
      table.add("SYCL/assert used", function->getName(), 1U);
}

void addImplicitLocalArguments(const Module &module, PropertyTable &table) {
  if (!targetsSpir(module))
    return;
  for (const Function &function : module) {
    if (!isSpirKernel(function) || !function.hasFnAttribute("sycl-work-group-static"))
      continue;
    const Argument *argument = find_if(function.args(), isImplicitLocalArgument);
    uint32_t position = argument != function.arg_end() ? argument->getArgNo()
                                                       : std::numeric_limits<uint32_t>::max();
    table.add("SYCL/implicit local arg", function.getName(), position);
  }
}

void addVariables(const Module &module, const Options &options, PropertyTable &table) {
  auto sizeIn = [](const GlobalVariable &variable, StringRef name) {
    return numberIn<uint32_t>(variable.getAttribute(name)).value_or(0);
  };
  if (options.emitDeviceGlobals)
    for (const GlobalVariable &variable : module.globals())
      if (isDeviceGlobal(variable))
        table.add("SYCL/device globals", uniqueIdOf(variable),
                  Bits::ofList<uint32_t>({sizeIn(variable, attribute::deviceGlobalSize),
                                          static_cast<uint32_t>(hasImageScope(variable))}));
  for (const GlobalVariable &variable : module.globals())
    if (variable.hasAttribute(attribute::hostPipe))
      table.add("SYCL/host pipes", uniqueIdOf(variable),
                Bits::ofList<uint32_t>(sizeIn(variable, "sycl-host-pipe-size")));
}

void addVirtualFunctions(const Module &module, PropertyTable &table) {
  constexpr StringLiteral set = "SYCL/virtual functions";
  // DPC++ joins them in the order of this very kind of hash table.
  StringSet<> used;
  for (const Function &function : module) {
    if (function.isDeclaration())
      continue;
    if (Attribute own = function.getFnAttribute(attribute::virtualFunction); own.isValid()) {
      table.add(set, "virtual-functions-set", Bits::of(own.getValueAsString()));
      break;
    }
    SmallVector<StringRef, 4> names;
    function.getFnAttribute(attribute::virtualCalls)
        .getValueAsString()
        .split(names, ',', -1, false);
    used.insert_range(names);
  }
  if (!used.empty())
    table.add(set, "uses-virtual-functions-set", Bits::of(join(used.keys(), ",")));
}

void addRegisteredKernels(const Module &module, PropertyTable &table) {
  const NamedMDNode *list = module.getNamedMetadata(metadata::registeredKernels);
  if (list == nullptr || list->getNumOperands() != 1)
    return;
  for (const MDOperand &operand : list->getOperand(0)->operands())
    if (auto *pair = dyn_cast_or_null<MDNode>(operand))
      table.add("SYCL/registered kernels", stringAt(pair, 0), Bits::of(stringAt(pair, 1)));
}

} // namespace

Description describe(const Image &image, const Options &options) {
  Module &module = *image.module;
  Description description;
  PropertyTable &table = description.properties;

  table.add("SYCL/devicelib req mask", "DeviceLibReqMask", deviceLibraryMask(module));
  description.requirements = addRequirements(image, options, table);
  addSpecConstants(module, table);
  if (options.emitParamInfo)
    addOmittedArguments(module, table);
  addSymbols(image, options, table);
  if (options.emitProgramMetadata)
    addProgramMetadata(module, table);
  addMiscellany(image, table);
  addAssertUsers(module, table);
  addImplicitLocalArguments(module, table);
  addVariables(module, options, table);
  if (image.hasDefaultValues)
    table.add(miscellany, "specConstsReplacedWithDefault", 1U);
  addVirtualFunctions(module, table);
  addRegisteredKernels(module, table);
  if (options.emitNativeCpuProperties)
    addNativeCpuProperties(image, table);
  return description;
}

PropertyTable describeBfloat16Library(const Module &module, bool native) {
  PropertyTable table;
  for (const Function &function : module)
    if (!function.isDeclaration() && function.getName().starts_with("__devicelib_") &&
        function.getCallingConv() == CallingConv::SPIR_FUNC)
      table.add(exportedSymbols, function.getName(), 1U);
  table.add("SYCL/devicelib metadata", "bfloat16", static_cast<uint32_t>(native));
  return table;
}

} // namespace postlink::passes
