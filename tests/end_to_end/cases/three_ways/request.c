// ranks: 2
// expect: rma-race
// The wait for a put's request gives back its buffer, and does not complete it at its target.
#include "entry.h"

static void each_rank(void)
{
    create_window();
    int value = 7, got;
    if (me == 0) {
        MPI_Request pending;
        MPI_Win_lock_all(0, win);
        MPI_Rput(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, win, &pending); // <- put
        MPI_Wait(&pending, MPI_STATUS_IGNORE);
        MPI_Get(&value, 1, MPI_INT, 1, 1, 1, MPI_INT, win);
        if (!faulty)
            MPI_Win_flush(1, win);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
        MPI_Win_unlock_all(win);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
        MPI_Get(&got, 1, MPI_INT, 1, 0, 1, MPI_INT, win); // <- get
        MPI_Win_unlock(1, win);
        assert(faulty || got == 7);
    }
}
