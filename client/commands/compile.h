// `postlink compile`: the whole pipeline on given files, with no driver.
#pragma once

#include "client/rpc/session.h"

namespace postlink::client {

enum class Emit : uint8_t { Bitcode, Text, Spirv };

struct CompileOptions {
  std::vector<std::string> inputs;
  std::vector<std::string> deviceLibraries;
  std::string outputFolder;
  // Which code to take from fat objects. Empty if they hold only one kind.
  std::string target;
  v1::Options::Split split = v1::Options::SPLIT_SOURCE;
  v1::Options::SpecConstants specConstants = v1::Options::SPEC_CONSTANTS_NATIVE;
  std::optional<v1::Options::Lto> lto;
  uint32_t optimizationLevel = 2;
  bool keepEsimdWithScalarCode = false;
  Emit emit = Emit::Bitcode;
};

llvm::Error compile(const CompileOptions &options, Session &session);

} // namespace postlink::client
