// ranks: 2
// expect: use-after-free
// needs: calls
// The buffer is freed before MPI has ever been given it.
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int* buffer = calloc(16, sizeof(int));
  if (rank == 0) free(buffer);                        // <- here
  MPI_Bcast(buffer, 16, MPI_INT, 0, MPI_COMM_WORLD);  // <- here
  if (rank != 0) free(buffer);
  MPI_Finalize();
  return 0;
}
