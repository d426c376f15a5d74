// A device link that the daemon does in place of a chain of the driver's jobs.
#pragma once

#include "client/formats/device_code.h"
#include "client/formats/wrapper_object.h"
#include "client/link/post_link.h"

namespace postlink::client {

// One module, or what llvm-link makes of the children.
struct ModuleTree {
  std::string name;
  // Empty for an object with no device code.
  llvm::StringRef bytes;
  std::vector<ModuleTree> children;
  bool onlyNeeded = false;
};

struct DeviceLink {
  // Each is linked and split by itself. Only an archive under -fno-sycl-rdc gives more than one.
  std::vector<ModuleTree> programs;
  PostLinkFlags flags;
  std::vector<v1::Backend> backends;
  std::optional<int> compressionLevel;
  WrapperOptions wrapper;
  std::string objectPath;
};

Request requestFor(const DeviceLink &link, const ModuleTree &program, const Settings &settings);

struct JobMessages {
  v1::Outcome outcome;
  // Without their code.
  std::vector<v1::Image> images;
};

struct LinkResult {
  std::optional<v1::Failure> failure;
  // For each program, with only the images that have any.
  std::vector<JobMessages> messages;
};

// Runs the links side by side and writes their objects. Gives one result for each, in order.
std::vector<LinkResult> linkAndWrap(llvm::ArrayRef<DeviceLink> links, const ObjectReader &objects,
                                    Session &session);

// For a chain of jobs that the launcher does not recognize.
llvm::Error unknownJob(const llvm::Twine &what);

// As describeBackend(), but for a command of the driver's, whose program may be a shim.
std::optional<v1::Backend> describeDriverBackend(llvm::ArrayRef<std::string> command,
                                                 llvm::StringRef input, llvm::StringRef output,
                                                 const Settings &settings);

} // namespace postlink::client
