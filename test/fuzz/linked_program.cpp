#include "client/formats/linked_program.h"

#include "test/fuzz/target.h"

void postlink::fuzz::check(llvm::StringRef input) {
  auto images = expectedToOptional(client::readEmbeddedImages(input));
  if (!images)
    return;
  for (const client::EmbeddedImage &one : *images)
    require(input.contains(one.image.code()), "an image's code is a part of its program");
}
