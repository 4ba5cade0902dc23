// A trace that the player can run. It states every store, and looks at what the calls leave.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "traces/trace.h"

namespace rmacheck::conform {

// Addresses from here on lie in the memory that the player gives each rank,
inline constexpr std::int64_t kMemoryStart = 0x10000;
// and from here on in blocks that MPI allocates.
inline constexpr std::int64_t kLibraryMemoryStart = std::int64_t{1} << 44;

// A communicator, window or file has the same handle on all its ranks. Each operation has buffers
// of its own, which the player fills with its data; a load of one marks where its result is taken.
// Looks and stores have the window or file that they belong to as their `object`.
struct Program {
  Rank ranks = 0;
  std::vector<Event> events;
  std::int64_t repeats = 1;
  std::int64_t patience_seconds = 10;  // a call that takes longer has hung
};

// Event n has site n + 1, which is line n + 1 of a file named "program".
std::unique_ptr<Trace> ToTrace(const Program& program, const std::string& library = {},
                               bool big_endian = false);

// Whether its calls break no rule in their own order. It may leave objects unfreed.
bool IsLegal(const Program& program);

// In any order that its calls may take.
bool CanDeadlock(const Program& program);

}  // namespace rmacheck::conform
