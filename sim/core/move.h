// The transitions of a running program, and what each of them touches.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>

#include "traces/event.h"
#include "traces/layout/byte_set.h"

namespace rmacheck::sim {

// One of the things whose order, or whose outcome, a program or MPI leaves open.
struct Move {
  enum class Kind : std::uint8_t {
    kStep,    // an actor goes on with something that others can see at once
    kChoose,  // `option` is the number of the alternative
    kLand,    // a part, `option`, of a one-sided operation takes effect
    kGrant,   // of a lock in window `which` at rank `option`
    kMatch,   // a receive takes a message from rank `option`
    kPoll,    // a test or probe finds nothing, for option -1, or something
    kReturn,  // from a call
  };

  Kind kind = Kind::kStep;
  bool optional = false;  // MPI allows it but need never do it, so it does not avert a deadlock
  bool awaited = false;   // it was enabled by the value of some memory
  Rank actor = 0;
  std::int64_t which = 0;
  std::int64_t option = 0;

  bool operator==(const Move& other) const {
    return kind == other.kind && actor == other.actor && which == other.which &&
           option == other.option;
  }
};

// Whether the move's actor stands still until it is made.
inline bool IsInProgramOrder(const Move& move) {
  return move.kind != Move::Kind::kLand && move.kind != Move::Kind::kGrant &&
         move.kind != Move::Kind::kMatch;
}

// The arenas of what is not memory.
inline constexpr Rank kLockArena = -1;
inline constexpr Rank kProcessArena = -2;
inline constexpr Rank kMailboxArena = -3;
inline constexpr Rank kFileArena = -4;

// Part of what makes the order of two steps matter.
struct Footprint {
  Rank arena = 0;
  std::int64_t slot = 0;
  ByteRange bytes = {0, 1};
  bool writes = true;
  std::int32_t commutes = 0;  // writes that have the same number, other than 0, do

  [[nodiscard]] bool Conflicts(const Footprint& other) const {
    return arena == other.arena && slot == other.slot && (writes || other.writes) &&
           (commutes == 0 || commutes != other.commutes) && bytes.begin < other.bytes.end &&
           other.bytes.begin < bytes.end;
  }
};
using Footprints = boost::container::small_vector<Footprint, 2>;

inline bool AreDependent(const Footprints& a, const Footprints& b) {
  return std::ranges::any_of(a, [&](const Footprint& x) {
    return std::ranges::any_of(b, [&](const Footprint& y) { return x.Conflicts(y); });
  });
}

}  // namespace rmacheck::sim
