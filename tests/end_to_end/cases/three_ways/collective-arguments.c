// ranks: 2
// expect: collective-mismatch
// All ranks give a reduction the same operator.
#include "entry.h"

static void each_rank(void)
{
    int value = 1, total = 0;
    if (faulty && me == 1)
        MPI_Allreduce(&value, &total, 1, MPI_INT, MPI_MAX, WORLD); // <- maximum
    else
        MPI_Allreduce(&value, &total, 1, MPI_INT, MPI_SUM, WORLD); // <- sum
    assert(faulty || total == 2);
}
