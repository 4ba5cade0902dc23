// Values carry order (rule 17). An operation takes effect, or lands, at some moment between its
// issue and its completion. Here it lands as late as it can, unless a recorded value shows that it
// landed sooner.
#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "checker/replay/cells.h"

namespace rmacheck::replay {

struct Evidence;
struct Step;

// A write of too many blocks to give each a cell.
struct SparseWrite {
  ByteSet bytes;
  Cell history;
  LockName lock;  // of the epoch that has yet to publish it, if any
  Member origin = 0;
};

// One space's.
struct Values {
  Cells cells;
  std::deque<SparseWrite> sparse;
  // For recorded loads, which have no values: who has issued a write to which bytes. Of a cell,
  // `updates` has the operations, and `all_updates` the stores too.
  Cells issues;
  std::deque<Transfer> in_flight;
  std::int64_t fetches_in_flight = 0;
  // The fetches that had to land before the writes that they saw, by their completion groups.
  std::map<CompletionGroup, LockName> landed_too_soon;
  std::int64_t overlooked = -1;  // State::calls when waiting fetches were last left unexamined
  std::size_t cells_before_forgetting = 1 << 16;
};

void Launch(const Step& step, Transfer&& transfer);
// Lands the transfers that complete with `completion group`, locally or remotely.
void LandAll(const Step& step, Space space, CompletionGroup completion);

enum class Explanation : std::uint8_t { kExplained, kUnknownBefore, kContradicted };
// Whether what has landed, or is in flight, accounts for the value that `fetch` recorded.
Explanation Explain(const State& state, const Evidence& evidence, const Transfer& fetch);

// In an instrumented program, an operation or a store writes window memory after `issued`.
void NoteIssue(const Step& step, const Access& write, const Clock& issued);
void ForgetValues(Evidence& evidence, Space space, const ByteSet& bytes);

}  // namespace rmacheck::replay
