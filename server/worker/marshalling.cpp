#include "server/worker/marshalling.h"

#include "passes/errors.h"
#include "proto/support/failure.h"

#include <csignal>

using namespace llvm;

namespace postlink::server {
namespace {

passes::SplitMode splitFrom(v1::Options::Split split) {
  switch (split) {
  case v1::Options::SPLIT_SOURCE:
    return passes::SplitMode::Source;
  case v1::Options::SPLIT_KERNEL:
    return passes::SplitMode::Kernel;
  case v1::Options::SPLIT_SINGLE:
    return passes::SplitMode::Single;
  case v1::Options::SPLIT_NONE:
    break;
  }
  return passes::SplitMode::None;
}

passes::SpecConstantMode specConstantsFrom(v1::Options::SpecConstants mode) {
  switch (mode) {
  case v1::Options::SPEC_CONSTANTS_NATIVE:
    return passes::SpecConstantMode::Native;
  case v1::Options::SPEC_CONSTANTS_EMULATION:
    return passes::SpecConstantMode::Emulation;
  case v1::Options::SPEC_CONSTANTS_KEEP:
    break;
  }
  return passes::SpecConstantMode::Keep;
}

passes::Lto ltoFrom(v1::Options::Lto lto) {
  switch (lto) {
  case v1::Options::LTO_DAE:
    return passes::Lto::DeadArguments;
  case v1::Options::LTO_FULL:
    return passes::Lto::Full;
  case v1::Options::LTO_OFF:
    break;
  }
  return passes::Lto::Off;
}

Error translateRefusal(const passes::RefusalError &refusal) {
  v1::Failure failure;
  failure.set_message(refusal.message());
  switch (refusal.reason()) {
  case passes::Refusal::UntestedProducer:
    failure.set_fallback_reason(v1::FALLBACK_UNTESTED_PRODUCER);
    break;
  case passes::Refusal::OpenMp:
    failure.set_fallback_reason(v1::FALLBACK_OPENMP);
    break;
  case passes::Refusal::Linkage:
    failure.set_fallback_reason(v1::FALLBACK_UNSUPPORTED_IR);
    break;
  case passes::Refusal::KernelUsedAsValue:
    failure.set_message("LLVM ERROR: " + refusal.message());
    failure.set_exit_code(128 + SIGABRT);
    break;
  }
  return toError(std::move(failure));
}

} // namespace

passes::Options optionsFrom(const v1::Options &message, bool linksManyInputs) {
  return {
      .split = splitFrom(message.split()),
      .specConstants = specConstantsFrom(message.spec_constants()),
      .form = linksManyInputs ? passes::ImageForm::Canonical : passes::ImageForm::AsLinked,
      .maxKernelGroupSize = message.max_kernel_group_size(),
      .onlyKernelsAreEntryPoints = message.emit_only_kernels_as_entry_points(),
      .allowImageDependencies = message.allow_device_image_dependencies(),
      .defaultValueImages = message.generate_default_spec_const_images(),
      .irOutputOnly = message.ir_output_only(),
      .textualOutput = message.textual(),
      .dropSourcePaths = message.drop_source_paths(),
      .sourceName = message.source_name(),
      .lto = ltoFrom(message.lto()),
      .optimizationLevel = std::min(message.optimization_level(), 3U),
      .lowerProperties = message.lower_properties(),
      .splitEsimd = message.split_esimd(),
      .lowerEsimd = message.lower_esimd(),
      .esimdStatefulMemory = message.esimd_stateful_memory(),
      .esimdSkipsOptimization = message.esimd_skips_optimization(),
      .esimdKeepsFunctions = message.esimd_keeps_functions(),
      .emitNativeCpuProperties = message.native_cpu_properties(),
      .emitDeviceGlobals = message.device_globals(),
      .emitParamInfo = message.emit_param_info(),
      .emitProgramMetadata = message.emit_program_metadata(),
      .emitKernelNames = message.emit_kernel_names(),
      .emitExportedSymbols = message.emit_exported_symbols(),
      .emitImportedSymbols = message.emit_imported_symbols(),
  };
}

passes::LinkTree treeFrom(const v1::LinkTree &message) {
  passes::LinkTree tree{.onlyNeeded = message.only_needed()};
  if (message.has_input())
    tree.input = message.input();
  for (const v1::LinkTree &child : message.children())
    tree.children.push_back(treeFrom(child));
  return tree;
}

void describeIn(v1::Image &message, const passes::FinishedImage &image) {
  for (const auto &[setName, entries] : image.description.properties.sets) {
    v1::PropertySet &set = *message.add_properties();
    set.set_name(setName.str());
    for (const auto &[name, value] : entries) {
      v1::Property &property = *set.add_properties();
      property.set_name(name);
      if (const auto *bits = std::get_if<passes::Bits>(&value)) {
        property.set_data(bits->bytes);
        property.set_bit_count(bits->count);
      } else {
        property.set_number(std::get<uint32_t>(value));
      }
    }
  }
  for (const std::string &name : image.entryPoints)
    message.add_entry_points(name);

  if (image.kind == passes::CodeKind::Esimd)
    message.set_esimd(true);
  if (image.hasDefaultValues)
    message.set_default_values(true);
  if (image.isSpirv)
    message.set_spirv(true);
  if (!image.declineReason.empty())
    message.set_spirv_decline_reason(image.declineReason);

  const passes::Requirements &needs = image.description.requirements;
  for (const auto &[number, name] : needs.aspects)
    message.add_aspects(name);
  if (needs.subGroupSize)
    message.set_sub_group_size(*needs.subGroupSize);
}

v1::Failure failureFrom(Error error) {
  return toFailure(handleErrors(std::move(error), translateRefusal));
}

} // namespace postlink::server
