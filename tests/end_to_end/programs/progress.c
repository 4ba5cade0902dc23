// Programs for two ranks that count on MPI to make progress, or that `explore` can steer only in
// part. The first argument names one.
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum { WORDS = 80 };

static int me;
static int* words;
static MPI_Win win;
static const int one = 1;

static int fetch(int rank, int word) {
  int seen;
  MPI_Fetch_and_op(NULL, &seen, MPI_INT, rank, word, MPI_NO_OP, win);
  MPI_Win_flush(rank, win);
  return seen;
}

static void set(int rank, int word, int value) {
  static const int values[] = {0, 1};
  MPI_Accumulate(&values[value], 1, MPI_INT, rank, word, 1, MPI_INT, MPI_REPLACE, win);
}

static void await_signal(void) {
  while (!fetch(me, 0)) {
  }
}

// Rank 0 answers the signal of rank 1.
static void answer(void) {
  if (me == 0) await_signal();
  if (me == 0) MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
  if (me == 1) MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, IGNORE);
}

static void unflushed(void) {
  if (me == 1) set(0, 0, 1);
  answer();
}

static void flushed_elsewhere(void) {
  if (me == 1) set(0, 0, 1);
  MPI_Win_flush(1, win);
  answer();
}

static void flushed_locally(void) {
  if (me == 1) set(0, 0, 1);
  MPI_Win_flush_local_all(win);
  answer();
}

static void by_request(int waits) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (me == 1) MPI_Raccumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win, &request);
  if (waits) MPI_Wait(&request, IGNORE);
  answer();
  MPI_Wait(&request, IGNORE);
}

static void request_waited_for(void) { by_request(1); }
static void request_left(void) { by_request(0); }

static void unflushed_put(void) {
  if (me == 1) MPI_Put(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
  while (me == 0 && !*(volatile int*)words) MPI_Win_sync(win);
  MPI_Barrier(WORLD);
}

// It hangs on any library, as the signal goes to another word.
static void hangs(void) {
  if (me == 1) set(0, 1, 1);
  answer();
}

static void overwritten(void) {
  if (me == 1) MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_REPLACE, win);
  if (me == 0) set(0, 0, 0);
  MPI_Win_flush(0, win);
  if (me == 0) await_signal();
}

static void waits_for_send(void) {
  MPI_Request requests[2];
  MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
  MPI_Issend(NULL, 0, MPI_INT, 1 - me, 0, WORLD, &requests[1]);
  MPI_Status statuses[2];
  MPI_Waitall(2, requests, statuses);
}

static void write_pair(void) {
  static const int pair[] = {1, 1};
  if (me == 1) MPI_Accumulate(pair, 2, MPI_INT, 0, 0, 2, MPI_INT, MPI_REPLACE, win);
  MPI_Win_flush(0, win);
}

static void pair_read_twice(void) {
  write_pair();
  if (me == 0) fetch(0, 1), fetch(0, 0);
}

static void pair_read_once(void) {
  write_pair();
  if (me == 0) fetch(0, 1);
}

static void pair_read_later(void) {
  write_pair();
  MPI_Barrier(WORLD);
  if (me == 0) fetch(0, 1), fetch(0, 0);
}

static void write_many(void) {
  for (int word = 0; me == 1 && word < WORDS; ++word) set(0, word, 1);
  MPI_Win_flush(0, win);
}

static void many_read_meanwhile(void) {
  write_many();
  if (me == 0) fetch(0, WORDS - 1);
}

static void many_read_later(void) {
  write_many();
  MPI_Barrier(WORLD);
  if (me == 0) fetch(0, WORDS - 1);
}

// The root may be gone before the other rank has entered.
static void overtakes_broadcast(void) {
  int value = 0;
  if (me == 1) set(0, 0, 1);
  MPI_Win_flush(0, win);
  MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
  if (me == 0) fetch(0, 0);
}

static void follows_broadcast(void) {
  int value = 0;
  if (me == 1) set(0, 0, 1);
  MPI_Win_flush(0, win);
  MPI_Bcast(&value, 1, MPI_INT, 1, WORLD);
  if (me == 0) fetch(0, 0);
}

static void cancels_late(void) {
  int cancelled;
  MPI_Request request;
  MPI_Status status;
  if (me == 1) return (void)MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
  MPI_Irecv(NULL, 0, MPI_INT, 1, 0, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  if (cancelled) MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, IGNORE);
}

static void works_between_tests(void) {
  MPI_Request request;
  if (me == 1) return (void)MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
  MPI_Irecv(NULL, 0, MPI_INT, 1, 0, WORLD, &request);
  for (int done = 0; !done; MPI_Test(&request, &done, IGNORE))
    MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD);
}

// Each run appends the set that it got, as bits, to the file `outcomes`.
static void some_of_three(void) {
  int count, positions[3], bits = 0;
  MPI_Request requests[3];
  MPI_Status statuses[3];
  for (int tag = 0; tag < 3; ++tag) {
    if (me == 1) MPI_Send(NULL, 0, MPI_INT, 0, tag, WORLD);
    if (me == 0) MPI_Irecv(NULL, 0, MPI_INT, 1, tag, WORLD, &requests[tag]);
  }
  if (me == 1) return;
  MPI_Waitsome(3, requests, &count, positions, statuses);
  while (count-- > 0) bits |= 1 << positions[count];
  MPI_Waitall(3, requests, statuses);
  FILE* file = fopen("outcomes", "a");
  fprintf(file, "%d\n", bits);
  fclose(file);
}

#define PROGRAM(name) \
  { #name, name }
static const struct {
  const char* name;
  void (*run)(void);
} kPrograms[] = {PROGRAM(unflushed),
                 PROGRAM(flushed_elsewhere),
                 PROGRAM(flushed_locally),
                 PROGRAM(request_waited_for),
                 PROGRAM(request_left),
                 PROGRAM(unflushed_put),
                 PROGRAM(hangs),
                 PROGRAM(overwritten),
                 PROGRAM(waits_for_send),
                 PROGRAM(pair_read_twice),
                 PROGRAM(pair_read_once),
                 PROGRAM(pair_read_later),
                 PROGRAM(many_read_meanwhile),
                 PROGRAM(many_read_later),
                 PROGRAM(cancels_late),
                 PROGRAM(works_between_tests),
                 PROGRAM(some_of_three),
                 PROGRAM(overtakes_broadcast),
                 PROGRAM(follows_broadcast)};

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  MPI_Win_allocate(WORDS * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &words, &win);
  MPI_Win_lock_all(0, win);
  memset(words, 0, WORDS * sizeof(int));
  MPI_Win_sync(win);
  MPI_Barrier(WORLD);
  int program = 0;
  while (strcmp(kPrograms[program].name, argv[1]) != 0) ++program;
  kPrograms[program].run();
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  MPI_Finalize();
  return 0;
}
