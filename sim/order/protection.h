// Which accesses locks keep apart.
#pragma once

#include "sim/core/access.h"

namespace rmacheck::sim {

// The locks under which an access ran from start to end: those of `holds` that were taken before
// it started, and its own epoch's.
struct Protection {
  const Access& access;
  const Hold* holds = nullptr;
};

// Rule 15: whether the two run under locks that exclude each other.
bool ExcludeEachOther(const Protection& a, const Protection& b);

// Whether every lock of `inner` is in `outer` too, at least as strongly.
bool Covers(const Protection& outer, const Protection& inner);

// The list without the latest hold of `lock`.
Holds Without(const Holds& holds, LockName lock);

}  // namespace rmacheck::sim
