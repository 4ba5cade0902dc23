// Programs for three ranks whose result depends on the schedule. The first argument names one. Each
// run appends what it came to, a number, to the file `outcomes`.
#include <assert.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int me;
static volatile int* words;
static MPI_Win win;

static void report(int outcome) {
  FILE* file = fopen("outcomes", "a");
  fprintf(file, "%d\n", outcome);
  fclose(file);
}

static void send_rank(int to) { MPI_Send(&me, 1, MPI_INT, to, me, WORLD); }

static int receive(int from) {
  int value;
  MPI_Recv(&value, 1, MPI_INT, from, MPI_ANY_TAG, WORLD, IGNORE);
  return value;
}

// In an epoch of its own.
static int update(int word, MPI_Op op, int value) {
  int old;
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
  MPI_Fetch_and_op(&value, &old, MPI_INT, 0, word, op, win);
  MPI_Win_unlock(0, win);
  return old;
}

static int load(int word) { return update(word, MPI_NO_OP, 0); }

// Whether rank 2 gets to the word before rank 1, as rank 2 sees it.
static int overtakes(void) { return me != 0 && update(0, MPI_SUM, 1) == 0 && me == 2; }

static void wildcard(void) {
  if (me != 0) return send_rank(0);
  report(receive(MPI_ANY_SOURCE));
  receive(MPI_ANY_SOURCE);
}

// Rank 2's message is sent only after a choice of its own.
static void late_sender(void) {
  if (me == 1) send_rank(2);
  if (me == 2) receive(MPI_ANY_SOURCE);
  wildcard();
}

static void probe(void) {
  if (me != 0) return send_rank(0);
  MPI_Status status;
  MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
  assert(status.MPI_TAG == status.MPI_SOURCE);
  report(receive(status.MPI_SOURCE));
  receive(3 - status.MPI_SOURCE);
}

static void matched_probe(void) {
  if (me != 0) return send_rank(0);
  MPI_Message message;
  int found = 0, value;
  while (!found) MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &message, IGNORE);
  const int other = receive(MPI_ANY_SOURCE);
  MPI_Mrecv(&value, 1, MPI_INT, &message, IGNORE);
  report(10 * value + other);
}

static void post_two(int* values, MPI_Request* requests) {
  for (int i = 0; i < 2; ++i) MPI_Irecv(&values[i], 1, MPI_INT, i + 1, i + 1, WORLD, &requests[i]);
}

static void waitany(void) {
  if (me != 0) return send_rank(0);
  int values[2], first;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  post_two(values, requests);
  MPI_Waitany(2, requests, &first, statuses);
  assert(statuses[0].MPI_SOURCE == first + 1);
  report(values[first]);
  MPI_Waitall(2, requests, statuses);
}

static void testsome(void) {
  if (me != 0) return send_rank(0);
  int values[2], positions[2], count, sum = 0;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  post_two(values, requests);
  MPI_Testsome(2, requests, &count, positions, statuses);
  for (int i = 0; i < count; ++i) sum += values[positions[i]];
  report(sum);
  MPI_Waitall(2, requests, statuses);
}

static void cancel(void) {
  if (me == 1) {
    load(0);
    send_rank(0);
  }
  if (me != 0) return;
  int value, cancelled;
  MPI_Request request;
  MPI_Status status;
  load(0);
  MPI_Irecv(&value, 1, MPI_INT, 1, 1, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  report(cancelled ? 10 + receive(1) : value);
}

// Neither test can fail.
static void certain_tests(void) {
  int value, first, second;
  MPI_Request request;
  if (me == 1) MPI_Ssend(&me, 1, MPI_INT, 0, 0, WORLD);
  MPI_Irecv(&value, 1, MPI_INT, me == 0 ? 1 : MPI_PROC_NULL, 0, WORLD, &request);
  MPI_Barrier(WORLD);
  MPI_Request_get_status(request, &first, IGNORE);
  MPI_Test(&request, &second, IGNORE);
  report(first + second);
}

static void from_bottom(void) {
  MPI_Aint address;
  MPI_Datatype type;
  MPI_Get_address(&me, &address);
  MPI_Type_create_hindexed_block(1, 1, &address, MPI_INT, &type);
  MPI_Type_commit(&type);
  if (me == 2) MPI_Send(MPI_BOTTOM, 1, type, 0, 0, WORLD);
  if (me == 0) report(receive(2));
  MPI_Type_free(&type);
}

static void persistent(void) {
  int value = me, outcome = 0;
  MPI_Request request;
  if (me == 0) {
    MPI_Recv_init(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
  } else {
    MPI_Ssend_init(&value, 1, MPI_INT, 0, 0, WORLD, &request);
  }
  for (int round = 0; round < (me == 0 ? 2 : 1); ++round) {
    MPI_Start(&request);
    MPI_Wait(&request, IGNORE);
    outcome = 10 * outcome + value;
  }
  MPI_Request_free(&request);
  if (me == 0) report(outcome);
}

// The sparse exchange of Hoefler, Siebert and Lumsdaine: a loop of two polls.
static void consensus(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  int sum = 0, in_barrier = 0;
  if (me == 1) MPI_Issend(&me, 1, MPI_INT, 0, 0, WORLD, &request);
  for (int done = 0, found; !(done && in_barrier);) {
    if (done) {
      MPI_Ibarrier(WORLD, &request);
      in_barrier = 1;
    }
    if (me == 0) MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, IGNORE);
    if (me == 0 && found) sum += receive(MPI_ANY_SOURCE);
    MPI_Test(&request, &done, IGNORE);
  }
  if (me == 0) report(sum);
}

static void communicators(void) {
  MPI_Comm half, between, merged, copy, pair;
  MPI_Group world, group;
  MPI_Request request;
  MPI_Comm_split(WORLD, me != 0, -me, &half);
  MPI_Intercomm_create(half, 0, WORLD, me == 0 ? 2 : 0, 7, &between);
  MPI_Intercomm_merge(between, me != 0, &merged);
  MPI_Comm_idup(merged, &copy, &request);
  MPI_Wait(&request, IGNORE);
  MPI_Comm_group(WORLD, &world);
  MPI_Group_incl(world, 2, (int[]){1, 2}, &group);
  if (me != 0) MPI_Comm_create_group(WORLD, group, 0, &pair);
  if (me != 0) MPI_Send(&me, 1, MPI_INT, 0, 0, between);
  for (int round = 0, value; me == 0 && round < 2; ++round) {
    MPI_Status status;
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, between, &status);
    if (round == 0) report(10 * value + status.MPI_SOURCE);
  }
  MPI_Barrier(copy);
  if (me != 0) MPI_Comm_free(&pair);
  MPI_Group_free(&group);
  MPI_Group_free(&world);
  MPI_Comm_free(&copy);
  MPI_Comm_free(&merged);
  MPI_Comm_free(&between);
  MPI_Comm_free(&half);
}

static void fence(void) {
  int old = -1;
  MPI_Win_fence(0, win);
  MPI_Fetch_and_op(&(int){me + 1}, &old, MPI_INT, 0, 0, MPI_REPLACE, win);
  MPI_Win_fence(0, win);
  if (me == 0) report(10 * words[0] + old);
}

static void exposure(void) {
  MPI_Group world, group;
  MPI_Comm_group(WORLD, &world);
  (me == 0 ? MPI_Group_excl : MPI_Group_incl)(world, 1, (int[]){0}, &group);
  if (me == 0) {
    MPI_Win_post(group, 0, win);
    for (int done = 0; !done;) MPI_Win_test(win, &done);
    report(words[0]);
  } else {
    MPI_Win_start(group, 0, win);
    MPI_Accumulate(&me, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_REPLACE, win);
    MPI_Win_complete(win);
  }
  MPI_Group_free(&group);
  MPI_Group_free(&world);
}

static void requests(void) {
  int old;
  MPI_Request request;
  MPI_Win_lock_all(0, win);
  MPI_Rget_accumulate(&(int){1}, 1, MPI_INT, &old, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win,
                      &request);
  for (int done = 0; !done;) MPI_Test(&request, &done, IGNORE);
  if (me == 0) report(old);
  MPI_Win_unlock_all(win);
}

// Atomics to different words may land in either order, until a flush.
static void unflushed(void) {
  if (me == 2) {
    const int flag = load(1);
    report(10 * flag + load(0));
  }
  if (me != 1) return;
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
  for (int word = 0; word < 2; ++word)
    MPI_Accumulate(&me, 1, MPI_INT, 0, word, 1, MPI_INT, MPI_REPLACE, win);
  MPI_Win_unlock(0, win);
}

static void commuting(void) {
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
  MPI_Accumulate(&me, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
  MPI_Win_unlock(0, win);
  MPI_Barrier(WORLD);
  if (me == 0) report(load(0));
}

static void reused_origin(void) {
  int value = 5;
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
  MPI_Put(&value, 1, MPI_INT, 0, me, 1, MPI_INT, win);
  MPI_Win_flush_local(0, win);
  value = 6;
  MPI_Win_unlock(0, win);
  MPI_Barrier(WORLD);
  if (me == 0) report(load(1));
}

static void shared_pointer(void) {
  MPI_File file;
  int first;
  MPI_File_open(WORLD, "log", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  if (me != 0) MPI_File_write_shared(file, &me, 1, MPI_INT, IGNORE);
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MPI_File_sync(file);
  MPI_File_read_at_all(file, 0, &first, 1, MPI_INT, IGNORE);
  MPI_File_close(&file);
  if (me == 0) report(first);
}

static void test_and_set(void) {
  if (me == 0) return;
  while (update(0, MPI_REPLACE, 1) != 0) {
  }
  if (update(1, MPI_SUM, 1) == 0) report(me);
  update(0, MPI_REPLACE, 0);
}

static void own_window(void) {
  if (me != 0) update(0, MPI_REPLACE, me);
  for (int seen = 0; me == 0 && !seen;) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    if ((seen = words[0])) report(seen);
    MPI_Win_unlock(0, win);
  }
}

static void win_sync(void) {
  if (me != 0) return (void)update(0, MPI_REPLACE, me);
  MPI_Win_lock_all(0, win);
  while (!words[0]) MPI_Win_sync(win);
  report(words[0]);
  MPI_Win_unlock_all(win);
}

// It looks like a loop that waits, and is none.
static void three_tries(void) {
  if (me == 1) update(0, MPI_REPLACE, 1);
  if (me != 2) return;
  int failures = 0;
  while (failures < 3 && !load(0)) ++failures;
  report(failures);
}

// So does this, as long as only its lock is known.
static void scan(void) {
  if (me == 1) update(3, MPI_REPLACE, 1);
  if (me == 1) update(2, MPI_REPLACE, 1);
  if (me != 2) return;
  int word = 0;
  while (word < 4 && !load(word)) ++word;
  report(word);
}

static void polls_by_request(void) {
  if (me == 1) update(0, MPI_REPLACE, 7);
  if (me != 2) return;
  int value = 0;
  MPI_Win_lock_all(0, win);
  for (MPI_Request request; value == 0; MPI_Wait(&request, IGNORE)) {
    MPI_Rget_accumulate(NULL, 0, MPI_INT, &value, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_NO_OP, win,
                        &request);
  }
  MPI_Win_unlock_all(win);
  report(value);
}

static void lost_wakeup(void) {
  if (me == 1) update(0, MPI_REPLACE, 1);
  if (me != 2) return;
  update(0, MPI_REPLACE, 0);
  while (!load(0)) {
  }
}

static void asserts(void) { assert(!overtakes()); }

static void crashes(void) {
  if (overtakes()) raise(SIGSEGV);
}

static void aborts(void) {
  if (overtakes()) MPI_Abort(WORLD, 7);
}

static void exits(void) {
  if (overtakes()) exit(0);
}

static void hangs(void) {
  if (overtakes()) receive(0);
}

static int status;
static void fails(void) { status = 3 * overtakes(); }

static void goes_by_chance(void) {
  if (me == 1) MPI_Send(&me, 1, MPI_INT, MPI_PROC_NULL, (int)arc4random_uniform(30000), WORLD);
  overtakes();
}

static int no_status(void* state, MPI_Status* ignored) { return (void)state, (void)ignored, 0; }
static int no_free(void* state) { return (void)state, 0; }
static int no_cancel(void* state, int complete) { return (void)state, (void)complete, 0; }

static void generalized_request(void) {
  MPI_Request request;
  MPI_Grequest_start(no_status, no_free, no_cancel, NULL, &request);
  MPI_Grequest_complete(request);
  MPI_Wait(&request, IGNORE);
}

static void cancels_send(void) {
  MPI_Request request;
  MPI_Isend(&me, 1, MPI_INT, me, 0, WORLD, &request);
  receive(me);
  MPI_Cancel(&request);
  MPI_Wait(&request, IGNORE);
}

#define PROGRAM(name) \
  { #name, name }
static const struct {
  const char* name;
  void (*run)(void);
} kPrograms[] = {PROGRAM(certain_tests),
                 PROGRAM(from_bottom),
                 PROGRAM(scan),
                 PROGRAM(polls_by_request),
                 PROGRAM(cancels_send),
                 PROGRAM(wildcard),
                 PROGRAM(late_sender),
                 PROGRAM(probe),
                 PROGRAM(matched_probe),
                 PROGRAM(waitany),
                 PROGRAM(testsome),
                 PROGRAM(cancel),
                 PROGRAM(persistent),
                 PROGRAM(consensus),
                 PROGRAM(communicators),
                 PROGRAM(fence),
                 PROGRAM(exposure),
                 PROGRAM(requests),
                 PROGRAM(unflushed),
                 PROGRAM(commuting),
                 PROGRAM(reused_origin),
                 PROGRAM(shared_pointer),
                 PROGRAM(test_and_set),
                 PROGRAM(own_window),
                 PROGRAM(win_sync),
                 PROGRAM(three_tries),
                 PROGRAM(lost_wakeup),
                 PROGRAM(asserts),
                 PROGRAM(crashes),
                 PROGRAM(aborts),
                 PROGRAM(exits),
                 PROGRAM(hangs),
                 PROGRAM(fails),
                 PROGRAM(goes_by_chance),
                 PROGRAM(generalized_request)};

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, (void*)&words, &win);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, me, 0, win);
  for (int word = 0; word < 4; ++word) words[word] = 0;
  MPI_Win_unlock(me, win);
  MPI_Barrier(WORLD);
  int program = 0;
  while (strcmp(kPrograms[program].name, argv[1]) != 0) ++program;
  kPrograms[program].run();
  MPI_Win_free(&win);
  MPI_Finalize();
  return status;
}
