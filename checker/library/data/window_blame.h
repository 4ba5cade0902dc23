// Whose fault wrong bytes in a window are, given that the owner's stores cannot be seen.
#pragma once

#include <span>

#include "checker/library/data/window_snapshot.h"

namespace rmacheck::bytes {

struct Circumstances {
  const Look& look;
  WindowHistory& history;
  std::span<Touch* const> near;  // all that may have started before the look
  const Writes& writes;          // to the bytes in question
  const Touch& victim;           // the write that was lost, or the read
};

// Sets `doubt` and `elsewhere`. False if a store that programs get away with would explain it.
bool Blame(const Circumstances& circumstances, Corruption& corruption);

// Whether the touch can have left `byte` at `address`.
bool MayHaveWritten(const Touch& touch, std::int64_t address, char byte);

}  // namespace rmacheck::bytes
