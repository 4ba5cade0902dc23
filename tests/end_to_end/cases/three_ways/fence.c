// ranks: 2
// expect: rma-race
// A fence completes a put, and a barrier does not.
#include "entry.h"

static void each_rank(void)
{
    create_window();
    int value = 7, got = 0;
    MPI_Win_fence(0, win);
    if (me == 0)
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, win); // <- put
    if (faulty)
        MPI_Barrier(WORLD);
    else
        MPI_Win_fence(0, win);
    if (me == 1)
        MPI_Get(&got, 1, MPI_INT, 1, 0, 1, MPI_INT, win); // <- get
    MPI_Win_fence(0, win);
    assert(faulty || me == 0 || got == 7);
}
