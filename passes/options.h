// Everything that shapes the pipeline's output, apart from the inputs themselves.
#pragma once

#include "passes/spirv/options.h"

#include <cstdint>
#include <optional>
#include <string>

namespace postlink::passes {

enum class SplitMode : uint8_t {
  None,   // the whole program, with aliases and preserved functions
  Single, // one image that holds the closure of all entry points
  Source,
  Kernel,
};

enum class SpecConstantMode : uint8_t { Keep, Native, Emulation };

enum class ImageForm : uint8_t {
  // One input that is already linked. Images keep its names and its order, as in DPC++.
  AsLinked,
  // Many inputs. Names and order follow from each image's own code, so that an edit elsewhere
  // in the program leaves its bytes alone.
  Canonical,
};

enum class Lto : uint8_t { Off, DeadArguments, Full };

struct Options {
  SplitMode split = SplitMode::None;
  SpecConstantMode specConstants = SpecConstantMode::Keep;
  ImageForm form = ImageForm::AsLinked;
  // For SplitMode::Source: divide images into groups of at most this many kernels, unless it is 0.
  uint32_t maxKernelGroupSize = 0;

  bool onlyKernelsAreEntryPoints = false;
  bool allowImageDependencies = false;
  bool defaultValueImages = false;
  // No table follows, so the image carries no split status.
  bool irOutputOnly = false;
  bool textualOutput = false;
  // Empties attributes that name source files. The SPIR-V translator ignores them.
  bool dropSourcePaths = false;
  // For textual input that states no source_filename.
  std::string sourceName;
  // If set, the code is SPIR-V for each image that the writer accepts.
  std::optional<spirv::TranslatorOptions> translator;

  Lto lto = Lto::Off;
  // 0 to 3, for Lto::Full.
  unsigned optimizationLevel = 2;
  bool lowerProperties = false;

  bool splitEsimd = false;
  bool lowerEsimd = false;
  bool esimdStatefulMemory = false;
  bool esimdSkipsOptimization = false;
  // Add no inline hints that the lowering can do without.
  bool esimdKeepsFunctions = false;

  bool emitNativeCpuProperties = false;
  bool emitDeviceGlobals = false;
  bool emitParamInfo = false;
  bool emitProgramMetadata = false;
  bool emitKernelNames = false;
  bool emitExportedSymbols = false;
  bool emitImportedSymbols = false;
};

} // namespace postlink::passes
