#include "server/job/validation.h"

#include "proto/support/limits.h"

#include <llvm/ADT/STLExtras.h>

using namespace llvm;

namespace postlink::server {
namespace {

Error makeInvalidJobError(const Twine &problem) {
  return make_error<CallError>(grpc::INVALID_ARGUMENT, problem);
}

// Protobuf limits the depth of a message, and so of this recursion.
bool markLeaves(const v1::LinkTree &tree, std::vector<bool> &seen) {
  if (!tree.has_input())
    return !tree.children().empty() && all_of(tree.children(), [&](const v1::LinkTree &child) {
      return markLeaves(child, seen);
    });
  if (!tree.children().empty() || tree.input() >= seen.size() || seen[tree.input()])
    return false;
  seen[tree.input()] = true;
  return true;
}

Error validateInputs(const v1::Job &job) {
  if (job.inputs().empty())
    return makeInvalidJobError("the job has no inputs");
  if (job.inputs_size() > maxInputs)
    return make_error<CallError>(grpc::RESOURCE_EXHAUSTED,
                                 "the job has more than " + Twine(maxInputs) + " inputs");
  for (auto [index, input] : enumerate(job.inputs())) {
    if (input.has_content() == input.has_digest() ||
        (input.has_digest() && !BlobId::from(input.digest())))
      return makeInvalidJobError("input " + Twine(index) +
                                 " needs either content or a digest of 32 bytes");
    if (input.digest().size() > maxInputBytes)
      return make_error<CallError>(grpc::RESOURCE_EXHAUSTED,
                                   "input " + Twine(index) + " is over the limit of " +
                                       Twine(maxInputBytes >> 30) + " GiB");
  }
  return Error::success();
}

Error validateBackend(const v1::Backend &backend) {
  if (findToolDescriptor(backend) == nullptr)
    return make_error<CallError>(grpc::PERMISSION_DENIED,
                                 "the tool '" + backend.name() + "' is not known here");
  if (backend.has_program() && !backend.program().starts_with("/"))
    return makeInvalidJobError("the program of a back end needs an absolute path");
  if (backend.has_working_directory() && !backend.working_directory().starts_with("/"))
    return makeInvalidJobError("the working directory of a back end needs an absolute path");
  if (any_of(backend.arguments(), [](const v1::Argument &file) { return file.index() != 0; }))
    return makeInvalidJobError("a back end has only the input and the output of index 0");
  for (auto file : {v1::Argument::FILE_INPUT, v1::Argument::FILE_OUTPUT})
    if (count_if(backend.arguments(), [&](const v1::Argument &argument) {
          return argument.has_file() && argument.file() == file;
        }) != 1)
      return makeInvalidJobError(
          "a back end needs one argument for its input and one for its output");
  return Error::success();
}

Error validateNetworkJob(const v1::Job &job, uint64_t maxBytes) {
  if (job.has_farm() || any_of(job.backends(), [](const v1::Backend &backend) {
        return backend.has_program() || backend.has_working_directory() ||
               !backend.environment().empty();
      }))
    return make_error<CallError>(grpc::PERMISSION_DENIED,
                                 "a job from the network may name no program, variable or farm");
  uint64_t bytes = 0;
  for (const v1::Input &input : job.inputs())
    bytes += input.digest().size() + input.content().size();
  if (bytes > maxBytes)
    return make_error<CallError>(grpc::RESOURCE_EXHAUSTED, "the inputs hold " + Twine(bytes) +
                                                               " bytes, and the limit is " +
                                                               Twine(maxBytes));
  return Error::success();
}

} // namespace

Error validateJob(const v1::Job &job, Role role, uint64_t maxBytes) {
  if (Error error = validateInputs(job))
    return error;
  if (role != Role::Owner)
    if (Error error = validateNetworkJob(job, maxBytes))
      return error;
  constexpr int maxBackends = 8;
  if (job.backends_size() > maxBackends)
    return makeInvalidJobError("a job has at most " + Twine(maxBackends) + " back ends");
  for (const v1::Backend &backend : job.backends())
    if (Error error = validateBackend(backend))
      return error;

  const v1::DeviceLink &link = job.link();
  if (link.options().optimization_level() > 3)
    return makeInvalidJobError("the optimization level is from 0 to 3");
  if (!link.translator_flags().empty() && !job.backends().empty())
    return makeInvalidJobError("a job with back ends takes use_spirv_writer, not translator_flags");
  if (link.has_comparison() && link.has_tree())
    return makeInvalidJobError("a comparison links nothing, so it takes no tree");
  auto count = static_cast<uint32_t>(job.inputs_size());
  if (link.bfloat16_fallback_input() >= count || link.bfloat16_native_input() >= count)
    return makeInvalidJobError("a bfloat16 library is not among the inputs");
  if (std::vector<bool> seen(count);
      link.has_tree() &&
      (!markLeaves(link.tree(), seen) || !std::is_sorted(seen.begin(), seen.end(), std::greater())))
    return makeInvalidJobError("the leaves of the link tree must be the first inputs, each once");
  return Error::success();
}

Error authorizeAction(const Action &action, Role role) {
  if (role == Role::Owner || !action.tool || action.isProbe)
    return Error::success();
  const ToolDescriptor &tool = action.tool->getDescriptor();
  if (tool.isSafeInput == nullptr || all_of(action.inputs, [&](const cache::Blob &input) {
        return tool.isSafeInput(*input.bytes);
      }))
    return Error::success();
  return make_error<CallError>(grpc::PERMISSION_DENIED,
                               tool.name + " gets only " + tool.safeInputDescription + " here");
}

uint32_t countLinkedInputs(const v1::Job &job) {
  std::vector<bool> seen(job.inputs_size());
  if (!job.link().has_tree() || !markLeaves(job.link().tree(), seen))
    return 1;
  return count(seen, true);
}

} // namespace postlink::server
