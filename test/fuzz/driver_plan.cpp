#include "client/toolchain/job.h"
#include "test/fuzz/target.h"

void postlink::fuzz::check(llvm::StringRef input) {
  std::optional<client::DriverPlan> plan = client::parseDriverPlan(input);
  if (!plan)
    return;
  for (const client::Job &job : plan->jobs) {
    require(!job.command().empty(), "a job names a program");
    require(job.kind() != client::JobKind::Unbundle || job.has("unbundle"),
            "the bundler unbundles only when told to");
    require(job.operands().size() + 1 <= job.arguments.size(), "the program is no operand");
    require(job.value("o").size() < input.size(), "a value is part of the text");
    for (llvm::StringRef file : job.filesUnder("/tmp/"))
      require(file.empty() || file.starts_with("/tmp/"), "a file is under its folder");
  }
}
