#include "client/journal/trace.h"

#include "client/formats/short_name.h"
#include "client/journal/journal.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/JSON.h>

#include <map>

using namespace llvm;

namespace postlink::client {
namespace {

struct Event {
  // 0 for the client, and from 1 for the workers.
  uint32_t lane = 0;
  uint64_t start = 0;
  uint64_t length = 0;
  std::string name;
  std::string about;
};

// Earliest first, and each once: several jobs may have waited for the same step.
std::vector<Event> eventsOf(const record::Link &link) {
  std::vector<Event> events;
  for (const record::Phase &phase : link.phases())
    events.push_back(
        {0, phase.start_microseconds(), phase.microseconds(), phase.name(), link.output()});
  for (const record::Job &job : link.jobs()) {
    DenseMap<uint32_t, std::string> kernels;
    for (const record::Job::Image &image : job.images())
      kernels[image.group()] = shortName(image.first_kernel());
    for (const v1::Step &step : job.steps()) {
      std::string about;
      if (step.has_group())
        about = "image " + std::to_string(step.group()) + " " + kernels.lookup(step.group());
      else if (step.inputs_size() == 1)
        about = job.inputs(static_cast<int>(step.inputs(0))).name();
      events.push_back({step.slot() + 1, step.start_microseconds(), step.microseconds(),
                        nameOf(step.stage()), about});
    }
  }
  auto place = [](const Event &event) { return std::tuple(event.start, event.lane, event.length); };
  std::ranges::sort(events, {}, place);
  events.erase(std::ranges::unique(events, {}, place).begin(), events.end());
  return events;
}

} // namespace

void writeTrace(const record::Link &link, raw_ostream &out) {
  std::vector<Event> events = eventsOf(link);
  // A step that another link began can be older than this one.
  uint64_t origin = link.start_microseconds();
  if (!events.empty())
    origin = std::min(origin, events.front().start);

  // Perfetto drops events that overlap, and the client waits for several targets at once.
  constexpr uint32_t lanesApart = 1 << 16;
  std::map<uint32_t, uint64_t> busyUntil;
  out.SetBuffered();
  json::OStream json(out);
  json.object([&] {
    json.attributeArray("traceEvents", [&] {
      for (const Event &event : events) {
        uint32_t lane = event.lane;
        while (busyUntil[lane] > event.start)
          lane += lanesApart;
        busyUntil[lane] = event.start + event.length;
        json.value(json::Object{{"ph", "X"},
                                {"pid", 1},
                                {"tid", lane + 1},
                                {"name", json::fixUTF8(event.name)},
                                {"ts", event.start - origin},
                                {"dur", event.length},
                                {"args", json::Object{{"of", json::fixUTF8(event.about)}}}});
      }
      for (uint32_t lane : make_first_range(busyUntil)) {
        uint32_t worker = lane % lanesApart;
        std::string name = worker == 0 ? "client" : "worker " + std::to_string(worker);
        json.value(json::Object{{"ph", "M"},
                                {"pid", 1},
                                {"tid", lane + 1},
                                {"name", "thread_name"},
                                {"args", json::Object{{"name", name}}}});
      }
    });
  });
  out << '\n';
}

} // namespace postlink::client
