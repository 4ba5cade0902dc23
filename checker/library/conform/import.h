// Makes a program that the player can run out of any trace.
#pragma once

#include <optional>
#include <set>

#include "checker/library/conform/program.h"

namespace rmacheck::conform {

struct Import {
  Program program;
  bool whole = true;  // false if it is only the start of a long trace
  // The messages and collectives that it lacks, and whether a rank died in a call that it lacks.
  std::set<std::string> left_out;
  bool lacks_fatal_call = false;
};

// Keeps the calls on windows and files, and the order that the other calls gave them. Messages and
// collectives are kept too, unless the program would be too long or illegal with them. A trace that
// breaks off is brought to an end. `trace` must have no threads, and its calls must be legal.
// Nothing if they make no legal program. Throws std::length_error if it is too large.
std::optional<Import> ImportTrace(const Trace& trace);

}  // namespace rmacheck::conform
