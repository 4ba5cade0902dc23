// ranks: 2
// expect: rma-race
// An unlock completes the puts to the target that it names, and no others.
#include "entry.h"

static void each_rank(void)
{
    create_window();
    int value = 7, got;
    if (me == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, win); // <- put
        MPI_Win_unlock(faulty ? 0 : 1, win);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
        MPI_Win_unlock(faulty ? 1 : 0, win);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
        MPI_Get(&got, 1, MPI_INT, 1, 0, 1, MPI_INT, win); // <- get
        MPI_Win_unlock(1, win);
        assert(faulty || got == 7);
    }
}
