#include "client/shims/post_link.h"

#include "client/formats/report.h"
#include "client/link/fallback.h"
#include "client/link/post_link.h"
#include "client/toolchain/process.h"
#include "client/toolchain/real_tools.h"
#include "client/toolchain/shim_environment.h"
#include "proto/support/failure.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Support/Path.h>

#include <csignal>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace postlink::client {
namespace {

constexpr StringLiteral toolName = "sycl-post-link";

// The driver's files have a random part, as in /tmp/icpx-3f2a/main-4b4498.table. Without it, one
// link of a program can be compared with the next.
std::string recordedName(const PostLinkFlags &flags) {
  StringRef table = flags.layout.tables.front().path;
  return isDriversTemporary(table) || hasExportedMarkerDirectory()
             ? sys::path::stem(table).rsplit('-').first.str() + " (linked with -B)"
             : table.str();
}

// For the real tool, after we have read it.
void restoreStandardInput(StringRef content) {
  int copy = memfd_create("input", 0);
  raw_fd_ostream(copy, /*shouldClose=*/false) << content;
  lseek(copy, 0, SEEK_SET);
  dup2(copy, STDIN_FILENO);
}

int runRealTool(ArrayRef<std::string> arguments, const v1::Failure &failure, Session &session) {
  Command command(arguments);
  if (Error error = findTool(toolName, session.settings()).moveInto(command.front()))
    return report(std::move(error));
  Expected<ExitStatus> status = runProcess({.arguments = std::move(command)});
  if (!status)
    return report(status.takeError());
  if (status->succeeded())
    countRejectedInput(failure, session);
  return propagateExitStatus(*status);
}

Error runInDaemon(const PostLinkFlags &flags, Session &session) {
  auto input = readInput(flags.input);
  if (!input)
    return input.takeError();
  std::string name = (*input)->getBufferIdentifier().str();
  Request request;
  request.addInput(name, (*input)->getBuffer());
  applyFlags(flags, session.settings(), request);
  if (identify_magic((*input)->getBuffer()) != file_magic::bitcode)
    request.job().mutable_link()->mutable_options()->set_source_name(name);

  Error error = writePostLinkFiles(flags, request, session, name);
  if (error && flags.input == "-")
    restoreStandardInput((*input)->getBuffer());
  return error;
}

} // namespace

int postLinkShim(ArrayRef<std::string> arguments, const Settings &settings) {
  setMarker(Marker::LinkWasSeen);
  Session session(settings);
  Expected<PostLinkFlags> flags = parsePostLinkFlags(arguments);
  bool hasValidFlags = static_cast<bool>(flags);
  std::string name = hasValidFlags ? recordedName(*flags) : toolName.str();
  auto save = make_scope_exit([&] { session.journal().save(name, settings); });
  Error error = hasValidFlags ? runInDaemon(*flags, session) : flags.takeError();
  if (!error)
    return 0;

  v1::Failure failure = toFailure(std::move(error));
  if (fallsBack(failure, session))
    return runRealTool(arguments, failure, session);
  bool aborts = failure.exit_code() == 128 + SIGABRT;
  if (hasValidFlags && !aborts)
    return report(failure, toolName);
  // These messages are complete lines. LLVM's parser prints some of them itself.
  if (!isReported(failure))
    errs() << failure.message() << '\n';
  if (aborts)
    std::abort();
  return 1;
}

} // namespace postlink::client
