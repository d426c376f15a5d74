#include "server/job/work_stealing_queues.h"

#include <algorithm>
#include <numeric>

namespace postlink::server {

WorkStealingQueues::WorkStealingQueues(
    const google::protobuf::RepeatedPtrField<work::PlannedImage> &images, unsigned maxQueueCount) {
  // In instructions: what an empty image costs, and the least that is worth a worker.
  constexpr uint64_t overhead = 100;
  constexpr uint64_t minQueueSize = 2000;

  std::vector<int> order(images.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int index) { return images[index].home(); });
  uint64_t total = 0;
  for (const work::PlannedImage &image : images)
    total += image.size() + overhead;

  queues_.resize(std::clamp<uint64_t>(total / minQueueSize, 1, maxQueueCount));
  uint64_t before = 0;
  for (int index : order) {
    uint64_t size = images[index].size() + overhead;
    queues_[(before + (size / 2)) * queues_.size() / total].push_back(index);
    before += size;
  }
}

std::optional<uint32_t> WorkStealingQueues::takeImage(unsigned queueIndex) {
  bool isOwn = !queues_[queueIndex].empty();
  std::deque<uint32_t> &queue =
      isOwn ? queues_[queueIndex]
            : *std::ranges::max_element(queues_, {}, &std::deque<uint32_t>::size);
  if (queue.empty())
    return std::nullopt;
  uint32_t image = isOwn ? queue.front() : queue.back();
  if (isOwn)
    queue.pop_front();
  else
    queue.pop_back();
  return image;
}

} // namespace postlink::server
