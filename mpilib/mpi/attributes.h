// The attributes of communicators, windows and datatypes.
#pragma once

#include "mpilib/mpi/call.h"

namespace rmacheck::mpilib {

// These run the keys' callbacks. `handle` is that of the first object.
void CopyAttributes(Call& call, Word handle, const Labelled& from, Labelled& to);
void DeleteAttributes(Call& call, Word handle, Labelled& object);

}  // namespace rmacheck::mpilib
