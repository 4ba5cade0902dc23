// ranks: 2
// expect: use-after-free
// A put is complete at its target before the target detaches the memory.
#include "entry.h"

static void each_rank(void)
{
    int value = 7;
    MPI_Aint address;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    if (me == 0) {
        int *block = malloc(sizeof(int));
        MPI_Win_attach(win, block, sizeof(int));
        MPI_Get_address(block, &address);
        MPI_Send(&address, 1, MPI_AINT, 1, 0, WORLD);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Win_detach(win, block); // <- detach
        MPI_Barrier(WORLD);
        free(block);
    } else {
        MPI_Recv(&address, 1, MPI_AINT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Put(&value, 1, MPI_INT, 0, address, 1, MPI_INT, win); // <- put
        if (!faulty)
            MPI_Win_flush(0, win);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
        MPI_Win_unlock(0, win);
        MPI_Barrier(WORLD);
    }
}
