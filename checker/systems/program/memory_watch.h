// What the ranks of a steered run have seen in memory, which tells a loop that waits from one that
// works.
#pragma once

#include <map>

#include "checker/systems/program/options.h"
#include "checker/systems/program/spin_loop_detector.h"

namespace rmacheck::steering {

class MemoryWatch {
 public:
  MemoryWatch(Channel& channel, const ShadowMachine& shadow)
      : channel_(channel), shadow_(shadow), ranks_(channel.ranks()) {}

  SpinLoopDetector& of(Rank rank) { return ranks_[rank].loops; }
  // It grows whenever a rank does or learns something.
  [[nodiscard]] std::int64_t Progress() const;

  void NoteMoved(Rank rank, std::int64_t call);
  void Look(Rank rank, std::int64_t call, const std::vector<MemoryRange>& memory);
  // Calls `land`, and returns whether the transfer has changed its target.
  bool WatchLanding(const Transfer& transfer, const std::function<void()>& land);

  // Whether the rank, which is in its call `number`, may be about to look at window memory.
  [[nodiscard]] bool MayReadWindow(Rank rank, std::int64_t number) const;
  // Marks an option that would take its rank round a loop again, from `call` on.
  void CountRounds(Option& option, std::int64_t call, const Message& current);
  // The last two updates of each place that the rank has looked at in vain, oldest first.
  [[nodiscard]] std::vector<Event> UpdatesSeenBy(Rank rank, std::int64_t latest_call) const;

 private:
  struct Update {
    std::int64_t number = 0;  // among all
    Event call;
  };
  struct Actor {
    SpinLoopDetector loops;
    std::uint64_t changes = 0;                         // of its memory
    std::map<ByteRange, std::vector<Update>> updates;  // the last two of each place in it
  };

  [[nodiscard]] std::uint64_t ValueOf(const MemoryRange& memory) const;

  Channel& channel_;
  const ShadowMachine& shadow_;
  std::vector<Actor> ranks_;
  std::int64_t updates_ = 0;
};

}  // namespace rmacheck::steering
