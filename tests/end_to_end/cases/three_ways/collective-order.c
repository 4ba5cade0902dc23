// ranks: 2
// expect: deadlock
// All ranks make their collective calls in one order, even if each could leave its first early.
#include "entry.h"

static void each_rank(void)
{
    int value = 1, total = 0, swapped = faulty && me == 1;
    if (swapped)
        MPI_Reduce(&value, &total, 1, MPI_INT, MPI_SUM, 0, WORLD); // <- reduce
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD); // <- broadcast
    if (!swapped)
        MPI_Reduce(&value, &total, 1, MPI_INT, MPI_SUM, 0, WORLD);
}
