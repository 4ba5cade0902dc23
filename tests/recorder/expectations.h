// Compares a trace with the comments of the program that made it.
//
//   //= 0: put target=1 addr=&buffer+8 request=$put !value
//   //+ target_type=int
//   MPI_Rput(...);
//
// The `//=` lines above a statement list all its events, in order, for one rank or for `*`, and
// `//+` continues such a line. Each word must be in the event's text form, except that:
//   !key       the key or flag is absent          key=?      the key has any value
//   key=$name  the value is the same wherever this rank has $name, and differs for other names
//   &name+N    N bytes past the address that the program gave to NAME()
// `none` stands for no event. In Fortran the comments begin with `!=` and `!+`.
#pragma once

#include <filesystem>

#include "tests/recorder/harness.h"

namespace rmacheck::recorder {

// Also expects that no other statement has an event that tells of trouble. `folder` is where the
// program ran.
void ExpectEventsAsCommented(const std::filesystem::path& source,
                             const std::filesystem::path& folder, const RecordedTrace& trace);

// Every handle is created once, used only while it lives, and freed once.
void ExpectBalancedHandles(const RecordedTrace& trace);

// Each event has the times that its operation should have, and they never go back.
void ExpectOrderedTimes(const RecordedTrace& trace);

}  // namespace rmacheck::recorder
