// ranks: 2
// expect: file-race
// Between one rank's write and another's read, a barrier needs a sync on each side.
#include "entry.h"

static void each_rank(void)
{
    int value = 7 * (1 - me);
    MPI_File data;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &data);
    if (me == 0)
        MPI_File_write_at(data, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE); // <- write
    MPI_File_sync(data);
    MPI_Barrier(WORLD);
    if (!faulty)
        MPI_File_sync(data);
    if (me == 1)
        MPI_File_read_at(data, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE); // <- read
    assert(faulty || value == 7);
    MPI_File_close(&data);
}
