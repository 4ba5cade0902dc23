// The entry point for a program that has an OpenSHMEM library and no MPI.
#include <unistd.h>

#include <cstdio>

#include "mpilib/ranks/start.h"
#include "mpilib/shmem/serve.h"

namespace rmacheck::mpilib {

const Library* rmacheck_open_library() {
  static constexpr Library kLibrary{
      [](const Program* program) { StartRanks(program, shmem::Prepare); },
      [](const char* name) -> const Function* {
        dprintf(STDERR_FILENO, "rmacheck: the program calls %s, but is not linked to MPI\n", name);
        _exit(2);
      },
      nullptr,
      shmem::Serve,
      Sleep,
      ExitIfCoroutine,
      StackOfCoroutine,
      ReservedBytes};
  return &kLibrary;
}

}  // namespace rmacheck::mpilib
