// Flushes two windows after each Put to one of them. With an argument, only locally.
#include <mpi.h>

enum { ROUNDS = 100 };

int main(int argc, char **argv) {
  int rank, *words, one = 1;
  MPI_Win wins[2];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < 2; i++) {
    MPI_Win_allocate(2 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &words, &wins[i]);
    MPI_Win_lock_all(0, wins[i]);
  }
  for (int round = 0; round < ROUNDS; round++) {
    MPI_Put(&one, 1, MPI_INT, 0, rank, 1, MPI_INT, wins[0]);  // <- here
    for (int i = 0; i < 2; i++) MPI_Win_flush_local_all(wins[i]);
    for (int i = 0; i < 2 && argc == 1; i++) MPI_Win_flush_all(wins[i]);
  }
  for (int i = 0; i < 2; i++) {
    MPI_Win_unlock_all(wins[i]);
    MPI_Win_free(&wins[i]);
  }
  MPI_Finalize();
}
