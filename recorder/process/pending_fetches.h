// The operations on one window or context whose fetched values are read when they complete.
#pragma once

#include <cstdint>
#include <vector>

#include "recorder/process/recording.h"

namespace rmacheck::recorder {

class PendingFetches {
 public:
  void Add(std::uint64_t index, const Event& event, Word first, std::int64_t bytes);

  void CompleteOne(Recording& recording, std::int64_t target, std::uint64_t index);
  void CompleteTarget(Recording& recording, std::int64_t target) {
    if (!busy_targets_.empty()) CompleteTargetSlowly(recording, target);
  }
  void CompleteAll(Recording& recording);

 private:
  struct Fetch {
    Promise promise;
    Word first;
    std::int64_t bytes;  // zero once it is complete
  };
  struct Queue {
    std::vector<Fetch> fetches;  // by index
    std::size_t complete = 0;
    std::size_t busy_position = 0;  // in busy_targets_, while there are fetches
  };

  void CompleteTargetSlowly(Recording& recording, std::int64_t target);
  static void Complete(Recording& recording, Fetch& fetch);
  void Clear(Queue& queue);

  std::vector<Queue> queues_;  // by target
  std::vector<std::int64_t> busy_targets_;
};

}  // namespace rmacheck::recorder
