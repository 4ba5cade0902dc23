// ranks: 2
// expect: rma-race
// A put is complete at its target when the target's wait returns, and not when the origin's
// complete does.
#include "entry.h"

static void each_rank(void)
{
    create_window();
    int value = 7, got, other = 1 - me;
    MPI_Group all, peer;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &other, &peer);
    if (me == 0) {
        MPI_Win_start(peer, 0, win);
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, win); // <- put
        MPI_Win_complete(win);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
        MPI_Recv(&got, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        assert(faulty || got == 7);
    } else {
        MPI_Win_post(peer, 0, win);
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        if (!faulty)
            MPI_Win_wait(win);
        MPI_Send(x, 1, MPI_INT, 0, 0, WORLD); // <- send
        if (faulty)
            MPI_Win_wait(win);
    }
    MPI_Group_free(&peer);
    MPI_Group_free(&all);
}
