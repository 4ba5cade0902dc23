// The queue lock of Mellor-Crummey and Scott over one-sided atomics. It guards a counter.
//
//   mpicc -g mcs_lock.c -o mcs_lock && rmacheck explore -- mpiexec -n 3 ./mcs_lock
//
// With -DBROKEN, a holder that sees no successor empties the queue without making sure that it is
// still the last in it. Either way rmacheck warns that MPI does not promise a swap and a
// compare-and-swap to be atomic together, although libraries make them so.
#include <assert.h>
#include <mpi.h>

enum { NEXT, BLOCKED, TAIL, COUNTER, WORDS };  // the last two are used at HOME alone
enum { HOME = 0, NOBODY = -1 };

static MPI_Win win;

static int update(int rank, int word, MPI_Op op, int value) {
  int old;
  MPI_Fetch_and_op(&value, &old, MPI_INT, rank, word, op, win);
  MPI_Win_flush(rank, win);
  return old;
}

static int load(int rank, int word) { return update(rank, word, MPI_NO_OP, 0); }

static int swap(int rank, int word, int value) { return update(rank, word, MPI_REPLACE, value); }

static void acquire(int me) {
  const int predecessor = swap(HOME, TAIL, me);
  if (predecessor == NOBODY) return;
  swap(me, BLOCKED, 1);
  swap(predecessor, NEXT, me);
  while (load(me, BLOCKED)) {
  }
}

static int leave_empty_queue(int me) {
#ifdef BROKEN
  (void)me;
  swap(HOME, TAIL, NOBODY);
  return 1;
#else
  const int nobody = NOBODY;
  int last;
  MPI_Compare_and_swap(&nobody, &me, &last, MPI_INT, HOME, TAIL, win);
  MPI_Win_flush(HOME, win);
  return last == me;
#endif
}

static void release(int me) {
  int successor = load(me, NEXT);
  if (successor == NOBODY && leave_empty_queue(me)) return;
  while (successor == NOBODY) successor = load(me, NEXT);
  swap(successor, BLOCKED, 0);
}

static void increment(void) {
  int count;
  MPI_Get(&count, 1, MPI_INT, HOME, COUNTER, 1, MPI_INT, win);
  MPI_Win_flush(HOME, win);
  ++count;
  MPI_Put(&count, 1, MPI_INT, HOME, COUNTER, 1, MPI_INT, win);
  MPI_Win_flush(HOME, win);
}

int main(int argc, char** argv) {
  int me, ranks, *words;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Win_allocate(WORDS * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &words, &win);
  MPI_Win_lock_all(0, win);
  words[NEXT] = words[TAIL] = NOBODY;
  words[BLOCKED] = words[COUNTER] = 0;
  MPI_Win_sync(win);
  MPI_Barrier(MPI_COMM_WORLD);

  acquire(me);
  increment();
  release(me);

  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_sync(win);
  assert(me != HOME || words[COUNTER] == ranks);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  MPI_Finalize();
  return 0;
}
