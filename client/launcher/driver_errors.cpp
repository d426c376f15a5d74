#include "client/launcher/driver_errors.h"

#include "client/formats/report.h"
#include "proto/support/failure.h"
#include "proto/tool_descriptor.h"

#include <llvm/Support/Path.h>

#include <cstring>
#include <sysexits.h>

using namespace llvm;

namespace postlink::client {
namespace {

// The driver takes these codes for a crash or for a program that could not be run.
int toDriverExitCode(int toolCode) {
  return toolCode == EX_SOFTWARE || (toolCode >= 126 && toolCode != 128) ? 1 : toolCode;
}

// `step` is the driver's name for what `program` does.
Error reportExit(const DriverErrors &errors, StringRef program, StringRef step, int code) {
  if (!errors.linkerWrapper.empty()) {
    errs() << errors.linkerWrapper << ": error: '" << program << "' failed\n";
    step = "linker";
    code = 1;
  }
  // This code stands for a broken pipe.
  if (code != EX_IOERR)
    errs() << errors.driver << ": error: " << step << " command failed with exit code " << code
           << " (use -v to see invocation)\n";
  return makeReportedError(toDriverExitCode(code));
}

} // namespace

Error DriverErrors::reportJobFailure(const Job &job, bool isLinker,
                                     Expected<ExitStatus> status) const {
  StringRef program = sys::path::filename(job.command().front());
  StringRef step = isLinker ? "linker" : job.kind() == JobKind::Link ? "sycl-link" : program;
  std::string cause = !status               ? toString(status.takeError())
                      : status->signal != 0 ? strsignal(status->signal)
                                            : "";
  if (cause.empty())
    // A compiler that exits with 1 has printed its own errors.
    return job.has("cc1") && status->code == 1 ? makeReportedError(1)
                                               : reportExit(*this, program, step, status->code);
  if (!linkerWrapper.empty())
    return reportExit(*this, program, step, 1);
  errs() << driver << ": error: unable to execute command: " << cause << '\n'
         << driver << ": error: " << step
         << " command failed due to signal (use -v to see invocation)\n";
  return makeReportedError(1);
}

Error DriverErrors::reportFailure(const v1::Failure &failure, StringRef target) const {
  report(failure, "postlink");
  if (!failure.from_backend())
    return makeReportedError(linkerWrapper.empty() ? toDriverExitCode(failure.exit_code()) : 1);
  StringRef program = "back end";
  std::string step = program.str();
  for (const ToolDescriptor &tool : getToolDescriptors()) {
    if (!StringRef(failure.message()).contains(tool.name))
      continue;
    program = tool.name;
    bool isNamedAfterTarget = tool.stage == v1::Step::STAGE_COMPILE && target.contains('_');
    step = isNamedAfterTarget ? target.split('_').second.str() + " compiler" : program.str();
  }
  return reportExit(*this, program, step, failure.exit_code());
}

} // namespace postlink::client
