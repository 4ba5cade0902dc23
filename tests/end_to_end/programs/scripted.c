// Each rank follows its own argument, a script of three characters a step: a letter, a word of rank
// 0's window or a rank, and a value. What all ranks saw is appended to the file `outcomes`.
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { MOST_STEPS = 16 };

static MPI_Win win;
static MPI_Win signals;                         // one word on each rank, always locked
static MPI_Request sending = MPI_REQUEST_NULL;  // a script has one send at most

static int update(int word, MPI_Op op, int value) {
  int old;
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
  MPI_Fetch_and_op(&value, &old, MPI_INT, 0, word, op, win);
  MPI_Win_unlock(0, win);
  return old;
}

static int add_under_lock(int word, int value) {
  int old;
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
  MPI_Get(&old, 1, MPI_INT, 0, word, 1, MPI_INT, win);
  MPI_Win_flush(0, win);
  value += old;
  MPI_Put(&value, 1, MPI_INT, 0, word, 1, MPI_INT, win);
  MPI_Win_unlock(0, win);
  return old;
}

static int read_signal(int rank) {
  int seen;
  MPI_Fetch_and_op(NULL, &seen, MPI_INT, rank, 0, MPI_NO_OP, signals);
  MPI_Win_flush(rank, signals);
  return seen;
}

static int take(char letter, int place, int value) {
  MPI_Status status;
  static const int one = 1;
  int seen = 0;
  switch (letter) {
    case 'a':
      return update(place, MPI_SUM, value);
    case 's':
      return update(place, MPI_REPLACE, value);
    case 'x':
      return add_under_lock(place, value);
    case 'w':
      while (seen == 0) seen = update(place, MPI_NO_OP, 0);
      return seen;
    case 'v':
      while (seen == 0) seen = add_under_lock(place, 0);
      return seen;
    case 'u':
      return MPI_Accumulate(&one, 1, MPI_INT, place, 0, 1, MPI_INT, MPI_SUM, signals);
    case 'g':
      return read_signal(place);
    case 'y':
      while (seen == 0) seen = read_signal(place);
      return seen;
    case 't':
      return MPI_Isend(NULL, 0, MPI_INT, place, 0, MPI_COMM_WORLD, &sending);
    case 'r':
      MPI_Recv(&seen, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
      return status.MPI_SOURCE;
    default:
      MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &seen, &status);
      return seen ? status.MPI_SOURCE + 1 : 0;
  }
}

int main(int argc, char** argv) {
  int me, *words, *signal, seen[MOST_STEPS] = {0}, all[3 * MOST_STEPS], steps = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &words, &win);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, me, 0, win);
  memset(words, 0, 4 * sizeof(int));
  MPI_Win_unlock(me, win);
  MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &signal, &signals);
  MPI_Win_lock_all(0, signals);
  *signal = 0;
  MPI_Win_sync(signals);
  MPI_Barrier(MPI_COMM_WORLD);
  for (const char* step = argv[1 + me]; *step != '\0'; step += 3, ++steps) {
    // A capital letter's step is left out if the one before it saw 0.
    if (*step >= 'a' || (steps > 0 && seen[steps - 1] != 0))
      seen[steps] = take((char)(*step | ' '), step[1] - '0', step[2] - '0');
  }
  MPI_Win_unlock_all(signals);
  MPI_Wait(&sending, MPI_STATUS_IGNORE);
  MPI_Gather(seen, MOST_STEPS, MPI_INT, all, MOST_STEPS, MPI_INT, 0, MPI_COMM_WORLD);
  if (me == 0) {
    FILE* file = fopen("outcomes", "a");
    for (int rank = 0; rank < 3; ++rank) {
      for (size_t step = 0; step < strlen(argv[1 + rank]) / 3; ++step)
        fprintf(file, "%d ", all[rank * MOST_STEPS + step]);
    }
    fprintf(file, "\n");
    fclose(file);
  }
  MPI_Win_free(&signals);
  MPI_Win_free(&win);
  MPI_Finalize();
  return 0;
}
