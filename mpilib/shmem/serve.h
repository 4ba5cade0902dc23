// rmacheck's own OpenSHMEM. It drops what is not valid, which the check of the trace reports.
#pragma once

#include "mpilib/preload/interface.h"

namespace rmacheck::mpilib::shmem {

// Before there are ranks.
void Prepare();
// As Library::shmem_call.
bool Serve(recorder::ShmemInvocation& invocation);

}  // namespace rmacheck::mpilib::shmem
