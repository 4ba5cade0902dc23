// The ranks make many Puts, and the last one ends as its argument says: abort, exit, segfault,
// kill, fail (after MPI_Finalize), race (and then abort) or spawn. With "help" MPI never starts.
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { PUTS = 100 };

int main(int argc, char** argv) {
  const char* how = argc > 1 ? argv[1] : "";
  if (strcmp(how, "help") == 0) return 0;
  MPI_Init(&argc, &argv);
  int rank, ranks, *cells;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Win win;
  MPI_Win_allocate(ranks * PUTS * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cells,
                   &win);
  const int last = rank == ranks - 1, first_cell = strcmp(how, "race") == 0 ? 0 : rank * PUTS;
  for (int round = 0; round < 2; ++round) {
    MPI_Win_fence(0, win);
    for (int i = 0; i < PUTS; ++i)
      MPI_Put(&rank, 1, MPI_INT, 0, first_cell + i, 1, MPI_INT, win);  // <- here
  }
  if (last && strcmp(how, "kill") == 0) raise(SIGKILL);
  if (last && strcmp(how, "segfault") == 0) raise(SIGSEGV);
  MPI_Win_fence(0, win);
  MPI_Barrier(MPI_COMM_WORLD);
  if (last && (strcmp(how, "abort") == 0 || strcmp(how, "race") == 0)) MPI_Abort(MPI_COMM_WORLD, 9);
  if (last && strcmp(how, "exit") == 0) exit(9);
  if (strcmp(how, "spawn") == 0) {
    MPI_Comm children;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
  }
  MPI_Win_free(&win);
  MPI_Finalize();
  return last && strcmp(how, "fail") == 0 ? 9 : 0;
}
