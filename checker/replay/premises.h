// What a check takes for granted where a recording does not prove the order of two calls. The
// section "Assumed order" of docs/memory-model.md lists every such place.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <utility>

#include "traces/event.h"

namespace rmacheck::replay {

// Why an edge would have to be assumed.
enum class Doubt : std::uint8_t {
  kUnrecordedAccess,   // it needs a load or store that the trace does not show
  kUnseenLoop,         // a load may be the only round of a loop that polls
  kUnknownValue,       // a fetch may or may not have seen an update that was under way
  kLimit,              // the exact order was given up to bound time or memory
  kUnseenThreadOrder,  // threads may have synchronised by atomics that the trace does not show
  kUnseenFileLoop,     // a test for a file may be the only round of a loop that waits
};

using CallSet = std::set<std::pair<Rank, std::int64_t>>;  // by rank and index

struct Premises {
  // The sites that were seen to poll, or to write a word that its owner stores to.
  std::set<SiteId> evidence;
  // The unlocks that took effect as they returned, and not as they were entered. It may be null.
  std::shared_ptr<const CallSet> late_unlocks;
  bool assumes = false;        // every doubtful edge is added
  bool fetches_bind = true;    // a fetch follows the writes that it saw, and not only their value
  bool follows_values = true;  // without them there is less order, and never more

  [[nodiscard]] bool IsLate(Rank rank, std::int64_t index) const {
    return late_unlocks && late_unlocks->contains({rank, index});
  }
};

// How a run's order rested on its premises.
struct Reliance {
  std::uint8_t doubts = 0;  // a bit for each Doubt
  bool on_values = false;   // a fetch got order from a value that other writes might also give

  [[nodiscard]] bool Has(Doubt doubt) const { return (doubts >> static_cast<int>(doubt) & 1) != 0; }
  void Add(Doubt doubt) { doubts |= 1 << static_cast<int>(doubt); }
};

}  // namespace rmacheck::replay
