#include "client/link/post_link.h"

#include "client/formats/replace_file.h"
#include "client/formats/report.h"
#include "client/link/verify.h"

using namespace llvm;

namespace postlink::client {
namespace {

// The job's own failure is the user's error, and no difference.
Error checkBeforeWriting(const PostLinkFlags &flags, const Request &request, Session &session) {
  Error error =
      request.run(session, [](const v1::Image &) { return Error::success(); }).takeError();
  return error ? std::move(error) : verifyPostLink(request, flags, session);
}

} // namespace

void applyFlags(const PostLinkFlags &flags, const Settings &settings, Request &request) {
  v1::DeviceLink &link = *request.job().mutable_link();
  v1::Options &options = *link.mutable_options() = flags.options;
  options.set_lto(settings.lto.value_or(v1::Options::LTO_OFF));
  options.set_esimd_keeps_functions(settings.debugEsimd);
  options.set_native_cpu_properties(settings.nativeCpuProperties);
  // Or another -O would cost every cache hit.
  if (options.lto() != v1::Options::LTO_FULL)
    options.clear_optimization_level();
  for (const Table &table : flags.layout.tables)
    link.add_targets(table.target);
  if (flags.deviceLibraryFolder && !flags.options.ir_output_only())
    request.addBfloat16Libraries(*flags.deviceLibraryFolder);
}

void printPostLinkMessages(const PostLinkFlags &flags, const v1::Outcome &outcome,
                           ArrayRef<v1::Image> images, StringRef linked) {
  printMessages(outcome, images, linked);
  if (flags.deviceLibraryFolder && !flags.options.ir_output_only())
    for (uint32_t count = 0; count < outcome.missing_bfloat16_libraries(); ++count)
      errs() << "sycl-post-link NOTE: fail to load bfloat16 device library modules\n";
}

Error writePostLinkFiles(const PostLinkFlags &flags, const Request &request, Session &session,
                         StringRef linked) {
  if (flags.options.ir_output_only()) {
    v1::Image only;
    Expected<v1::Outcome> outcome = request.run(session, [&](v1::Image image) {
      only = std::move(image);
      return Error::success();
    });
    if (!outcome)
      return outcome.takeError();
    printPostLinkMessages(flags, *outcome, only, linked);
    return replaceFile(flags.layout.tables.front().path, only.code());
  }

  if (session.settings().verify)
    if (Error error = checkBeforeWriting(flags, request, session))
      return error;
  TableWriter writer(flags.layout,
                     flags.outputWasNamed && !flags.options.generate_default_spec_const_images());
  Expected<v1::Outcome> outcome =
      request.run(session, [&](v1::Image image) { return writer.add(std::move(image)); });
  if (!outcome)
    return outcome.takeError();
  bool keepsInput = !flags.outputWasNamed && !outcome->rewritten() && writer.images().size() == 1;
  if (Error error = writer.finish(keepsInput ? flags.input : ""))
    return error;
  printPostLinkMessages(flags, *outcome, writer.images(), linked);
  if (keepsInput)
    errs() << "sycl-post-link NOTE: no modifications to the input LLVM IR have been made\n";
  return Error::success();
}

} // namespace postlink::client
