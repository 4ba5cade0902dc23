// Ends in the way that its argument names.
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program.h"

static void hang(void) {
  int values[2];
  MPI_Request requests[2];
  MPI_Barrier(WORLD);
  puts("hanging");
  fflush(stdout);
  if (rank == 0) MPI_Recv(values, 1, MPI_INT, 1, 0, WORLD, IGNORE);
  for (int i = 0; i < 2; i++) MPI_Irecv(&values[i], 1, MPI_INT, 0, i, WORLD, &requests[i]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void crash_inside_mpi(void) {
  int value;
  const void* unreadable = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MPI_Allreduce(unreadable, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF);
}

static void fork_a_child(void) {
  int* block = calloc(1, sizeof(int));
  MPI_Bcast(block, 1, MPI_INT, 0, WORLD);
  const pid_t child = fork();
  if (child == 0) {
    free(block);
    exit(0);
  }
  int status;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char** argv) {
  const char* ending = argv[1];
  const struct rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  start();
  for (int i = 0; i < 50000; i++) MPI_Barrier(MPI_COMM_SELF);
  if (strcmp(ending, "kill") == 0) raise(SIGKILL);
  if (strcmp(ending, "segfault") == 0) *(volatile int*)NULL = 0;
  if (strcmp(ending, "abort") == 0) abort();
  if (strcmp(ending, "inside") == 0) crash_inside_mpi();
  if (strcmp(ending, "MPI_Abort") == 0) MPI_Abort(WORLD, 7);
  if (strcmp(ending, "hang") == 0) hang();
  if (strcmp(ending, "fork") == 0) fork_a_child();
  MPI_Finalize();
  if (strcmp(ending, "_exit") == 0) _exit(0);
  return 0;
}
