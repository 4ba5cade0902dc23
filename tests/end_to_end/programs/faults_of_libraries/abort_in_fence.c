// A stand-in for a faulty library: rank 1 aborts in its second fence.
#include <mpi.h>
#include <stdlib.h>

int MPI_Win_fence(int asserts, MPI_Win win) {
  static int fences;
  int rank;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1 && ++fences == 2) abort();
  return PMPI_Win_fence(asserts, win);
}
