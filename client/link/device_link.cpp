#include "client/link/device_link.h"

#include "client/formats/property_file.h"
#include "client/link/backend.h"
#include "client/link/verify.h"
#include "client/toolchain/real_tools.h"
#include "proto/support/failure.h"

#include <llvm/Support/Path.h>
#include <llvm/Support/ThreadPool.h>

using namespace llvm;

namespace postlink::client {
namespace {

void addTree(const ModuleTree &module, v1::LinkTree &tree, Request &request) {
  if (module.children.empty()) {
    tree.set_input(
        request.addInput(module.name, module.bytes.empty() ? "; empty\n" : module.bytes));
    return;
  }
  tree.set_only_needed(module.onlyNeeded);
  for (const ModuleTree &child : module.children)
    if (!child.bytes.empty() || !child.children.empty() ||
        (module.onlyNeeded && &child == &module.children.front()))
      addTree(child, *tree.add_children(), request);
  if (tree.children().empty())
    addTree(module.children.front(), *tree.add_children(), request);
}

bool hasMessages(const v1::Image &image) {
  return !image.undefined_functions().empty() || !image.tool_output().empty() ||
         !image.tool_errors().empty();
}

// A compiler prints lines such as "Build succeeded." for each kernel group, and under the driver
// only once for their image.
bool repeatsMessages(const v1::Image &group, ArrayRef<v1::Image> earlierGroups) {
  return group.undefined_functions().empty() && any_of(earlierGroups, [&](const v1::Image &other) {
           return other.tool_output() == group.tool_output() &&
                  other.tool_errors() == group.tool_errors();
         });
}

Expected<std::vector<JobMessages>> linkOne(const DeviceLink &link, const ObjectReader &objects,
                                           Session &session) {
  std::vector<JobMessages> finished;
  std::vector<v1::Image> wrapped;
  for (const ModuleTree &program : link.programs) {
    Request request = requestFor(link, program, session.settings());
    request.afterUploads([&] { objects.dropPages(); });
    v1::Outcome outcome;
    Expected<std::vector<v1::Image>> images = request.collect(session, &outcome);
    if (!images)
      return images.takeError();
    if (session.settings().verify) {
      if (Error error = verifyPostLink(request, link.flags, session))
        return error;
      if (Error error = verifyBackends(request, *images, session))
        return error;
    }

    std::vector<v1::Image> &messages = finished.emplace_back(JobMessages{outcome}).images;
    size_t firstMessageOfImage = 0;
    for (v1::Image &image : *images) {
      if (!image.continues_previous_group())
        firstMessageOfImage = messages.size();
      if (hasMessages(image) &&
          !repeatsMessages(image, ArrayRef(messages).drop_front(firstMessageOfImage))) {
        v1::Image &message = messages.emplace_back();
        *message.mutable_undefined_functions() = image.undefined_functions();
        message.set_tool_output(image.tool_output());
        message.set_tool_errors(image.tool_errors());
      }
      if (!image.unsuitable_targets().empty())
        continue;
      *image.mutable_properties() = forTarget(std::move(*image.mutable_properties()),
                                              link.flags.layout.tables.front().target);
      wrapped.push_back(std::move(image));
    }
  }
  Journal::Phase phase(session.journal(), "wrapping");
  if (Error error = writeWrapperObject(link.objectPath, link.wrapper, wrapped))
    return error;
  return finished;
}

} // namespace

Request requestFor(const DeviceLink &link, const ModuleTree &program, const Settings &settings) {
  Request request;
  v1::Job &job = request.job();
  addTree(program, *job.mutable_link()->mutable_tree(), request);
  applyFlags(link.flags, settings, request);
  job.mutable_backends()->Add(link.backends.begin(), link.backends.end());
  if (link.compressionLevel)
    job.set_compression_level(*link.compressionLevel);
  // With this flag the translator copies attributes into the SPIR-V.
  job.mutable_link()->mutable_options()->set_drop_source_paths(
      !link.backends.empty() &&
      none_of(link.backends.front().arguments(), [](const v1::Argument &argument) {
        return StringRef(argument.text()).contains("preserve-auxdata");
      }));
  return request;
}

std::vector<LinkResult> linkAndWrap(ArrayRef<DeviceLink> links, const ObjectReader &objects,
                                    Session &session) {
  std::vector<LinkResult> results(links.size());
  auto run = [&](size_t index) {
    if (Error error = linkOne(links[index], objects, session).moveInto(results[index].messages))
      results[index].failure = toFailure(std::move(error));
  };
  if (links.size() == 1) {
    run(0);
  } else {
    // The threads only wait; the daemon decides how much runs at once.
    DefaultThreadPool pool(hardware_concurrency(2 * session.settings().jobs));
    for (size_t index = 0; index < links.size(); ++index)
      pool.async(run, index);
  }

  return results;
}

Error unknownJob(const Twine &what) {
  return makeFallbackError(v1::FALLBACK_UNKNOWN_JOB, "cannot take over this link: " + what);
}

std::optional<v1::Backend> describeDriverBackend(ArrayRef<std::string> command, StringRef input,
                                                 StringRef output, const Settings &settings) {
  std::vector<std::string> real(command);
  if (isShim(real.front()) || !sys::path::has_parent_path(real.front()))
    if (errorToBool(
            findTool(sys::path::filename(command.front()), settings).moveInto(real.front())))
      return std::nullopt;
  return describeBackend(real, input, output);
}

} // namespace postlink::client
