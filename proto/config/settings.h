// Settings come from the environment, else the configuration file, else their defaults.
// The key `max_size` has the variable POSTLINK_MAX_SIZE, and so on for each.
#pragma once

#include "proto/postlink.pb.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <chrono>
#include <string>
#include <vector>

namespace postlink {

enum class FallbackPolicy : uint8_t { Auto, Never };
enum class AotSplit : uint8_t { Auto, Always, Never };

struct Settings {
  std::string dir;
  uint64_t maxSize = 0;
  unsigned jobs = 0;
  uint64_t memory = 0;
  std::chrono::seconds idleTimeout{};
  std::chrono::seconds workerTimeout{};
  FallbackPolicy fallback = FallbackPolicy::Auto;
  std::string toolchain;
  // Unset, each command has its own default.
  std::optional<v1::Options::Lto> lto;
  AotSplit aotSplit = AotSplit::Auto;
  std::string salt;
  bool recompute = false;
  bool verify = false;
  std::string trace;
  // False for a daemon that lives only as long as its one client.
  bool lastingDaemon = true;
  // In use if it has an address.
  v1::Farm farm;
  bool usesSpirvWriter = true;
  bool debugEsimd = false;
  bool nativeCpuProperties = false;

  struct Shown {
    llvm::StringRef key;
    std::string value;
    std::string origin;
  };
  // Every setting as it was given, for people to read.
  std::vector<Shown> shown;
};

// Fails on a value that does not parse, and on a key in the file that is no setting.
llvm::Expected<Settings> loadSettings();

} // namespace postlink
