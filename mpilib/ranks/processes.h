// A process for each rank. They share the library's variables and its heap.
#pragma once

#include "mpilib/ranks/modules.h"

namespace rmacheck::mpilib {

// Returns in each new process, when its turn has come. The calling one supervises them, and exits.
void RunAsProcesses(const Modules& modules);

}  // namespace rmacheck::mpilib
