// ranks: 2
// expect: rma-race
// A flush completes a put at its target. A local flush only gives back its buffer.
#include "entry.h"

static void each_rank(void)
{
    create_window();
    int value = 7, got;
    if (me == 0) {
        MPI_Win_lock_all(0, win);
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, win); // <- put
        if (faulty)
            MPI_Win_flush_local(1, win);
        else
            MPI_Win_flush(1, win);
        MPI_Get(&value, 1, MPI_INT, 1, 1, 1, MPI_INT, win);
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
