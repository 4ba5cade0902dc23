// A rank's calls since it last did or learned anything. If it comes to one of them again, it has
// gone once round a loop in vain.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "checker/systems/program/shadow_machine.h"

namespace rmacheck::steering {

// Calls are given by their numbers among the rank's, from 0.
class SpinLoopDetector {
 public:
  static constexpr std::int64_t kLongestRound = 256;

  struct ObservedValue {
    MemoryRange memory;
    std::uint64_t value = 0;
  };

  struct Entry {
    std::uint64_t signature = 0;
    std::int64_t previous = -1;  // the latest call with that signature
    std::int64_t rounds = 0;     // before it, as last counted
    std::int64_t counted_from = -1;
    std::vector<ObservedValue> observations;
    std::shared_ptr<const Message> failed_poll;
    bool moved = false;    // a move came of it
    bool looked = false;   // what it saw may decide whether the loop goes on
    bool pending = false;  // an operation whose effect is not known yet
  };

  // Returns the call's number.
  std::int64_t Add(std::uint64_t signature);
  // Null for a call that is no longer kept.
  Entry* Find(std::int64_t call);
  [[nodiscard]] const Entry& at(std::int64_t call) const { return entries_[call - first_]; }
  // The call has changed something that others can see.
  void Acted(std::int64_t call) { Forget(call + 1); }
  void Saw(std::int64_t call, const ObservedValue& observed);

  // The first call of the round that `call` would begin again.
  [[nodiscard]] std::optional<std::int64_t> RoundBefore(std::int64_t call) const;
  std::int64_t CountRoundsBefore(std::int64_t call);
  // It grows whenever the rank does or learns something.
  [[nodiscard]] std::int64_t first() const { return first_; }

 private:
  void Forget(std::int64_t end);
  // Whether the calls from `begin` to `end` are the same as those `distance` before them.
  [[nodiscard]] bool Repeat(std::int64_t begin, std::int64_t end, std::int64_t distance) const;

  std::deque<Entry> entries_;
  std::int64_t first_ = 0;
  std::unordered_map<std::uint64_t, std::int64_t> latest_;  // by signature
};

}  // namespace rmacheck::steering
