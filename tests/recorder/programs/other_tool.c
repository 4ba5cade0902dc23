// A profiling tool that is preloaded behind the recorder, and makes MPI calls of its own.
#include <mpi.h>
#include <stdio.h>

int MPI_Win_fence(int asserts, MPI_Win win) {
  puts("the tool saw a fence");
  MPI_Barrier(MPI_COMM_SELF);
  return PMPI_Win_fence(asserts, win);
}
