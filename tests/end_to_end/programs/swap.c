// Each rank swaps its number into one word of rank 0, and prints what was there.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int rank, before = -1, *word;
  MPI_Win window;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &word, &window);
  *word = -1;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_lock_all(0, window);
  MPI_Fetch_and_op(&rank, &before, MPI_INT, 0, 0, MPI_REPLACE, window);
  MPI_Win_unlock_all(window);
  printf("%d saw %d\n", rank, before);
  MPI_Win_free(&window);
  MPI_Finalize();
  return 0;
}
