// Distributes a job's images so that each worker stays with code that it has loaded.
//
// The images are sorted by where their code is, and cut into queues of equal size, one per worker.
// A worker whose queue is empty takes from the back of the longest one.
#pragma once

#include "proto/action.pb.h"

#include <deque>
#include <optional>

namespace postlink::server {

class WorkStealingQueues {
public:
  WorkStealingQueues(const google::protobuf::RepeatedPtrField<work::PlannedImage> &images,
                     unsigned maxQueueCount);

  unsigned getQueueCount() const { return queues_.size(); }
  // An index into `images`, or nothing when all are taken.
  std::optional<uint32_t> takeImage(unsigned queueIndex);

private:
  std::vector<std::deque<uint32_t>> queues_;
};

} // namespace postlink::server
