// ranks: 2
// expect: rma-race
// One origin's accumulates apply in program order, whatever their operators. Those of two origins
// do not.
#include "entry.h"

static void each_rank(void)
{
    create_window();
    int three = 3, got = 0;
    MPI_Win_lock_all(0, win);
    if (me == 0)
        MPI_Accumulate(&three, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, win); // <- sum
    if (me == faulty) {
        MPI_Accumulate(&three, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_PROD, win); // <- product
        MPI_Fetch_and_op(NULL, &got, MPI_INT, 1, 0, MPI_NO_OP, win);
    }
    MPI_Win_unlock_all(win);
    assert(faulty || me == 1 || got == 9);
}
