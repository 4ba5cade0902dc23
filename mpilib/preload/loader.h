// Loads the library for the ABI that the program has.
#pragma once

#include "mpilib/preload/interface.h"

namespace rmacheck::mpilib {

// Null until the ranks have been made.
extern const Library* library;

// For a program that has loaded MPI after its start, as an interpreter does.
void StartRanksLate();
// Likewise for OpenSHMEM, if it has loaded any.
void StartShmemLate();

}  // namespace rmacheck::mpilib
