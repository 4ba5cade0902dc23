// When a recorded run's locks were granted, and what their holders learned from each other.
#pragma once

#include "checker/replay/evidence.h"

namespace rmacheck::replay {

// Grants the lock unless somebody is in the way.
bool GrantIfFree(sim::Step& step, ContextId id, Member origin, Member target);
void StartBacklogs(sim::Step& step);

// An unlock lets others in before it returns, and by then they may have taken their own times. So
// it counts as made when it is entered, unless a fetched value has shown otherwise.
bool IsOrderedByEntry(const State& state, const Evidence& evidence, const Event& event);

// The unlocks of the epochs that may have written, and that one of this mode excludes.
Clock ExcludedWriters(const Step& step, LockName lock, LockMode mode);
// A fetch saw a value that no operation is known to have written. Adds the order that the stores
// to its bytes have published. `touched` is when the bytes' value was last known.
void LearnOfStores(const Step& step, Values& values, const Access& fetch, bool contradicted,
                   std::int64_t touched, Clock& learned);

}  // namespace rmacheck::replay
