// ranks: 2
// expect: buffer-race
// A local flush completes the gets from the target that it names, and no others.
#include "entry.h"

static void each_rank(void)
{
    create_window();
    int got = 0;
    if (me == 0) {
        MPI_Win_lock_all(0, win);
        MPI_Get(&got, 1, MPI_INT, 1, 0, 1, MPI_INT, win); // <- get
        MPI_Win_flush_local(faulty ? 0 : 1, win);
        MPI_Put(&got, 1, MPI_INT, 1, 1, 1, MPI_INT, win); // <- put
        MPI_Win_unlock_all(win);
    }
}
