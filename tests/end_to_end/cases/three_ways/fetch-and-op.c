// ranks: 2
// expect: rma-race
// Each rank draws a ticket for a slot. The tickets differ only if each draw adds to the counter.
#include "entry.h"

static void each_rank(void)
{
    create_window();
    int step = faulty ? 0 : 1, ticket;
    MPI_Win_lock_all(0, win);
    MPI_Fetch_and_op(&step, &ticket, MPI_INT, 0, 3, MPI_SUM, win);
    MPI_Win_flush(0, win);
    MPI_Put(&me, 1, MPI_INT, 0, ticket, 1, MPI_INT, win); // <- put
    MPI_Win_unlock_all(win);
}
