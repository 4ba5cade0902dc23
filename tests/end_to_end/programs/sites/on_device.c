// Two ranks, with every buffer and the window in device.c's memory. Usage: app [race|lock]
#include <mpi.h>
#include <stddef.h>
#include <string.h>

void* device_memory(void);
void device_copy(void* to, const void* from, size_t size);

static int load(const int* from) {
  int value;
  device_copy(&value, from, sizeof value);
  return value;
}

static void store(int* to, int value) { device_copy(to, &value, sizeof value); }

// Adds 1 to rank 0's cell 9, under a spin lock in its cell 8.
static void count_under_lock(int* scratch, MPI_Win win) {
  int *one = scratch, *zero = scratch + 1, *seen = scratch + 2, *count = scratch + 3;
  store(one, 1);
  store(zero, 0);
  MPI_Win_lock_all(0, win);
  for (int round = 0; round < 5; ++round) {
    do {
      MPI_Compare_and_swap(one, zero, seen, MPI_INT, 0, 8, win);
      MPI_Win_flush(0, win);
    } while (load(seen) != 0);
    MPI_Get(count, 1, MPI_INT, 0, 9, 1, MPI_INT, win);
    MPI_Win_flush(0, win);
    store(count, load(count) + 1);
    MPI_Put(count, 1, MPI_INT, 0, 9, 1, MPI_INT, win);
    MPI_Win_flush(0, win);
    MPI_Compare_and_swap(zero, one, seen, MPI_INT, 0, 8, win);
    MPI_Win_flush(0, win);
  }
  MPI_Win_unlock_all(win);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const char* mode = argc > 1 ? argv[1] : "";
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int *cells = device_memory(), *mine = cells + 4096, *theirs = mine + 16;
  store(mine, 10 + rank);
  MPI_Win win;
  MPI_Win_create(cells, 64, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);

  MPI_Win_fence(0, win);
  const int first = strcmp(mode, "race") == 0 ? rank : 4 * rank;
  MPI_Put(mine, 4, MPI_INT, 0, first, 4, MPI_INT, win);  // <- here
  MPI_Win_fence(0, win);
  MPI_Get(theirs, 1, MPI_INT, 0, 4 * (1 - rank), 1, MPI_INT, win);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  MPI_Sendrecv(mine, 1, MPI_INT, 1 - rank, 0, theirs + 1, 1, MPI_INT, MPI_ANY_SOURCE, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  int wrong = load(theirs) != 11 - rank || load(theirs + 1) != 11 - rank;
  if (strcmp(mode, "lock") == 0) count_under_lock(mine + 32, win);

  MPI_Win_free(&win);
  MPI_Finalize();
  return wrong;
}
