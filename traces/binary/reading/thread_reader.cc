#include "traces/binary/reading/readers.h"

#include <optional>
#include <vector>

namespace rmacheck::binary {
namespace {

class ThreadReader final : public EventReader {
 public:
  ThreadReader(std::unique_ptr<EventReader> rank, std::int32_t number, Rank actor)
      : rank_(std::move(rank)), number_(number), actor_(actor), its_turn_(number == 0) {}

  std::span<const Event> Read() override {
    events_.clear();
    while (events_.empty() && rank_ != nullptr) {
      const std::span<const Event> batch = rank_->Read();
      for (const Event& event : batch) Take(event);
      if (!batch.empty()) continue;
      if (interrupted_) events_.push_back(*interrupted_);
      rank_.reset();
    }
    for (Event& event : events_) event.rank = actor_;
    return events_;
  }

 private:
  void Take(const Event& event) {
    if (event.op == Op::kThread) {
      its_turn_ = event.thread == number_;
    } else if (its_turn_ || event.op == Op::kCut) {
      // A call that another thread's events interrupted is written again when it returns.
      interrupted_.reset();
      if (event.Has(flag::kUnfinished)) {
        interrupted_ = event;
      } else {
        events_.push_back(event);
      }
    }
  }

  std::unique_ptr<EventReader> rank_;
  std::int32_t number_;
  Rank actor_;
  bool its_turn_;
  std::optional<Event> interrupted_;
  std::vector<Event> events_;
};

}  // namespace

std::unique_ptr<EventReader> ReadThread(std::unique_ptr<EventReader> rank, std::int32_t number,
                                        Rank actor) {
  return std::make_unique<ThreadReader>(std::move(rank), number, actor);
}

}  // namespace rmacheck::binary
