// Stores beside a Put, which only the separate model forbids. With -DLIBRARY it is what makes an MPI
// library claim that model.
#include <mpi.h>

#ifdef LIBRARY
int PMPI_Win_get_attr(MPI_Win win, int key, void* value, int* found) {
  static int model = MPI_WIN_SEPARATE;
  (void)win;
  *found = key == MPI_WIN_MODEL;
  *(int**)value = &model;
  return MPI_SUCCESS;
}
#else
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int* memory = 0;
  MPI_Win win;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win_allocate(2 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Put(&rank, 1, MPI_INT, 1, 0, 1, MPI_INT, win);  // <- here
  if (rank == 1) memory[1] = 1;                                      // <- here
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
  return MPI_Finalize();
}
#endif
