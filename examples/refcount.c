// A buffer that every rank reads, and that its owner frees when the last reference is dropped.
//
//   mpicc -g refcount.c -o refcount && rmacheck explore -- mpiexec -n 3 ./refcount
//
// With -DBROKEN, a rank drops its reference and reads the count in two steps, so that two ranks can
// each take themselves for the last.
#include <assert.h>
#include <mpi.h>
#include <stdlib.h>

enum { OWNER = 0, LENGTH = 4 };

// Returns whether it was the last one.
static int drop_reference(MPI_Win counts) {
  const int minus_one = -1;
  int count;
#ifdef BROKEN
  MPI_Accumulate(&minus_one, 1, MPI_INT, OWNER, 0, 1, MPI_INT, MPI_SUM, counts);
  MPI_Win_flush(OWNER, counts);
  MPI_Fetch_and_op(NULL, &count, MPI_INT, OWNER, 0, MPI_NO_OP, counts);
  MPI_Win_flush(OWNER, counts);
  return count == 0;
#else
  MPI_Fetch_and_op(&minus_one, &count, MPI_INT, OWNER, 0, MPI_SUM, counts);
  MPI_Win_flush(OWNER, counts);
  return count == 1;
#endif
}

int main(int argc, char** argv) {
  int me, ranks, *count, *buffer = NULL;
  MPI_Win counts, buffers;
  MPI_Aint address = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &count, &counts);
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &buffers);
  MPI_Win_lock_all(0, counts);
  MPI_Win_lock_all(0, buffers);
  if (me == OWNER) {
    buffer = calloc(LENGTH, sizeof(int));
    buffer[0] = 42;
    MPI_Win_attach(buffers, buffer, LENGTH * sizeof(int));
    MPI_Get_address(buffer, &address);
    *count = ranks;
    MPI_Win_sync(buffers);
    MPI_Win_sync(counts);
  }
  MPI_Bcast(&address, 1, MPI_AINT, OWNER, MPI_COMM_WORLD);

  int copy[LENGTH];
  MPI_Get(copy, LENGTH, MPI_INT, OWNER, address, LENGTH, MPI_INT, buffers);
  MPI_Win_flush(OWNER, buffers);
  assert(copy[0] == 42);
  int last = drop_reference(counts);

  if (me != OWNER) MPI_Send(&last, 1, MPI_INT, OWNER, 0, MPI_COMM_WORLD);
  for (int rank = 0; me == OWNER && rank < ranks; ++rank) {
    if (rank != OWNER) MPI_Recv(&last, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!last) continue;
    MPI_Win_detach(buffers, buffer);
    free(buffer);
  }

  MPI_Win_unlock_all(buffers);
  MPI_Win_unlock_all(counts);
  MPI_Win_free(&buffers);
  MPI_Win_free(&counts);
  MPI_Finalize();
  return 0;
}
