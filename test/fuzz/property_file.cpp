#include "client/formats/property_file.h"
#include "test/fuzz/target.h"

void postlink::fuzz::check(llvm::StringRef input) {
  auto sets = expectedToOptional(client::parseProperties(input));
  if (!sets)
    return;
  std::string text = client::formatProperties(*sets);
  auto again = expectedToOptional(client::parseProperties(text));
  require(again && client::formatProperties(*again) == text,
          "properties read as they were written");
}
