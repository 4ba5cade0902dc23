// Puts the times of different hosts on one scale, as far as the run proves that they differ.
#pragma once

#include <cstdint>
#include <vector>

#include "traces/trace.h"

namespace rmacheck::replay {

class HostClocks {
 public:
  explicit HostClocks(const TraceInfo& info);

  [[nodiscard]] bool single() const { return offsets_.size() <= 1; }
  // A time of this rank or thread. Zero stays zero.
  [[nodiscard]] std::int64_t Common(Rank actor, std::int64_t time) const {
    return single() || time == 0 ? time : Shifted(actor, time);
  }
  // `blocked` could not return before the rank of `entered` had come to that call, which it did at
  // the common time `since` or later. If its time says otherwise, its host's clock is behind.
  void Compare(const Event& blocked, const Event& entered, std::int64_t since);

 private:
  [[nodiscard]] std::int64_t Shifted(Rank actor, std::int64_t time) const;

  std::vector<std::size_t> hosts_;     // by actor
  std::vector<std::int64_t> offsets_;  // by host; they only grow
};

}  // namespace rmacheck::replay
