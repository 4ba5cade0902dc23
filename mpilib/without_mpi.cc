// The entry point for a program that has an OpenSHMEM library and no MPI.
#include <unistd.h>

#include <cstdio>

#include "mpilib/ranks/library.h"

namespace rmacheck::mpilib {

const Library* rmacheck_open_library() {
  static constexpr Library kLibrary = LibraryWith(
      [](const Program* program) { StartRanks(program, shmem::Prepare); },
      [](const char* name) -> const Function* {
        dprintf(STDERR_FILENO, "rmacheck: the program calls %s, but is not linked to MPI\n", name);
        _exit(2);
      },
      nullptr);
  return &kLibrary;
}

}  // namespace rmacheck::mpilib
