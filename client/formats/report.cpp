#include "client/formats/report.h"

#include "proto/support/failure.h"

#include <llvm/Support/WithColor.h>

using namespace llvm;

namespace postlink::client {

int report(const v1::Failure &failure, StringRef program) {
  if (!isReported(failure))
    errs() << program << ": " << failure.message() << '\n';
  return failure.exit_code();
}

int report(Error error, StringRef program) { return report(toFailure(std::move(error)), program); }

void printMessages(const v1::Outcome &outcome, ArrayRef<v1::Image> images, StringRef linked) {
  for (const std::string &warning : outcome.warnings())
    WithColor::warning(errs(), "postlink") << warning << '\n';
  for (const v1::Image &image : images) {
    for (const std::string &name : image.undefined_functions())
      WithColor::warning() << "Undefined function " << name << " found in " << linked
                           << ". This may result in runtime errors.\n";
    outs() << image.tool_output();
    errs() << image.tool_errors();
  }
  outs().flush();
}

} // namespace postlink::client
