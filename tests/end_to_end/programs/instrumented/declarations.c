#include <rmacheck.h>
#include <sys/stat.h>

#include "scenarios.h"

static const int one = 1;

static void double_free(void) {
  rmacheck_pool_alloc(&mine[8], 8 * sizeof(int));  // <- double_free
  rmacheck_pool_free(&mine[8]);                    // <- double_free
  if (!bad) rmacheck_pool_alloc(&mine[8], sizeof(int));
  rmacheck_pool_free(&mine[8]);  // <- double_free
}

static void reuse(void) {
  rmacheck_pool_alloc(&mine[8], 8 * sizeof(int));  // <- reuse
  MPI_Win_lock_all(0, win);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) MPI_Put(&one, 1, MPI_INT, 1, 10, 1, MPI_INT, win);  // <- reuse
  bad ? MPI_Win_flush_local_all(win) : MPI_Win_flush_all(win);
  MPI_Barrier(MPI_COMM_WORLD);
  rmacheck_pool_free(&mine[8]);                    // <- reuse
  rmacheck_pool_alloc(&mine[8], 4 * sizeof(int));  // <- reuse
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_unlock_all(win);
}

static void put(void) {
  MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
  MPI_Put(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, win);  // <- order, intent
  MPI_Win_unlock(1, win);
}

// The ranks signal through a folder, which is not recorded.
static void order(void) {
  if (rank == 0) {
    put();
    rmacheck_happens_before(7);
    mkdir("signal", 0700);
    return;
  }
  for (int found; rmdir("signal") != 0;)
    MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  rmacheck_happens_after(7 + bad);
  put();
}

static void intent(void) {
  rmacheck_intend_races(mine, 4 * sizeof(int));
  rmacheck_check_races(&mine[1 - bad], sizeof(int));
  MPI_Barrier(MPI_COMM_WORLD);
  put();
}

MAIN(MPI_THREAD_SINGLE, SCENARIO(double_free), SCENARIO(reuse), SCENARIO(order), SCENARIO(intent))
