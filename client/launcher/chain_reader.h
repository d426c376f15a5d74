// Recognizes a device link in the jobs of the old offload driver, by following files backwards:
//
//   unbundle -> llvm-link -> llvm-link -only-needed -> sycl-post-link -> llvm-spirv -> opencl-aot
//            -> clang-offload-wrapper -> clang -c
//
// Whatever it does not recognize fails with FALLBACK_UNKNOWN_JOB.
#pragma once

#include "client/formats/device_code.h"
#include "client/launcher/job_graph.h"
#include "client/link/device_link.h"

namespace postlink::client {

class ChainReader {
public:
  // Runs the driver's own jobs for a file, such as the bitcode of a source on the command line.
  using MakeFile = std::function<llvm::Error(llvm::StringRef)>;

  ChainReader(const JobGraph &graph, ObjectReader &objects, const Settings &settings,
              MakeFile makeFile)
      : graph_(graph), objects_(objects), settings_(settings), makeFile_(std::move(makeFile)) {}

  // The whole chain that ends in this job. Nothing if the job does not compile a wrapper, or if
  // the chain has steps after the split that only the toolchain can do.
  llvm::Expected<std::optional<DeviceLink>> readWholeChain(const Job &compile);
  // The chain as far as this sycl-post-link job.
  llvm::Expected<DeviceLink> readUpTo(const Job &postLink);

  // The sycl-post-link job of a chain that readWholeChain() recognizes.
  const Job *postLinkBehind(const Job &compile) const;
  // The clang-offload-wrapper job whose output this job compiles, or null.
  const Job *wrapperBehind(const Job &compile) const;

private:
  const Job *producer(llvm::StringRef file, JobKind kind) const;
  llvm::StringRef throughMerges(llvm::StringRef table) const;
  bool readBackends(llvm::StringRef list, const Job &postLink, DeviceLink &link) const;

  using Modules = std::vector<ModuleTree>;
  llvm::Expected<Modules> modulesIn(llvm::StringRef file);
  llvm::Expected<Modules> linked(const Job &link);
  std::optional<Modules> unbundled(const Job &unbundle, llvm::StringRef file);
  llvm::Expected<Modules> readFromDisk(llvm::StringRef file, bool isList);

  const JobGraph &graph_;
  ObjectReader &objects_;
  const Settings &settings_;
  MakeFile makeFile_;
};

} // namespace postlink::client
