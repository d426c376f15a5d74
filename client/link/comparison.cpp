#include "client/link/comparison.h"

#include "client/rpc/request.h"
#include "client/toolchain/real_tools.h"
#include "proto/support/compression.h"
#include "proto/support/files.h"
#include "proto/support/limits.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/ThreadPool.h>

using namespace llvm;

namespace postlink::client {
namespace {

Expected<std::string> translateToBitcode(StringRef spirv, const std::string &translator,
                                         VerificationReport &report) {
  Expected<std::string> input = report.addFile("image.spv", spirv);
  if (!input)
    return input;
  std::string output = report.makePath("image.bc");
  if (Error error =
          report.runTool({translator, "-r", "--spirv-target-env=SPV-IR", *input, "-o", output}))
    return error;
  return readFile(output);
}

} // namespace

// The numbers of local names also steer the order of some entries.
std::string normalizeProperties(StringRef properties) {
  Regex numbering(R"((\.[0-9]+)+=)");
  std::vector<std::string> lines;
  for (StringRef line : split(properties, '\n'))
    lines.push_back(line.contains("@global_id_mapping=") ? line.split('=').first.str()
                                                         : numbering.sub("=", line));
  sort(lines);
  return join(lines, "\n");
}

bool isSpirv(StringRef code) { return code.starts_with("\x03\x02\x23\x07"); }

std::string getUncompressedCode(const v1::Image &image) {
  return image.compressed() ? decompress(image.code(), maxInputBytes).value_or(image.code())
                            : image.code();
}

Error compareBitcode(ArrayRef<ModulePair> pairs, v1::DeviceLink::Comparison comparison,
                     VerificationReport &report, Session &session) {
  if (pairs.empty())
    return Error::success();
  Request request;
  request.job().mutable_link()->set_comparison(comparison);
  for (const ModulePair &pair : pairs) {
    request.addInput(pair.name, pair.actual);
    request.addInput("the toolchain's " + pair.name, pair.expected);
  }
  Expected<std::vector<v1::Image>> texts = request.collect(session);
  if (!texts)
    return texts.takeError();
  for (auto [index, pair] : enumerate(pairs))
    if (Error error = report.compare((*texts)[2 * index].code(), (*texts)[(2 * index) + 1].code(),
                                     pair.name + " has other code"))
      return error;
  return Error::success();
}

Error compareSpirv(ArrayRef<ModulePair> pairs, StringRef toolDirectory, VerificationReport &report,
                   Session &session) {
  if (pairs.empty())
    return Error::success();
  Expected<std::string> translator = findTool("llvm-spirv", session.settings(), toolDirectory);
  if (!translator)
    return translator.takeError();
  std::vector<ModulePair> translated(pairs.size());
  if (Error error = checkInParallel(pairs.size(), session.settings(), [&](size_t index) -> Error {
        ModulePair &pair = translated[index];
        // The translator cannot read back all that it writes.
        if (errorToBool(translateToBitcode(pairs[index].expected, *translator, report)
                            .moveInto(pair.expected)))
          return Error::success();
        pair.name = pairs[index].name;
        return translateToBitcode(pairs[index].actual, *translator, report).moveInto(pair.actual);
      }))
    return error;
  erase_if(translated, [](const ModulePair &pair) { return pair.name.empty(); });
  return compareBitcode(translated, v1::DeviceLink::COMPARISON_WITHOUT_DEBUG_INFO, report, session);
}

Error checkInParallel(size_t count, const Settings &settings, function_ref<Error(size_t)> check) {
  std::vector<std::string> messages(count);
  DefaultThreadPool pool(hardware_concurrency(settings.jobs));
  for (size_t index = 0; index < count; ++index)
    pool.async([&, index] { messages[index] = toString(check(index)); });
  pool.wait();
  for (const std::string &message : messages)
    if (!message.empty())
      return createStringError(message);
  return Error::success();
}

} // namespace postlink::client
