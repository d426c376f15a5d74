#include "client/rpc/request.h"

#include "client/formats/table_file.h"
#include "client/journal/job_record.h"
#include "client/rpc/progress.h"
#include "proto/digest.h"
#include "proto/rpc/run_call.h"
#include "proto/support/failure.h"
#include "proto/support/files.h"
#include "proto/support/limits.h"

using namespace llvm;

namespace postlink::client {

uint32_t Request::addInput(std::string name, StringRef bytes) {
  // run() refuses one that is too large, so it is not worth reading.
  BlobId::of(bytes.size() > maxInputBytes ? "" : bytes)
      .writeTo(*job_.add_inputs()->mutable_digest());
  names_.push_back(std::move(name));
  contents_.push_back(bytes);
  return names_.size() - 1;
}

uint32_t Request::addInput(std::string name, std::unique_ptr<MemoryBuffer> file) {
  return addInput(std::move(name), files_.emplace_back(std::move(file))->getBuffer());
}

bool Request::addBfloat16Libraries(StringRef folder) {
  auto add = [&](StringRef name) -> std::optional<uint32_t> {
    std::string path = pathIn(folder, name);
    auto file = MemoryBuffer::getFile(path);
    return file ? std::optional(addInput(path, std::move(*file))) : std::nullopt;
  };
  if (auto input = add("libsycl-fallback-bfloat16.bc"))
    job_.mutable_link()->set_bfloat16_fallback_input(*input);
  if (auto input = add("libsycl-native-bfloat16.bc"))
    job_.mutable_link()->set_bfloat16_native_input(*input);
  return job_.link().has_bfloat16_fallback_input() || job_.link().has_bfloat16_native_input();
}

std::string Request::withNames(StringRef message) const {
  constexpr StringLiteral opening = "<input ";
  std::string text;
  while (message.contains(opening)) {
    auto [before, after] = message.split(opening);
    text += before;
    message = after;
    size_t input = 0;
    if (!after.consumeInteger(10, input) && after.consume_front(">") && input < names_.size()) {
      text += names_[input];
      message = after;
    } else {
      text += opening;
    }
  }
  return text += message;
}

Expected<v1::Outcome> Request::run(Session &session, ImageHandler handle) const {
  for (auto [name, bytes] : zip(names_, contents_))
    if (bytes.size() > maxInputBytes)
      return makeFallbackError(v1::FALLBACK_UNSUPPORTED_IR, name + " is over the limit of " +
                                                                Twine(maxInputBytes >> 30) +
                                                                " GiB for one module");

  const Settings &settings = session.settings();
  v1::Job job = job_;
  job.set_salt(settings.salt);
  job.set_recompute(settings.recompute);
  job.set_use_spirv_writer(settings.usesSpirvWriter);
  if (!settings.farm.address().empty())
    *job.mutable_farm() = settings.farm;

  job.set_send_steps(true);
  job.set_send_progress(ProgressLine::isWanted());

  Journal::Phase phase(session.journal(), job.has_link() ? "the device link" : "the back ends");
  ProgressLine progress;
  std::vector<record::Job::Image> noted;
  RunCall call(job, {.input = [&](uint32_t index) { return contents_[index]; },
                     .image =
                         [&](v1::Image image) {
                           noted.push_back(noteOf(image));
                           return handle(std::move(image));
                         },
                     .activity = [&](const v1::Progress &state) { progress.show(state); },
                     .uploaded = afterUploads_});
  if (Error error =
          session.connection().call([&](Connection::Stub &stub, grpc::ClientContext &context) {
            return call.attempt(stub, context);
          }))
    return error;

  v1::Outcome outcome = call.takeOutcome();
  if (outcome.has_failure()) {
    outcome.mutable_failure()->set_message(withNames(outcome.failure().message()));
    return toError(outcome.failure());
  }
  for (std::string &warning : *outcome.mutable_warnings())
    warning = withNames(warning);

  session.journal().addJob(recordOf(job, names_, outcome, noted));
  return outcome;
}

Expected<std::vector<v1::Image>> Request::collect(Session &session, v1::Outcome *outcome) const {
  std::vector<v1::Image> images;
  Expected<v1::Outcome> finished = run(session, [&](v1::Image image) {
    images.push_back(std::move(image));
    return Error::success();
  });
  if (!finished)
    return finished.takeError();
  if (outcome != nullptr)
    *outcome = std::move(*finished);
  sortImages(images);
  return images;
}

} // namespace postlink::client
