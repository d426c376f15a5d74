#include "client/commands/maintenance.h"

#include "client/commands/stats.h"
#include "proto/support/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace postlink::client {

Error maintainCache(const v1::MaintenanceRequest &request, Session &session) {
  v1::MaintenanceResult result;
  if (Error error = session.connection().callAboutCache(
          [&](Connection::Stub &stub, grpc::ClientContext &context) {
            return stub.MaintainCache(&context, request, &result);
          }))
    return error;
  if (request.task() == v1::MaintenanceRequest::TASK_CLEAR)
    std::ignore = sys::fs::remove_directories(pathIn(session.settings().dir, file_name::hints));
  bool verifies = request.task() == v1::MaintenanceRequest::TASK_VERIFY;
  outs() << formatv("Removed {0} {1}entries. The cache holds {2} entries in {3}.\n",
                    result.removed_entries(), verifies ? "damaged " : "", result.entries(),
                    formatBytes(result.bytes()));
  outs().flush();
  return verifies && result.removed_entries() != 0
             ? createStringError("the cache was damaged, and is now sound")
             : Error::success();
}

} // namespace postlink::client
