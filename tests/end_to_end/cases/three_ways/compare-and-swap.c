// ranks: 2
// expect: rma-race
// Rank 1 writes once its swap has seen the mark of rank 0. That orders the two puts only if the
// first was complete before the mark was set.
#include "entry.h"

static void each_rank(void)
{
    create_window();
    int mine = me + 1, old;
    MPI_Win_lock_all(0, win);
    if (me == 0) {
        MPI_Put(&mine, 1, MPI_INT, 0, 0, 1, MPI_INT, win); // <- first
        if (!faulty)
            MPI_Win_flush(0, win);
    }
    do {
        MPI_Compare_and_swap(&mine, &me, &old, MPI_INT, 0, 3, win);
        MPI_Win_flush_local(0, win);
    } while (old != me);
    if (me == 1)
        MPI_Put(&mine, 1, MPI_INT, 0, 0, 1, MPI_INT, win); // <- second
    MPI_Win_unlock_all(win);
}
