// A line that is run again and again leaves accesses of many lengths, or under many locks. Where a
// later one is at least as open to races, an earlier one adds nothing, and every search near it
// would only get slower.
#pragma once

#include <vector>

#include "checker/races/access_index.h"

namespace rmacheck {

// Whether the two are alike, and were made by one line of one rank.
inline bool IsRepeat(const sim::Access& a, const sim::Access& b) {
  return a.place.site == b.place.site && a.place.rank == b.place.rank && a.kind == b.kind;
}

// Whether all that could race with `older`, on bytes that both have, would also race with `newer`.
bool Outlasts(const PastAccess& newer, const PastAccess& older);

enum class Fate : std::uint8_t {
  kOpen,
  kSpent,  // it is erased in any case
  kKept,   // it is left as it is
};

struct Thinned {
  std::size_t near = 0;
  std::size_t narrowed = 0;  // of those
};

// Narrows each access near `bytes` to what no other outlasts.
Thinned Thin(AccessIndex& index, sim::Space space, const ByteSet& bytes,
             const std::function<Fate(AccessIndex::Id)>& fate_of);

// Of the races of one access, drops those that thinning may or may not have taken away, so that no
// report depends on when it was done.
void DropOutlasted(std::vector<Race>& races);

}  // namespace rmacheck
