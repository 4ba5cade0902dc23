// Makes a program that the player can run out of any trace.
#pragma once

#include "checker/library/conform/program.h"

namespace rmacheck::conform {

struct Import {
  Program program;
  bool whole = true;  // false if it is only the start of a long trace
};

// Keeps the calls on windows and files, and the order that the other calls gave them. A trace that
// breaks off is brought to an end. `trace` must have no threads, and its calls must be legal.
Import ImportTrace(const Trace& trace);

}  // namespace rmacheck::conform
