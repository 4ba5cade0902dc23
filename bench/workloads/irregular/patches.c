// Each rank puts SIZE patches of any height and width into a matrix, under exclusive locks, and the
// ranks never meet. Race: one patch is put under a shared lock, and so is the next rank's at that
// step.
#include "workload.h"
enum { SIDE = 64, LARGEST = 24 };
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  read_arguments(argc, argv);
  MPI_Win win;
  allocate_longs(SIDE * SIDE, &win);
  static long patch[LARGEST * LARGEST];
  unsigned seed = rank + 1;
  for (long i = 0; i < size; i++) {
    const int height = 2 + rand_r(&seed) % (LARGEST - 2), width = 1 + rand_r(&seed) % (LARGEST - 1);
    const int row = rand_r(&seed) % (SIDE - LARGEST), column = rand_r(&seed) % (SIDE - LARGEST);
    const int target = rand_r(&seed) % ranks, races = i == fault;
    MPI_Datatype shape;
    MPI_Type_vector(height, width, SIDE, MPI_LONG, &shape);
    MPI_Type_commit(&shape);
    MPI_Win_lock(races ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, races ? 0 : target, 0, win);
    MPI_Put(patch, height * width, MPI_LONG, races ? 0 : target, races ? 0 : row * SIDE + column, 1,
            shape, win);  // <- here
    MPI_Win_unlock(races ? 0 : target, win);
    MPI_Type_free(&shape);
  }
  MPI_Win_free(&win);
  MPI_Finalize();
}
