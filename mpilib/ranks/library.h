// The library's entry points, of which only the first three depend on its MPI.
#pragma once

#include "mpilib/ranks/start.h"
#include "mpilib/shmem/serve.h"

namespace rmacheck::mpilib {

constexpr Library LibraryWith(decltype(Library::start) start, decltype(Library::find) find,
                              decltype(Library::call) call) {
  return {start, find, call, shmem::Serve, Sleep, ExitIfCoroutine, StackOfCoroutine, ReservedBytes};
}

}  // namespace rmacheck::mpilib
