// Whose fault wrong bytes in a window are, given that the owner's stores cannot be seen.
#pragma once

#include <span>

#include "checker/library/data/window_snapshot.h"

namespace rmacheck::bytes {

struct Circumstances {
  const MemorySnapshot& look;
  WindowHistory& history;
  std::span<DataAccess* const> near;  // all that may have started before the look
  const Writes& writes;               // to the bytes in question
  const DataAccess& victim;           // the write that was lost, or the read
  bool guarded;                       // no legal store can have come between them and the look
  bool memory_is_right;               // the look shows what the writes give
};

// Sets `doubt` and `elsewhere`. False if a store that programs get away with would explain it.
bool Blame(const Circumstances& circumstances, Corruption& corruption);

// Whether the access can have left `byte` at `address`.
bool MayHaveWritten(const DataAccess& access, std::int64_t address, char byte);

}  // namespace rmacheck::bytes
