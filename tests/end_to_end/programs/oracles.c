// Small programs whose classes of schedules have been counted. The argument names one.
#include <mpi.h>
#include <string.h>

static MPI_Win win;

static int update(int word, MPI_Op op, int value) {
  int old;
  MPI_Fetch_and_op(&value, &old, MPI_INT, 0, word, op, win);
  MPI_Win_flush(0, win);
  return old;
}

static int load(int word) { return update(word, MPI_NO_OP, 0); }

static void store(int word, int value) { update(word, MPI_REPLACE, value); }

static void compare_and_swap(int expected, int value) {
  int old;
  MPI_Compare_and_swap(&value, &expected, &old, MPI_INT, 0, 0, win);
  MPI_Win_flush(0, win);
}

// Every store changes its word, since one that does not counts as a load.
static void play(const char* name, int me, int ranks) {
  if (!strcmp(name, "ainc") || !strcmp(name, "binc")) update(0, MPI_SUM, 1);
  if (!strcmp(name, "binc")) update(1, MPI_SUM, 1);
  if (!strcmp(name, "readers")) me == 0 ? store(0, 1) : (void)load(0);
  if (!strcmp(name, "writers")) me == 0 ? (void)load(0) : store(0, me);
  if (!strcmp(name, "inc")) store(0, load(0) * 4 + me + 1);
  if (!strcmp(name, "casrot")) compare_and_swap(me, me + 1);
  if (!strcmp(name, "casw")) {
    compare_and_swap(0, 1);
    store(0, me + 3);
  }
  if (!strcmp(name, "lastzero")) {
    if (me > 0) store(me, load(me - 1) + 1);
    for (int word = ranks - 1; me == 0 && load(word) != 0;) --word;
  }
}

int main(int argc, char** argv) {
  int me, ranks, *words;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Win_allocate(8 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &words, &win);
  MPI_Win_lock_all(0, win);
  memset(words, 0, 8 * sizeof(int));
  MPI_Win_sync(win);
  MPI_Barrier(MPI_COMM_WORLD);
  play(argv[1], me, ranks);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  MPI_Finalize();
  return 0;
}
