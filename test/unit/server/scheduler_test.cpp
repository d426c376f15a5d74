#include "server/execution/scheduler.h"

#include <gmock/gmock.h>

#include <future>

using namespace std::chrono_literals;
using testing::ElementsAre;

namespace postlink::server {
namespace {

// One job slot, which is occupied until the test has queued its items.
class SchedulerTest : public testing::Test {
protected:
  SchedulerTest() {
    scheduler_.run(Scheduler::createQueue(), {}, [this] {
      hasStarted_.set_value();
      isReleased_.get_future().wait();
    });
    hasStarted_.get_future().wait();
  }

  void enqueue(const Scheduler::QueuePtr &queue, std::chrono::milliseconds time, std::string name) {
    ++itemCount_;
    scheduler_.run(queue, {time}, [this, name = std::move(name)] {
      order_.push_back(name);
      if (order_.size() == itemCount_)
        isDone_.set_value();
    });
  }

  std::vector<std::string> runItems() {
    isReleased_.set_value();
    isDone_.get_future().wait();
    return order_;
  }

private:
  std::promise<void> hasStarted_;
  std::promise<void> isReleased_;
  std::promise<void> isDone_;
  size_t itemCount_ = 0;
  std::vector<std::string> order_;
  Scheduler scheduler_{{.jobs = 1, .memory = uint64_t{1} << 30}};
};

TEST_F(SchedulerTest, OneLinksToolsRunLongestFirst) {
  Scheduler::QueuePtr link = Scheduler::createQueue();
  enqueue(link, 1s, "short");
  enqueue(link, 9s, "long");
  enqueue(link, 5s, "medium");
  EXPECT_THAT(runItems(), ElementsAre("long", "medium", "short"));
}

TEST_F(SchedulerTest, AShortLinkDoesNotWaitForEarlierOrLaterLongOnes) {
  Scheduler::QueuePtr earlier = Scheduler::createQueue();
  Scheduler::QueuePtr small = Scheduler::createQueue();
  enqueue(earlier, 5s, "earlier");
  enqueue(small, 40ms, "first");
  enqueue(small, 30ms, "second");
  enqueue(Scheduler::createQueue(), 9s, "later");
  EXPECT_THAT(runItems(), ElementsAre("first", "second", "earlier", "later"));
}

} // namespace
} // namespace postlink::server
