// A program without MPI that would use it if it were there.
#include <stddef.h>

__attribute__((weak)) int MPI_Initialized(int* initialized);
__attribute__((weak)) int MPI_Init(int* argc, char*** argv);

int main(void) {
  if (MPI_Initialized != NULL) return 1;
  return MPI_Init != NULL && MPI_Init(NULL, NULL) == 0;
}
