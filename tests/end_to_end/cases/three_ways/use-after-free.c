// ranks: 2
// expect: use-after-free
// A put's buffer is in use until the put is complete at its origin.
#include "entry.h"

static void each_rank(void)
{
    create_window();
    if (me == 0) {
        int *block = malloc(sizeof(int));
        *block = 7;
        MPI_Win_lock_all(0, win);
        MPI_Put(block, 1, MPI_INT, 1, 0, 1, MPI_INT, win); // <- put
        if (!faulty)
            MPI_Win_flush_local(1, win);
        free(block); // <- free
        MPI_Win_unlock_all(win);
    }
}
