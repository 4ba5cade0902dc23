// Threads that take turns at MPI while all of them allocate, or that are inside it together.
#include <pthread.h>
#include <string.h>

#include "program.h"

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static int next_tag;

static void* take_turns(void* unused) {
  for (int i = 0; i < 1000; i++) {
    int *pair = calloc(2, sizeof(int)), size;
    pthread_mutex_lock(&turn);
    const int tag = next_tag++;
    MPI_Sendrecv(pair, 1, MPI_INT, 0, tag, pair + 1, 1, MPI_INT, 0, tag, WORLD, IGNORE);
    pthread_mutex_unlock(&turn);
    free(pair);
    MPI_Comm_size(WORLD, &size);
    for (int j = 0; j < 20; j++) free(malloc(j * 500));
  }
  return NULL;
}

static void* send_synchronously(void* tag) {
  MPI_Ssend(NULL, 0, MPI_INT, 1, (long)tag, WORLD);
  return NULL;
}

// Neither send can end before both have begun.
static void receive_both(void) {
  for (int tag = 0; tag < 2; tag++) MPI_Probe(0, tag, WORLD, IGNORE);
  for (int tag = 0; tag < 2; tag++) MPI_Recv(NULL, 0, MPI_INT, 0, tag, WORLD, IGNORE);
}

static void run_threads(int count, void* (*work)(void*)) {
  pthread_t threads[4];
  for (long i = 0; i < count; i++) pthread_create(&threads[i], NULL, work, (void*)i);
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

static void* meet_nobody(void* unused) {
  MPI_Barrier(MPI_COMM_SELF);
  return NULL;
}

// The other thread's call is certain to overlap the reduction, and cannot disturb it.
static void reduce_by_thread(void* in, void* out, int* count, MPI_Datatype* type) {
  run_threads(1, meet_nobody);
}

int main(int argc, char** argv) {
  const int level = strcmp(argv[1], "together") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED;
  int provided;
  MPI_Init_thread(NULL, NULL, level, &provided);
  REQUIRE(provided == level);
  MPI_Comm_rank(WORLD, &rank);
  if (strcmp(argv[1], "turns") == 0) {
    run_threads(4, take_turns);
  } else if (strcmp(argv[1], "forbidden") == 0) {
    MPI_Op op;
    MPI_Op_create(reduce_by_thread, 1, &op);
    MPI_Allreduce(&rank, &provided, 1, MPI_INT, op, WORLD);
    MPI_Op_free(&op);
  } else if (rank == 0) {
    run_threads(2, send_synchronously);
  } else {
    receive_both();
  }
  MPI_Finalize();
  return 0;
}
