// Carries out the driver's plan. A job runs only when a later one needs its output, so the jobs of
// a chain that the daemon takes over never start.
#pragma once

#include "client/launcher/chain_reader.h"
#include "client/launcher/driver_errors.h"
#include "client/launcher/speculation.h"

#include <llvm/ADT/SmallPtrSet.h>

namespace postlink::client {

class Executor {
public:
  // `compiler` and `linked` are names for messages.
  Executor(const JobGraph &graph, Speculation &speculation, Scratch &scratch, ObjectReader &objects,
           Session &session, std::string compiler, std::string linked);

  llvm::Error run();

private:
  llvm::Error makeFile(llvm::StringRef file);
  // The temporary inputs of `hostLink`, except those that hold device images.
  llvm::Error makeHostObjects(const Job &hostLink);
  llvm::Error execute(const Job &job);
  llvm::Error takeOverChains(llvm::ArrayRef<const Job *> ends);
  llvm::Error splitInDaemon(const Job &postLink);
  llvm::Error runBackendInDaemon(const Job &each);
  llvm::Error replaceLinkerWrapper(const Job &wrapper);
  // Gives one failure, or none, for each.
  std::vector<std::optional<v1::Failure>> linkInDaemon(llvm::ArrayRef<DeviceLink> links);
  llvm::Error runJob(const Job &job, const DriverErrors &errors);
  // Succeeds if the toolchain may do what we could not. `target` is such as "spir64_gen".
  llvm::Error allowFallback(llvm::Error error, const DriverErrors &errors,
                            llvm::StringRef target = {});

  const JobGraph &graph_;
  Speculation &speculation_;
  Scratch &scratch_;
  ObjectReader &objects_;
  Session &session_;
  DriverErrors errors_;
  std::string linked_;
  ChainReader chains_;
  llvm::SmallPtrSet<const Job *, 16> done_;
  llvm::SmallPtrSet<const Job *, 4> triedChains_;
  // sycl-post-link jobs whose fallback has been counted.
  llvm::SmallPtrSet<const Job *, 4> leftToToolchain_;
  // The failures that the toolchain has taken over from.
  std::vector<v1::Failure> recovered_;
};

} // namespace postlink::client
