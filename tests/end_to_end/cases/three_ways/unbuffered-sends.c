// ranks: 2
// expect: deadlock
// A standard send may wait for its receive, so both ranks must not send first.
#include "entry.h"

static void each_rank(void)
{
    int sends_first = faulty || me == 0;
    if (!sends_first)
        MPI_Recv(NULL, 0, MPI_INT, 1 - me, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(NULL, 0, MPI_INT, 1 - me, 0, WORLD); // <- send
    if (sends_first)
        MPI_Recv(NULL, 0, MPI_INT, 1 - me, 0, WORLD, MPI_STATUS_IGNORE);
}
