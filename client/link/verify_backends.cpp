// Machine code cannot be compared with that of a stock link, since the order of symbols in an
// image changes it. So each back end is run again on the very input that the daemon gave it.

#include "client/link/comparison.h"
#include "client/link/verify.h"
#include "proto/support/files.h"
#include "proto/tool_descriptor.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::client {
namespace {

using Codes = std::vector<std::string>;

// Without the images that suit no target, which no back end sees.
Codes getCodes(ArrayRef<v1::Image> images, const v1::Job &job) {
  Codes codes;
  for (const v1::Image &image : images)
    if (image.unsuitable_targets().empty() ||
        image.unsuitable_targets_size() < job.link().targets_size())
      codes.push_back(getUncompressedCode(image));
  return codes;
}

// The daemon's results after the first `backendCount` back ends.
Expected<Codes> getIntermediateCodes(Request request, int backendCount, Session &session) {
  v1::Job &job = request.job();
  if (backendCount == 0 && !job.has_link()) {
    Codes codes;
    for (int index = 0; index < job.inputs_size(); ++index)
      codes.emplace_back(request.bytesOf(index));
    return codes;
  }
  job.mutable_backends()->DeleteSubrange(backendCount, job.backends_size() - backendCount);
  job.clear_compression_level();
  Expected<std::vector<v1::Image>> images = request.collect(session);
  if (!images)
    return images.takeError();
  return getCodes(*images, job);
}

Expected<std::string> runDirectly(const v1::Backend &backend, StringRef code,
                                  VerificationReport &report) {
  const ToolDescriptor &tool = *findToolDescriptor(backend);
  Expected<std::string> input = report.addFile("input" + tool.inputExtension, code);
  if (!input)
    return input;
  std::string output = report.makePath("output" + tool.outputExtension);
  Command command{backend.program()};
  for (const v1::Argument &argument : backend.arguments()) {
    std::string &text = command.emplace_back(argument.text());
    if (argument.has_file())
      text += argument.file() == v1::Argument::FILE_INPUT ? *input : output;
  }
  if (Error error = report.runTool(std::move(command)))
    return error;
  return readFile(output);
}

// The translator orders debug info by address, which varies from run to run.
bool isSpirvWithDebugInfo(StringRef code) {
  return isSpirv(code) && (code.contains(".DebugInfo.") || code.contains("SPIRV.debug"));
}

Error verifyBackend(const v1::Backend &backend, const Codes &inputs, const Codes &outputs,
                    VerificationReport &report, Session &session) {
  std::vector<ModulePair> withDebugInfo(inputs.size());
  if (Error error = checkInParallel(inputs.size(), session.settings(), [&](size_t index) -> Error {
        Expected<std::string> expected = runDirectly(backend, inputs[index], report);
        if (!expected || *expected == outputs.at(index))
          return expected.takeError();
        std::string name = "image " + std::to_string(index);
        if (isSpirvWithDebugInfo(*expected)) {
          withDebugInfo[index] = {name, outputs[index], std::move(*expected)};
          return Error::success();
        }
        // A tool that does not repeat its own output gives nothing to compare with.
        Expected<std::string> repeated = runDirectly(backend, inputs[index], report);
        if (!repeated || *repeated != *expected)
          return repeated.takeError();
        return report.compare(outputs[index], *expected,
                              findToolDescriptor(backend)->name + " gives other code for " + name);
      }))
    return error;
  erase_if(withDebugInfo, [](const ModulePair &pair) { return pair.name.empty(); });
  return compareSpirv(withDebugInfo, sys::path::parent_path(backend.program()), report, session);
}

Error verifyChain(const Request &request, ArrayRef<v1::Image> results, VerificationReport &report,
                  Session &session) {
  const v1::Job &job = request.job();
  Codes outputs = getCodes(results, job);
  for (int index = job.backends_size() - 1; index >= 0; --index) {
    Expected<Codes> inputs = getIntermediateCodes(request, index, session);
    if (!inputs)
      return inputs.takeError();
    if (inputs->size() != outputs.size())
      return createStringError(Twine(inputs->size()) + " images gave " + Twine(outputs.size()) +
                               " results");
    if (Error error = verifyBackend(job.backends(index), *inputs, outputs, report, session))
      return error;
    outputs = std::move(*inputs);
  }
  return Error::success();
}

} // namespace

Error verifyBackends(const Request &request, ArrayRef<v1::Image> results, Session &session) {
  auto report = VerificationReport::create(session.settings());
  if (!report)
    return report.takeError();
  // The intermediate results must be those that the link has just stored.
  Settings settings = session.settings();
  settings.recompute = false;
  Session cached(settings);
  return (*report)->conclude(verifyChain(request, results, **report, cached));
}

} // namespace postlink::client
