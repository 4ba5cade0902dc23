// ranks: 3
// expect: deadlock
// A wildcard may take rank 2's message, which the next receive needs. The sleep lets a recorded run
// get away with it.
#include "entry.h"

static void each_rank(void)
{
    if (me == 0) {
        int second = faulty ? 2 : MPI_ANY_SOURCE;
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(NULL, 0, MPI_INT, second, 0, WORLD, MPI_STATUS_IGNORE); // <- receive
    } else {
        if (me == 2)
            usleep(200000);
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, WORLD); // <- send
    }
    MPI_Barrier(WORLD); // <- barrier
}
