// Finds the user's configuration file and reads its lines of `key = value`.
#pragma once

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace postlink {

struct ConfigurationLine {
  // In lower case.
  std::string key;
  std::string value;
  // FILE:LINE
  std::string origin;
};

struct ConfigurationFile {
  std::string path;
  std::vector<ConfigurationLine> lines;
};

// Empty if the file is not named by POSTLINK_CONFIG and does not exist. No error quotes the file,
// since any line may hold a token.
llvm::Expected<ConfigurationFile> readConfigurationFile();

} // namespace postlink
