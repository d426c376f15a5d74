// The device code that clang-linker-wrapper takes from a linker's inputs.
//
// The wrapper decides: its dry run names each module that it selects, and those names are matched
// to the code found here. A name without a match fails with FALLBACK_UNKNOWN_JOB.
#pragma once

#include "client/formats/device_code.h"
#include "client/launcher/scratch.h"
#include "client/toolchain/linker_command.h"

namespace postlink::client {

class WrapperInputs {
public:
  static llvm::Expected<WrapperInputs> find(const LinkerCommand &linker,
                                            llvm::StringRef toolchainLibraryDirectory,
                                            ObjectReader &objects, Scratch &scratch);

  // The linker's arguments for the dry run. Their output is in the scratch directory, since even a
  // dry run may write to it.
  const Command &getDryRunArguments() const { return dryRunArguments_; }

  // A dry run does not read the old offload driver's bundles, so it is given their code in the new
  // format, as a stub.
  bool hasStubFor(llvm::StringRef archive) const;

  // The modules of one device link, from the paths that the dry run would extract them to.
  llvm::Expected<std::vector<const DeviceCode *>> identify(llvm::ArrayRef<std::string> paths) const;

private:
  struct Candidate {
    const DeviceCode *code;
    // The name of its file, or of its stub, without the extension.
    std::string stem;
    // It is an archive member that is linked only if it is needed.
    bool isLazy;
  };

  llvm::Error addInput(const std::string &argument, const std::string &path, bool isWholeArchive,
                       ObjectReader &objects, Scratch &scratch);

  std::vector<Candidate> candidates_;
  Command dryRunArguments_;
  std::vector<std::string> archivesWithStubs_;
  // The wrapper takes time over every file. If it must take all code, and all objects have the same
  // targets, the dry run gets only the first, which stands for all.
  bool usesFirstObjectOnly_ = false;
  std::vector<std::string> firstObjectTargets_;
};

} // namespace postlink::client
