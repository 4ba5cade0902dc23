// Loops of Puts and Gets from one line, in which one thing after another changes.
#include "program.h"

enum { CALLS = 40, WORDS = 64 };

static int errors;

static void note_error(MPI_Win* win, int* code, ...) {
  errors += *code != MPI_SUCCESS && *win != MPI_WIN_NULL;
}

static void put(const int* from, int step, MPI_Win win) {
  const int count = step < 10 ? 3 : 4;
  const int target = step == 20 ? MPI_PROC_NULL : step == 30 ? 7 : step % 2;
  const int code = MPI_Put(from, count, MPI_INT, target, step, count, MPI_INT, win);
  REQUIRE((code == MPI_SUCCESS) == (step != 30));
}

static void early_caller(const int* from, int step, MPI_Win win) { put(from, step, win); }
static void late_caller(const int* from, int step, MPI_Win win) { put(from, step, win); }

int main(void) {
  start();
  int* memory;
  MPI_Win win;
  MPI_Errhandler handler;
  MPI_Win_allocate(WORDS * sizeof(int), sizeof(int), NO_INFO, WORLD, &memory, &win);
  MPI_Win_create_errhandler(note_error, &handler);
  MPI_Win_set_errhandler(win, handler);
  int* blocks[] = {calloc(WORDS, sizeof(int)), calloc(WORDS, sizeof(int))};
  MPI_Win_fence(0, win);
  for (int step = 0; step < CALLS; step++)
    (step < 15 ? early_caller : late_caller)(blocks[step >= 25] + step, step, win);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  REQUIRE(errors == 1);

  MPI_Win_lock_all(0, win);
  for (int count = 3; count > 0; count -= 2) {
    for (int step = 0; step < 5; step++)
      MPI_Get(blocks[0] + 3 * step, count, MPI_INT, 0, step, count, MPI_INT, win);
    MPI_Win_flush_all(win);
  }
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  MPI_Finalize();
  return 0;
}
