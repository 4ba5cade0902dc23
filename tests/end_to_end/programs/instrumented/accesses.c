#include <rmacheck.h>
#include <stdatomic.h>

#include "scenarios.h"

static const int one = 1;

static void columns(void) {
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Put(&one, 1, MPI_INT, 1, 8 * 5 + 2 + bad, 1, MPI_INT, win);  // <- columns
  for (int row = 0; rank == 1 && row < 8; row++) mine[8 * row + 3] = row;         // <- columns
  MPI_Win_fence(0, win);
}

static void downwards(void) {
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Put(&one, 1, MPI_INT, 1, 9 + bad, 1, MPI_INT, win);  // <- downwards
  for (int i = 40; rank == 1 && i >= 10; i--) sink += mine[i];            // <- downwards
  MPI_Win_fence(0, win);
}

static void copy(void) {
  static int got[16], kept[16];
  MPI_Win_fence(0, win);
  MPI_Get(&got[8], 8, MPI_INT, 1 - rank, 0, 8, MPI_INT, win);  // <- copy
  if (bad) memcpy(kept, got, 9 * sizeof(int));                 // <- copy
  memmove(kept, got, 8 * sizeof(int));
  MPI_Win_fence(0, win);
  sink = kept[rank];
}

static void fill(void) {
  int *message = calloc(8, sizeof(int)), received[8];
  MPI_Request request;
  MPI_Isend(message, 8, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);  // <- fill
  MPI_Recv(received, 8, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (!bad) MPI_Wait(&request, MPI_STATUS_IGNORE);
  memset(message, 1, 8 * sizeof(int));  // <- fill
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  free(message);
}

static void strings(void) {
  static const char* volatile text = "eleven byte";
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Put(&one, 1, MPI_INT, 1, 3 - bad, 1, MPI_INT, win);  // <- strings
  if (rank == 1) {
    strncpy((char*)mine, text, 12);   // <- strings
    sink = memcmp(mine, text, 12);    // <- strings
    sink = (int)strlen((char*)mine);  // <- strings
  }
  MPI_Win_fence(0, win);
}

static void files(void) {
  FILE* file = tmpfile();
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Put(&one, 1, MPI_INT, 1, 4 - bad, 1, MPI_INT, win);  // <- files
  if (rank == 1) {
    sink = (int)fwrite(mine, sizeof(int), 4, file);  // <- files
    fflush(file);
    // It reads less than it asks for.
    sink = (int)pread(fileno(file), mine, 8 * sizeof(int), 0);  // <- files
  }
  MPI_Win_fence(0, win);
  fclose(file);
}

static void put_local(void) {
  int value = 7;
  MPI_Put(&value, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, win);  // <- scope
  if (!bad) MPI_Win_flush_local_all(win);
}

__attribute__((noinline)) static void put_given(const int* values) {
  MPI_Put(values, 2, MPI_INT, 1 - rank, 4, 2, MPI_INT, win);
  sink = values[0];
}

static void scope(void) {
  MPI_Win_lock_all(0, win);
  // This array lies below where the function's frame first ended.
  int grown[rank + 2];
  grown[0] = grown[1] = 1;
  put_given(grown);
  put_local();
  MPI_Win_unlock_all(win);
}

static void unwritten(void) {
  double* values = malloc(8 * sizeof(double));  // <- unwritten
  char *name = malloc(64), text[64];
  // Code that is not instrumented writes these, and a string need not fill its array.
  sscanf("1.5 name", "%lf %s", &values[0], name);
  for (int i = 1; i < 8 - bad; i++) values[i] = i;
  MPI_Sendrecv(name, 64, MPI_CHAR, 1 - rank, 0, text, 64, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Win_fence(0, win);
  MPI_Put(values, 8, MPI_DOUBLE, 1 - rank, 0, 8, MPI_DOUBLE, win);  // <- unwritten
  MPI_Win_fence(0, win);
  free(values);
  free(name);
}

static void put_under_lock(int place) {
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
  MPI_Put(&one, 1, MPI_INT, 1, place, 1, MPI_INT, win);  // <- lucky_lock
  MPI_Win_unlock(1, win);
}

// The owner's lock comes second. That orders the data only if the owner reads the flag under it.
static void lucky_lock(void) {
  if (rank == 0) {
    put_under_lock(8);
    put_under_lock(0);
  }
  for (int ready = rank == 0; !ready;) {
    for (int i = 0; i < 200; i++) {
      int found;
      usleep(1000);
      MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    ready = bad ? mine[1] == 0 : mine[0] == 1;
    MPI_Win_unlock(1, win);
  }
  if (rank == 1) sink = mine[8];  // <- lucky_lock
}

static void polling(void) {
  if (!bad) rmacheck_intend_races(&mine[0], sizeof(int));
  MPI_Win_lock_all(0, win);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    usleep(20000);
    MPI_Put(&one, 1, MPI_INT, 1, 8, 1, MPI_INT, win);
    MPI_Win_flush(1, win);
    MPI_Put(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, win);  // <- polling
    MPI_Win_flush(1, win);
  } else {
    while (mine[0] == 0) {  // <- polling
      int found;
      MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
      MPI_Win_sync(win);
    }
    sink = mine[8];
  }
  MPI_Win_unlock_all(win);
}

static int* share(MPI_Win* shared) {
  int *own, *first, unit;
  MPI_Aint size;
  MPI_Win_allocate_shared(WORDS * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &own,
                          shared);
  MPI_Win_shared_query(*shared, 0, &size, &unit, &first);
  memset(own, 0, WORDS * sizeof(int));
  MPI_Win_fence(0, *shared);
  return first;
}

static void shared_fence(void) {
  MPI_Win shared;
  int* first = share(&shared);
  sink = first[1];
  if (rank == 1) first[2] = 5;  // <- shared_fence
  if (!bad) MPI_Win_fence(0, shared);
  if (rank == 0) sink = first[2];  // <- shared_fence
  MPI_Win_free(&shared);
}

static void shared_atomics(void) {
  MPI_Win shared;
  int* first = share(&shared);
  atomic_int* lock = (atomic_int*)first;
  for (int i = 0; i < 100; i++) {
    while (atomic_exchange(lock + (bad ? rank : 0), 1)) usleep(1);
    first[8] += 1;  // <- shared_atomics
    atomic_store(lock + (bad ? rank : 0), 0);
  }
  MPI_Win_free(&shared);
}

static void shared_fences(void) {
  MPI_Win shared;
  int* first = share(&shared);
  atomic_int* flag = (atomic_int*)first;
  if (rank == 0) {
    first[8] = 7;  // <- shared_fences
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(flag, 1, memory_order_relaxed);
  } else {
    while (!atomic_load_explicit(flag, memory_order_relaxed)) usleep(100);
    if (!bad) atomic_thread_fence(memory_order_acquire);
    sink = first[8];  // <- shared_fences
  }
  MPI_Win_free(&shared);
}

// The writer makes no call for a while after it has set the flag.
static void shared_flag(void) {
  MPI_Win shared;
  int* first = share(&shared);
  volatile int* flag = first;
  if (rank == 0) rmacheck_intend_races(first, sizeof(int));
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_lock_all(0, shared);
  if (rank == 0) {
    usleep(100000);
    first[8] = 7;  // <- shared_flag
    if (!bad) MPI_Win_sync(shared);
    *flag = 1;
    usleep(100000);
  } else {
    while (*flag == 0) usleep(100);
    MPI_Win_sync(shared);
    sink = first[8];  // <- shared_flag
  }
  MPI_Win_unlock_all(shared);
  MPI_Win_free(&shared);
}

// Correct under the unified model either way.
static void separate(void) {
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) put_under_lock(0);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) return;
  if (!bad) MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
  sink = mine[0];  // <- separate
  if (!bad) MPI_Win_unlock(1, win);
}

MAIN(MPI_THREAD_SINGLE, SCENARIO(columns), SCENARIO(downwards), SCENARIO(copy), SCENARIO(fill),
     SCENARIO(strings), SCENARIO(files), SCENARIO(scope), SCENARIO(unwritten), SCENARIO(lucky_lock),
     SCENARIO(polling), SCENARIO(shared_fence), SCENARIO(shared_atomics), SCENARIO(shared_fences),
     SCENARIO(shared_flag), SCENARIO(separate))
