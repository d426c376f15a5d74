#include "client/commands/stats.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include <map>

using namespace llvm;

namespace postlink::client {
namespace {

using Values = std::map<std::string, uint64_t>;

void printRow(StringRef label, const Twine &text) {
  outs() << formatv("{0,-22}{1}\n", label, text.str());
}

void printRate(StringRef label, uint64_t hits, uint64_t total) {
  std::string rate =
      total == 0
          ? ""
          : formatv(" ({0:P1})", static_cast<double>(hits) / static_cast<double>(total)).str();
  printRow(label, Twine(hits) + " of " + Twine(total) + " from the cache" + rate);
}

void printForPeople(Values &values, const Settings &settings) {
  printRow("Jobs",
           Twine(values["jobs"]) + ", of which " + Twine(values["job_hits"]) + " were one look-up");
  printRate("Input summaries", values["summaries_reused"],
            values["summaries_reused"] + values["summaries_made"]);
  printRate("Images", values["images_reused"], values["images_reused"] + values["images_built"]);
  printRate("Back-end runs", values["tool_hits"], values["tool_hits"] + values["tool_runs"]);
  printRow("Work saved",
           formatv("{0:F1} s", static_cast<double>(values["microseconds_saved"]) / 1e6));
  printRow("Fallbacks", Twine(values["fallbacks"]));
  for (const auto &[name, value] : values)
    if (StringRef reason = name; reason.consume_front("fallbacks_"))
      printRow("  " + reason.str(), Twine(value));
  for (auto [label, name] : {std::pair("Hits from the farm", "remote_hits"),
                             {"Done by the farm", "remote_runs"},
                             {"Failed farm calls", "remote_failures"},
                             {"SPIR-V written", "spirv_written"},
                             {"SPIR-V declined", "spirv_declined"},
                             {"Runs not cached", "tool_runs_not_stored"},
                             {"Failed jobs", "job_failures"},
                             {"Worker crashes", "worker_crashes"},
                             {"Evicted entries", "evictions"},
                             {"Damaged entries", "damaged_entries"}})
    if (values[name] != 0)
      printRow(label, Twine(values[name]));
  printRow("Cache size", formatBytes(values["cache_bytes"]) + " of " +
                             formatBytes(values["cache_max_bytes"]) + ", " +
                             Twine(values["cache_entries"]) + " entries");
  printRow("Cache folder", settings.dir);
}

} // namespace

std::string formatBytes(uint64_t bytes) {
  if (bytes < 1024)
    return std::to_string(bytes) + " B";
  unsigned power = std::min(Log2_64(bytes) / 10, 4U);
  return formatv("{0:F1} {1}iB",
                 std::ldexp(static_cast<double>(bytes), -10 * static_cast<int>(power)),
                 StringRef(" KMGT")[power]);
}

Error showStats(const StatsOptions &options, Session &session) {
  v1::StatsRequest request;
  request.set_zero(options.zero);
  v1::Stats stats;
  if (Error error = session.connection().callAboutCache(
          [&](Connection::Stub &stub, grpc::ClientContext &context) {
            setShortDeadline(context);
            return stub.GetStats(&context, request, &stats);
          }))
    return error;

  Values values;
  for (const v1::Stats::Entry &entry : stats.entries())
    values[entry.name()] = entry.value();
  if (options.json) {
    json::OStream json(outs(), 2);
    json.object([&] {
      for (const auto &[name, value] : values)
        json.attribute(name, value);
    });
    outs() << '\n';
  } else if (options.zero) {
    outs() << "The counters are now zero.\n";
  } else {
    printForPeople(values, session.settings());
  }
  return Error::success();
}

} // namespace postlink::client
