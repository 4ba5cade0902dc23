// Which accesses to the same bytes must not be concurrent (MPI 4.1, "Semantics and Correctness").
#pragma once

#include <cstdint>
#include <optional>

#include "sim/core/access.h"

namespace rmacheck::sim {

// Which end of the earlier access has to come before the later one starts.
enum class Ending : std::uint8_t {
  kFull,
  kEarlyOrFull,
  kEarlyInProgramOrder,  // for a file handle's own accesses, which need no sync
  kEarlyBeforeCall,      // for file accesses that need only be in order (A12)
};

struct Conflict {
  Kind kind = Kind::kRmaRace;
  Severity severity = Severity::kError;
  Ending ending = Ending::kFull;
  ByteRange overlap;
  bool is_doubtful = false;  // it is a fault only if the program uses what one side has found
};

// The fault, unless something orders the two or a lock keeps them apart. Both lie in one space.
std::optional<Conflict> FindConflict(const Access& earlier, const Access& later);

// Of a real run. Two of one process never conflict: a race between the plain accesses of two
// threads has nothing to do with MPI.
inline bool IsLoadOrStore(const AccessKind& kind) {
  return kind.role == Role::kBuffer && kind.Has(trait::kRecorded);
}

// What like updates have in common, such as all that add to one counter. Thousands of ranks may
// have one pending on the same word, so a search passes over them together.
struct AtomicKind {
  std::uint16_t basic_type = 0;
  Reduction reduction = Reduction::kNone;

  bool operator==(const AtomicKind&) const = default;
};

// Only an atomic access to a run or a column of aligned elements has one.
std::optional<AtomicKind> AtomicKindOf(const Access& access);

// True only if FindConflict finds nothing between `later`, which has a kind, and any access of the
// kind `earlier` through `window`.
bool NeverConflict(AtomicKind earlier, ContextId window, const AccessKind& later);

}  // namespace rmacheck::sim
