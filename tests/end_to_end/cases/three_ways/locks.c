// ranks: 2
// expect: rma-race
// An exclusive lock keeps a shared one out. Two shared ones do not exclude each other.
#include "entry.h"

static void each_rank(void)
{
    create_window();
    int value = 7, got;
    MPI_Win_lock(me == 0 && !faulty ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 1, 0, win);
    if (me == 0)
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, win); // <- put
    else
        MPI_Get(&got, 1, MPI_INT, 1, 0, 1, MPI_INT, win); // <- get
    MPI_Win_unlock(1, win);
}
