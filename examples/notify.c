// Rank 1 puts a value into rank 0's window, and tells rank 2 that it is there.
//
//   mpicc -g notify.c -o notify && rmacheck run -- mpiexec -n 3 ./notify
//
// A local flush only frees the buffer: the value may still be on its way. Use MPI_Win_flush.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  int* slot;
  MPI_Win win;
  MPI_Win_allocate(sizeof *slot, sizeof *slot, MPI_INFO_NULL, MPI_COMM_WORLD, &slot, &win);
  MPI_Win_lock_all(0, win);

  if (rank == 1) {
    const int value = 42;
    MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_flush_local(0, win);
    MPI_Send(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD);
  } else if (rank == 2) {
    int got;
    MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Get(&got, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_flush(0, win);
    printf("got %d\n", got);
  }

  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  MPI_Finalize();
}
