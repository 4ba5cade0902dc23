// ranks: 2
// expect: double-free
// A block that a message has used is freed once.
#include "entry.h"

static void each_rank(void)
{
    int *block = malloc(sizeof(int));
    *block = 7;
    MPI_Bcast(block, 1, MPI_INT, 0, WORLD);
    free(block); // <- first
    if (faulty && me == 1)
        free(block); // <- second
}
