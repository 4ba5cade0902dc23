#pragma once

#include <cstdint>
#include <optional>

#include "sim/core/access.h"

namespace rmacheck::sim {

// Of up to kMaxValueBytes bytes, if it is known.
using Value = std::optional<std::uint64_t>;

// The target side of a one-sided operation.
struct Transfer {
  Access access;  // early_completion is set if it fetches
  Clock issued;
  Value operand;
  Value compare;
  Value fetched;
  std::int64_t displacement = 0;  // until it starts, when it is added to the bytes
  std::int64_t fence = 0;         // how many fences its origin had left
  std::int64_t entered = 0;       // as in its Event
  Member origin = 0;              // in a passive epoch
  bool repeated = false;          // its origin's last operation was the same, from the same site

  [[nodiscard]] bool fetches() const { return access.early_completion != kNoCompletion; }
  [[nodiscard]] bool atomic() const { return access.kind.Has(trait::kAtomic); }
  // Whoever sees its effect, by an atomic or a wait, comes after its issue.
  [[nodiscard]] bool carries_order() const { return atomic() || IsShmem(access.place.form); }
};

}  // namespace rmacheck::sim
