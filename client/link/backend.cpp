#include "client/link/backend.h"

#include "client/formats/replace_file.h"
#include "client/formats/report.h"
#include "client/formats/table_file.h"
#include "client/link/verify.h"

using namespace llvm;

namespace postlink::client {

Error runBackend(const v1::Backend &backend, ArrayRef<std::string> inputs,
                 ArrayRef<std::string> outputs, Session &session) {
  if (inputs.empty())
    return Error::success();
  Request request;
  *request.job().add_backends() = backend;
  for (const std::string &path : inputs) {
    auto file = readInput(path);
    if (!file)
      return file.takeError();
    request.addInput(path, std::move(*file));
  }

  auto writeCode = [&](v1::Image &image) {
    std::unique_ptr<std::string> code(image.release_code());
    return replaceFile(outputs[image.group()], code ? StringRef(*code) : "");
  };
  bool verifies = session.settings().verify;
  std::vector<v1::Image> images;
  Expected<v1::Outcome> outcome = request.run(session, [&](v1::Image image) {
    v1::Image &kept = images.emplace_back(std::move(image));
    return verifies ? Error::success() : writeCode(kept);
  });
  if (!outcome)
    return outcome.takeError();
  sortImages(images);
  if (verifies) {
    if (Error error = verifyBackends(request, images, session))
      return error;
    for (v1::Image &image : images)
      if (Error error = writeCode(image))
        return error;
  }
  printMessages(*outcome, images, "");
  return Error::success();
}

} // namespace postlink::client
