#include "client/toolchain/post_link_flags.h"

#include "proto/support/failure.h"
#include "proto/support/files.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::client {
namespace {

// LLVM's own parser, so that every spelling that the real tool takes works here too.
struct Flags {
  using Switch = cl::opt<bool>;
  using Text = cl::opt<std::string>;

  Text input{cl::Positional, cl::init("-")};
  cl::list<std::string> outputs{"o"};
  Text outputFolder{"out-dir"};
  Text deviceLibraries{"device-lib-dir"};
  Text split{"split"};
  Text specConstants{"spec-const"};

  Switch irOutputOnly{"ir-output-only"};
  Switch textual{"S"};
  Switch properties{"properties"};
  Switch symbols{"symbols"};
  Switch paramInfo{"emit-param-info"};
  Switch programMetadata{"emit-program-metadata"};
  Switch kernelNames{"emit-kernel-names"};
  Switch exportedSymbols{"emit-exported-symbols"};
  Switch importedSymbols{"emit-imported-symbols"};
  Switch onlyKernels{"emit-only-kernels-as-entry-points"};
  Switch deviceGlobals{"device-globals"};
  Switch imageDependencies{"allow-device-image-dependencies"};
  Switch defaultValueImages{"generate-device-image-default-spec-consts"};

  Switch splitEsimd{"split-esimd"};
  Switch lowerEsimd{"lower-esimd"};
  Switch statelessMemory{"lower-esimd-force-stateless-mem", cl::init(true)};
  Switch noEsimdOptimization{"force-disable-esimd-opt"};

  // Only link-time optimization reads the level.
  Switch o0{"O0"}, o1{"O1"}, o2{"O2"}, o3{"O3"}, os{"Os"}, oz{"Oz"};
  // These change nothing in the output.
  Switch force{"f"};
  Switch timePasses{"time-passes"};
};

bool isGiven(const cl::Option &option) { return option.getNumOccurrences() > 0; }

Error unknownValue(const Flags::Text &option) {
  return makeFallbackError(v1::FALLBACK_UNKNOWN_FLAG, "sycl-post-link: for the --" + option.ArgStr +
                                                          " option: Cannot find option named '" +
                                                          option.getValue() + "'!");
}

// Before the parser runs, because it would print its own complaint.
Error checkFlagsAreKnown(ArrayRef<const char *> arguments) {
  for (size_t index = 1; index < arguments.size() && StringRef(arguments[index]) != "--"; ++index) {
    StringRef text = arguments[index];
    if (!text.starts_with("-") || text == "-")
      continue;
    StringRef name = text.ltrim('-').split('=').first;
    if (name.starts_with("ompoffload-"))
      return makeFallbackError(v1::FALLBACK_OPENMP,
                               "sycl-post-link: postlink does not do OpenMP offload");
    const cl::Option *option = cl::SubCommand::getTopLevel().OptionsMap.lookup(name);
    if (option == nullptr)
      return makeFallbackError(v1::FALLBACK_UNKNOWN_FLAG,
                               "sycl-post-link: Unknown command line argument '" + text + "'.");
    if (option->getValueExpectedFlag() == cl::ValueRequired && !text.contains('='))
      ++index;
  }
  return Error::success();
}

std::vector<std::string> behaviourOf(const Flags &flags) {
  std::vector<std::string> arguments;
  for (const Flags::Text *option : {&flags.split, &flags.specConstants, &flags.deviceLibraries})
    if (isGiven(*option))
      arguments.push_back(("-" + option->ArgStr + "=" + option->getValue()).str());
  for (const Flags::Switch *option :
       {&flags.paramInfo, &flags.programMetadata, &flags.kernelNames, &flags.exportedSymbols,
        &flags.importedSymbols, &flags.onlyKernels, &flags.deviceGlobals, &flags.imageDependencies,
        &flags.defaultValueImages, &flags.splitEsimd, &flags.lowerEsimd, &flags.statelessMemory,
        &flags.noEsimdOptimization})
    if (isGiven(*option))
      arguments.push_back(("-" + option->ArgStr + (option->getValue() ? "" : "=false")).str());
  return arguments;
}

Error checkCombination(const Flags &flags) {
  if (!flags.symbols &&
      none_of(
          std::initializer_list<const cl::Option *>{
              &flags.split, &flags.specConstants, &flags.properties, &flags.paramInfo,
              &flags.programMetadata, &flags.kernelNames, &flags.exportedSymbols,
              &flags.importedSymbols, &flags.deviceGlobals, &flags.splitEsimd, &flags.lowerEsimd},
          [](const cl::Option *option) { return isGiven(*option); }))
    return createStringError("no actions specified; try --help for usage info");
  if (!flags.irOutputOnly)
    return Error::success();

  auto conflict = [](const Twine &name) {
    return createStringError("error: -" + name + " can't be used with -ir-output-only");
  };
  if (isGiven(flags.split) && flags.split != "auto")
    return conflict("split=");
  for (const Flags::Switch *option :
       {&flags.splitEsimd, &flags.symbols, &flags.properties, &flags.paramInfo,
        &flags.programMetadata, &flags.kernelNames, &flags.exportedSymbols, &flags.importedSymbols,
        &flags.defaultValueImages})
    if (option == &flags.symbols ? option->getValue() : isGiven(*option))
      return conflict(option->ArgStr);
  return Error::success();
}

Expected<v1::Options> optionsOf(const Flags &flags) {
  v1::Options options;
  if (flags.split == "kernel")
    options.set_split(v1::Options::SPLIT_KERNEL);
  else if (flags.split == "source" || flags.split == "auto")
    options.set_split(flags.irOutputOnly ? v1::Options::SPLIT_SINGLE : v1::Options::SPLIT_SOURCE);
  else if (isGiven(flags.split))
    return unknownValue(flags.split);

  if (flags.specConstants == "native")
    options.set_spec_constants(v1::Options::SPEC_CONSTANTS_NATIVE);
  else if (flags.specConstants == "emulation")
    options.set_spec_constants(v1::Options::SPEC_CONSTANTS_EMULATION);
  else if (isGiven(flags.specConstants))
    return unknownValue(flags.specConstants);

  options.set_emit_only_kernels_as_entry_points(flags.onlyKernels);
  options.set_allow_device_image_dependencies(flags.imageDependencies);
  options.set_generate_default_spec_const_images(isGiven(flags.defaultValueImages));
  options.set_ir_output_only(flags.irOutputOnly);
  options.set_device_globals(flags.deviceGlobals);
  options.set_emit_param_info(flags.paramInfo && flags.properties);
  options.set_emit_program_metadata(flags.programMetadata);
  options.set_emit_kernel_names(flags.kernelNames);
  options.set_emit_exported_symbols(flags.exportedSymbols);
  options.set_emit_imported_symbols(flags.importedSymbols);
  options.set_split_esimd(flags.splitEsimd);
  options.set_lower_esimd(flags.lowerEsimd);
  options.set_esimd_stateful_memory(!flags.statelessMemory);
  options.set_esimd_skips_optimization(flags.noEsimdOptimization);
  for (auto [level, option] : enumerate(std::array{&flags.o0, &flags.o1, &flags.o2, &flags.o3}))
    if (*option)
      options.set_optimization_level(level);
  options.set_textual(flags.textual);
  options.set_tested_producers_only(true);
  return options;
}

TableLayout layoutOf(const Flags &flags) {
  TableLayout layout{.codeExtension = flags.textual ? ".ll" : ".bc",
                     .withProperties = flags.properties,
                     .withSymbols = flags.symbols};
  for (StringRef output : flags.outputs) {
    auto [target, path] = output.split(',');
    layout.tables.push_back(path.empty() ? Table{"", target.str()}
                                         : Table{target.str(), path.str()});
  }
  if (layout.tables.empty()) {
    StringRef imageExtension = flags.textual ? ".out.ll" : ".out";
    layout.tables.push_back(
        {"",
         (sys::path::stem(flags.input) + (flags.irOutputOnly ? imageExtension : ".files")).str()});
  }
  StringRef first = layout.tables.front().path;
  layout.prefix = pathIn(isGiven(flags.outputFolder) ? StringRef(flags.outputFolder.getValue())
                                                     : sys::path::parent_path(first),
                         sys::path::stem(first));
  return layout;
}

} // namespace

Expected<PostLinkFlags> parsePostLinkFlags(ArrayRef<std::string> arguments) {
  // The parser is global. This also forgets LLVM's own flags, so --help goes to the real tool.
  cl::ResetCommandLineParser();
  Flags flags;
  auto unregister = make_scope_exit(cl::ResetCommandLineParser);
  auto pointers = map_to_vector(arguments, [](const std::string &text) { return text.c_str(); });
  BumpPtrAllocator allocator;
  if (Error error =
          cl::ExpansionContext(allocator, cl::TokenizeGNUCommandLine).expandResponseFiles(pointers))
    return error;
  if (Error error = checkFlagsAreKnown(pointers))
    return error;

  std::string complaints;
  raw_string_ostream out(complaints);
  bool parsed =
      cl::ParseCommandLineOptions(static_cast<int>(pointers.size()), pointers.data(), "", &out);

  if (!parsed)
    return createStringError(StringRef(complaints).rtrim());

  PostLinkFlags result{.program = arguments.front(),
                       .input = flags.input,
                       .behaviour = behaviourOf(flags),
                       .layout = layoutOf(flags),
                       .outputWasNamed = isGiven(flags.outputs)};
  if (Error error = optionsOf(flags).moveInto(result.options))
    return error;
  if (Error error = checkCombination(flags))
    return error;
  if (isGiven(flags.deviceLibraries))
    result.deviceLibraryFolder = flags.deviceLibraries;
  return result;
}

} // namespace postlink::client
