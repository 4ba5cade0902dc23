// The `./app` of the manual's commands. It races on three ranks, and is correct on any other number.
#include <mpi.h>

int main(int argc, char** argv) {
  int rank, size, *slots;
  MPI_Win win;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Win_allocate(size * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &slots, &win);
  MPI_Win_fence(0, win);
  MPI_Put(&rank, 1, MPI_INT, 0, size == 3 ? 0 : rank, 1, MPI_INT, win);
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
  MPI_Finalize();
}
