// The parts of mpilib/preload/interface.h that are the same for every ABI.
#pragma once

#include "mpilib/preload/interface.h"

namespace rmacheck::mpilib {

// `prepare` builds the library's state, once there is a job and before there are ranks.
void StartRanks(const Program* program, void (*prepare)());
bool Sleep(double seconds);
void ExitIfCoroutine(int status);
std::span<char> StackOfCoroutine();
std::size_t ReservedBytes();

}  // namespace rmacheck::mpilib
