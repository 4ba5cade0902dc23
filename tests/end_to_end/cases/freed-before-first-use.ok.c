// ranks: 2
// expect: clean
// needs: calls
// Blocks come and go, more than are held back, and MPI is given only live ones.
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int round = 0; round < 2000; round++) {
    int* buffer = calloc(round % 7 == 0 ? 8192 : 16, sizeof(int));
    if (round % 5 == 0) buffer = realloc(buffer, 32 * sizeof(int));
    if (round % 99 == 0) MPI_Bcast(buffer, 16, MPI_INT, 0, MPI_COMM_WORLD);
    free(buffer);
  }
  MPI_Finalize();
  return 0;
}
