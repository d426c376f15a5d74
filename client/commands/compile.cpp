#include "client/commands/compile.h"

#include "client/formats/device_code.h"
#include "client/formats/report.h"
#include "client/formats/table_writer.h"
#include "client/rpc/request.h"
#include "client/toolchain/real_tools.h"
#include "client/toolchain/tool_command.h"
#include "proto/support/files.h"
#include "proto/support/translator_flags.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <set>

using namespace llvm;

namespace postlink::client {
namespace {

// Without llvm-spirv and a farm, the built-in writer alone has to do.
Error addTranslator(v1::Job &job, const Settings &settings) {
  std::vector<std::string> flags = makeTranslatorFlags(/*targetsCpu=*/false);
  Expected<std::string> program = findTool("llvm-spirv", settings);
  if (!program && settings.farm.address().empty()) {
    if (!settings.usesSpirvWriter)
      return program.takeError();
    consumeError(program.takeError());
    job.mutable_link()->mutable_translator_flags()->Add(flags.begin(), flags.end());
    return Error::success();
  }

  v1::Backend &backend = *job.add_backends();
  backend.add_arguments()->set_text("-o");
  backend.add_arguments()->set_file(v1::Argument::FILE_OUTPUT);
  for (const std::string &flag : flags)
    backend.add_arguments()->set_text(flag);
  backend.add_arguments()->set_file(v1::Argument::FILE_INPUT);
  if (program)
    setProgramAndContext(backend, *program);
  // With no program, the farm uses its own.
  consumeError(program.takeError());
  return Error::success();
}

class Inputs {
public:
  Inputs(Request &request, std::string target) : request_(request), target_(std::move(target)) {}

  Error addTo(v1::LinkTree &tree, ArrayRef<std::string> paths) {
    for (const std::string &path : paths) {
      Expected<const ScannedFile &> file = reader_.scan(path);
      if (!file)
        return file.takeError();
      if (file->kind == FileKind::Other)
        tree.add_children()->set_input(request_.addInput(path, file->bytes));
      if (file->hasOpaqueMembers)
        return createStringError(path + ": error: a member is not a 64-bit ELF object");
      for (StringRef target :
           map_range(file->code, [](auto &code) { return StringRef(code.target); }))
        if (target.consume_front("sycl-"))
          seen_.insert(target.str());
      for (const DeviceCode &code : file->code)
        if (isWanted(code.target))
          tree.add_children()->set_input(request_.addInput(code.owner, code.bytes));
    }
    if (target_.empty() && seen_.size() > 1)
      return createStringError("the inputs hold code for " + join(seen_, " and ") +
                               "; choose one with --target");
    return Error::success();
  }

  Error noCode() const {
    return createStringError(seen_.empty()
                                 ? "the inputs hold no SYCL device code"
                                 : "the inputs hold code only for " + join(seen_, " and "));
  }

private:
  bool isWanted(StringRef target) const {
    return target.consume_front("sycl-") &&
           (target_.empty() || target == target_ || target.starts_with(target_ + "-"));
  }

  Request &request_;
  std::string target_;
  ObjectReader reader_;
  std::set<std::string> seen_;
};

v1::Options pipelineOptions(const CompileOptions &given, const Settings &settings) {
  v1::Options options;
  options.set_split(given.split);
  options.set_spec_constants(given.specConstants);
  options.set_emit_only_kernels_as_entry_points(true);
  options.set_device_globals(true);
  options.set_emit_param_info(true);
  options.set_emit_exported_symbols(true);
  options.set_emit_imported_symbols(true);
  options.set_verify_inputs(true);
  options.set_lower_properties(true);
  options.set_native_cpu_properties(true);
  options.set_split_esimd(!given.keepEsimdWithScalarCode);
  options.set_lower_esimd(true);
  options.set_esimd_keeps_functions(given.optimizationLevel == 0 || settings.debugEsimd);
  options.set_lto(given.lto.value_or(settings.lto.value_or(v1::Options::LTO_DAE)));
  if (options.lto() == v1::Options::LTO_FULL)
    options.set_optimization_level(given.optimizationLevel);
  options.set_textual(given.emit == Emit::Text);
  options.set_drop_source_paths(given.emit == Emit::Spirv);
  return options;
}

} // namespace

Error compile(const CompileOptions &options, Session &session) {
  Request request;
  Inputs inputs(request, options.target);
  v1::LinkTree withLibraries;
  withLibraries.set_only_needed(true);
  v1::LinkTree &program = *withLibraries.add_children();
  if (Error error = inputs.addTo(program, options.inputs))
    return error;
  if (program.children().empty())
    return inputs.noCode();
  if (Error error = inputs.addTo(withLibraries, options.deviceLibraries))
    return error;

  v1::DeviceLink &link = *request.job().mutable_link();
  *link.mutable_options() = pipelineOptions(options, session.settings());
  if (request.job().inputs_size() > 1)
    *link.mutable_tree() = withLibraries.children_size() > 1 ? withLibraries : program;
  // DPC++ keeps these beside its other device libraries, and makes images of them.
  for (const std::string &library : options.deviceLibraries)
    if (request.addBfloat16Libraries(sys::path::parent_path(library)))
      break;
  if (options.emit == Emit::Spirv)
    if (Error error = addTranslator(request.job(), session.settings()))
      return error;

  if (std::error_code code =
          sys::fs::create_directories(options.outputFolder, true, sys::fs::all_all))
    return fileError("create the folder", options.outputFolder, code);
  constexpr std::array extensions{".bc", ".ll", ".spv"};
  TableWriter writer({.prefix = pathIn(options.outputFolder, "images"),
                      .codeExtension = extensions.at(static_cast<size_t>(options.emit)),
                      .tables = {{"", pathIn(options.outputFolder, "images.table")}}},
                     /*numberedByGroup=*/true);
  Expected<v1::Outcome> outcome = request.run(session, [&](v1::Image image) -> Error {
    if (image.has_spirv_decline_reason() && request.job().backends().empty())
      return createStringError("an image needs DPC++'s llvm-spirv because of " +
                               image.spirv_decline_reason() +
                               "; put DPC++ on PATH or set POSTLINK_TOOLCHAIN to its prefix");
    return writer.add(std::move(image));
  });
  if (!outcome)
    return outcome.takeError();
  if (Error error = writer.finish())
    return error;
  session.journal().save(options.outputFolder, session.settings());
  if (outcome->missing_bfloat16_libraries() != 0)
    outcome->add_warnings("bfloat16 conversions stay undefined: DPC++'s two libraries for them "
                          "are not beside any --device-lib");
  printMessages(*outcome, writer.images(),
                options.inputs.size() == 1 ? options.inputs.front() : "the program");
  return Error::success();
}

} // namespace postlink::client
