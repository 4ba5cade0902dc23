// Values carry order (rule 17). An operation takes effect, or lands, at some moment between its
// issue and its completion. Here it lands as late as it can, unless a recorded value shows that it
// landed sooner.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "sim/cells.h"

namespace rmacheck::sim {

struct State;
struct Step;

// The target side of a one-sided operation.
struct Transfer {
  Access access;  // early_channel is set if it fetches
  Clock issued;
  std::optional<std::uint64_t> operand;
  std::optional<std::uint64_t> compare;
  std::optional<std::uint64_t> fetched;
  std::int64_t displacement = 0;  // until it starts, when it is added to the bytes
  std::int64_t fence = 0;         // how many fences its origin had left

  [[nodiscard]] bool fetches() const { return access.early_channel != kNoChannel; }
  [[nodiscard]] bool atomic() const { return access.manner.Has(trait::kAtomic); }
};

// One space's.
struct Values {
  Cells cells;
  std::deque<Transfer> in_flight;
  std::int64_t fetches_in_flight = 0;
  std::size_t cells_before_forgetting = 1 << 16;
};

void Launch(Step& step, Transfer&& transfer);
// Lands the transfers that complete with `channel`, locally or remotely.
void LandAll(Step& step, Space space, Channel channel);

enum class Explanation : std::uint8_t { kExplained, kUnknownBefore, kContradicted };
// Whether what has landed, or is in flight, accounts for the value that `fetch` recorded.
Explanation Explain(const State& state, const Transfer& fetch);

// An unlock publishes the bytes that its epoch wrote.
void NoteUnlock(Step& step, Space space, ByteRange written, LockMode mode);
void ForgetValues(State& state, Space space, const ByteSet& bytes);

}  // namespace rmacheck::sim
