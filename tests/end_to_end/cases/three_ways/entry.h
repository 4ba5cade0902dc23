// What the programs of this folder share. Any argument switches the fault on.
#include <assert.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int me, faulty;
static int *x;
static MPI_Win win = MPI_WIN_NULL;

static void each_rank(void);

// As a model's `window x: int[4] = 0`.
static inline void create_window(void)
{
    MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &x, &win);
    memset(x, 0, 4 * sizeof(int));
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &me);
    faulty = argc > 1;
    each_rank();
    if (win != MPI_WIN_NULL)
        MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
