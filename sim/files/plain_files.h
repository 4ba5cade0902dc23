// File access without MPI (rules 40 and 41; POSIX.1-2017).
#pragma once

#include <optional>

#include "sim/files/consistency.h"

namespace rmacheck::sim {

struct Descriptor : FileSyncs {
  Space contents = 0;
  CompletionGroup buffered = kNoCompletion;  // the writes that its stream still holds
  std::optional<Clock> filled;               // as it was at the latest read from the file
};

// Family::kPlainFile. Each such call does all its work when it is entered.
void EnterPlainFileCall(Step& step);

// What preceded the change to a name that a test has seen, unless the test is known to follow it.
// It has that order only if it is the one round of a loop that waits.
const Clock* UnorderedChangeSeenBy(const State& state, const Event& event);

}  // namespace rmacheck::sim
