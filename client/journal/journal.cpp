#include "client/journal/journal.h"

#include "client/formats/replace_file.h"
#include "client/formats/report.h"
#include "client/journal/trace.h"
#include "proto/support/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Path.h>

#include <unistd.h>

using namespace llvm;

namespace postlink::client {
namespace {

constexpr size_t linksKept = 100;

uint64_t now() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

// Newest first: a name starts with its time.
std::vector<std::string> recordFiles(const Settings &settings) {
  std::vector<std::string> paths;
  std::error_code code;
  for (sys::fs::directory_iterator file(pathIn(settings.dir, file_name::links), code), end;
       !code && file != end; file.increment(code))
    if (file->path().ends_with(".pb"))
      paths.push_back(file->path());
  sort(paths, std::greater());
  return paths;
}

} // namespace

Journal::Phase::Phase(Journal &journal, std::string name) : journal_(journal) {
  phase_.set_name(std::move(name));
  phase_.set_start_microseconds(now());
}

Journal::Phase::~Phase() {
  phase_.set_microseconds(now() - phase_.start_microseconds());
  std::scoped_lock lock(journal_.mutex_);
  *journal_.link_.add_phases() = std::move(phase_);
}

Journal::Journal() { link_.set_start_microseconds(now()); }

void Journal::addJob(record::Job job) {
  std::scoped_lock lock(mutex_);
  *link_.add_jobs() = std::move(job);
}

void Journal::addFallback(const v1::Failure &failure) {
  std::scoped_lock lock(mutex_);
  *link_.add_fallbacks() = failure;
}

void Journal::setHostGroupingObstacle(std::string obstacle) {
  std::scoped_lock lock(mutex_);
  link_.set_host_grouping_obstacle(std::move(obstacle));
}

void Journal::save(StringRef output, const Settings &settings) {
  link_.set_output(recordedPath(output));
  link_.set_microseconds(now() - link_.start_microseconds());
  if (std::string trace = settings.trace; !trace.empty()) {
    // In one file, each link of a build would replace the last.
    if (sys::fs::is_directory(trace))
      trace = pathIn(trace, sys::path::filename(output) + "-" + Twine(getpid()) + ".json");
    if (Error error = replaceFile(trace, [&](raw_ostream &out) { writeTrace(link_, out); }))
      report(std::move(error));
  }

  std::string folder;
  if (errorToBool(prepareSubdirectory(settings.dir, file_name::links).moveInto(folder)))
    return;
  std::string name = formatv("{0:x-16}-{1}.pb", link_.start_microseconds(), getpid());
  consumeError(replaceFile(pathIn(folder, name), link_.SerializeAsString()));
  // One link in eight tidies up, which spares the others a look at the folder.
  if (link_.start_microseconds() % 8 != 0)
    return;
  std::vector<std::string> files = recordFiles(settings);
  for (const std::string &old : drop_begin(files, std::min(files.size(), linksKept)))
    std::ignore = sys::fs::remove(old);
}

std::vector<record::Link> readJournal(const Settings &settings) {
  std::vector<record::Link> links;
  for (const std::string &path : recordFiles(settings))
    if (record::Link link;
        link.ParseFromString(expectedToOptional(readFile(path)).value_or("")) && link.has_output())
      links.push_back(std::move(link));
  return links;
}

std::string recordedPath(StringRef output) {
  SmallString<256> path(output);
  std::ignore = sys::fs::make_absolute(path);
  sys::path::remove_dots(path, /*remove_dot_dot=*/true);
  return std::string(path);
}

std::string nameOf(v1::Step::Stage stage) {
  return StringRef(v1::Step::Stage_Name(stage)).split('_').second.lower();
}

} // namespace postlink::client
