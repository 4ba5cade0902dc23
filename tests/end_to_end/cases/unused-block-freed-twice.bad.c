// ranks: 2
// expect: double-free
// needs: calls
// MPI is never given the block.
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int* buffer = calloc(16, sizeof(int));
  free(buffer);  // <- here
  MPI_Barrier(MPI_COMM_WORLD);
  free(buffer);  // <- here
  MPI_Finalize();
  return 0;
}
