// From a program's events to the C calls that make them.
#pragma once

#include <map>

#include "checker/library/conform/program.h"
#include "launch/player/script.h"
#include "traces/layout/byte_set.h"

namespace rmacheck::conform {

struct Lowered {
  player::Routine routine;
  std::map<std::int64_t, ByteSet> results;  // the buffer of each event that fetches
  std::map<std::int64_t, ByteSet> sources;  // and of each that sends data, or stores it
};

// A look's step has the event whose bytes it takes. Throws std::out_of_range if the program uses a
// type or memory that it has not made.
Lowered Lower(const Program& program);

}  // namespace rmacheck::conform
