// Makes one rank's calls of a routine.
#pragma once

#include <span>

#include "launch/player/library.h"
#include "launch/player/script.h"

namespace rmacheck::player {

struct Setting {
  Library& library;
  int journal;  // a descriptor
  std::int32_t rank;
};

// `memories` has each rank's. If the library refuses a call, the process ends.
void Play(const Routine& routine, const Setting& setting, std::span<const Word> memories);

}  // namespace rmacheck::player
