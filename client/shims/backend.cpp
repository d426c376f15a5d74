#include "client/shims/backend.h"

#include "client/formats/report.h"
#include "client/link/backend.h"
#include "client/link/fallback.h"
#include "client/shims/batch.h"
#include "client/toolchain/process.h"
#include "client/toolchain/real_tools.h"
#include "proto/support/failure.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/ThreadPool.h>

using namespace llvm;

namespace postlink::client {
namespace {

// `command` is for the files `own`. Returns the code to exit with.
int runRealTool(const Command &command, const BackendFiles &own, ArrayRef<BackendFiles> all,
                unsigned jobs) {
  std::atomic<int> code = 0;
  DefaultThreadPool pool(hardware_concurrency(jobs));
  for (const BackendFiles &files : all)
    pool.async([&] {
      Command one;
      for (StringRef text : command) {
        std::string file = text.consume_back(own.input)    ? files.input
                           : text.consume_back(own.output) ? files.output
                                                           : "";
        one.push_back(text.str() + file);
      }
      Expected<ExitStatus> status = runProcess({.arguments = one});
      if (int result = status ? status->code : report(status.takeError()))
        code = result;
    });
  pool.wait();
  return code;
}

} // namespace

int backendShim(const ToolDescriptor &tool, ArrayRef<std::string> arguments,
                const Settings &settings) {
  Command command(arguments);
  if (Error error =
          findTool(sys::path::filename(arguments.front()), settings).moveInto(command.front()))
    return report(std::move(error));
  BackendFiles own = findBackendFiles(tool, command);
  std::optional<v1::Backend> backend;
  if (sys::fs::is_regular_file(own.input))
    backend = describeBackend(command, own.input, own.output);

  Expected<std::vector<BackendFiles>> all = joinBatch(own, backend.has_value());
  if (!all)
    return report(all.takeError());
  if (all->empty())
    return 0;
  // The tool is the toolchain's in any case, so a run that cannot be cached is no fallback.
  if (!backend)
    return all->size() == 1 ? replaceProcess(command)
                            : runRealTool(command, own, *all, settings.jobs);

  Session session(settings);
  Error error = runBackend(*backend, map_to_vector(*all, std::mem_fn(&BackendFiles::input)),
                           map_to_vector(*all, std::mem_fn(&BackendFiles::output)), session);
  if (!error)
    return 0;
  v1::Failure failure = toFailure(std::move(error));
  if (!fallsBack(failure, session))
    return report(failure, "postlink");
  int code = runRealTool(command, own, *all, settings.jobs);
  if (code == 0)
    countRejectedInput(failure, session);
  return code;
}

} // namespace postlink::client
