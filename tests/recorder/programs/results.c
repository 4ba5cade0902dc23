// Prints what it learns from the calls that the recorder adds to, rewrites or holds back.
#include <errno.h>
#include <stdint.h>

#include "program.h"

static FILE* out;

static void print_status(const char* name, const MPI_Status* status) {
  int count, cancelled;
  MPI_Get_count(status, MPI_INT, &count);
  MPI_Test_cancelled(status, &cancelled);
  fprintf(out, "%s: source %d tag %d count %d cancelled %d\n", name, status->MPI_SOURCE,
          status->MPI_TAG, count, cancelled);
}

static void messages(int other) {
  int sent[3] = {rank, 10, 20}, got[3] = {0}, nothing = -1, index, done;
  MPI_Request requests[3];
  MPI_Status statuses[3];
  MPI_Irecv(got, 3, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
  MPI_Isend(sent, 2, MPI_INT, other, 5, WORLD, &requests[1]);
  MPI_Isend(sent, 1, MPI_INT, MPI_PROC_NULL, 6, WORLD, &requests[2]);
  MPI_Waitall(3, requests, statuses);
  print_status("wildcard", &statuses[0]);
  for (int i = 0; i < 3; i++) REQUIRE(requests[i] == MPI_REQUEST_NULL);

  // These complete at once, so the recorder replaces their requests.
  for (int i = 1; i < 3; i++)
    MPI_Irecv(&nothing, 1, MPI_INT, MPI_PROC_NULL, i, WORLD, &requests[i]);
  MPI_Testany(3, requests, &index, &done, &statuses[0]);
  print_status("from nobody", &statuses[0]);
  MPI_Wait(&requests[3 - index], &statuses[0]);
  print_status("from nobody again", &statuses[0]);

  MPI_Irecv(&nothing, 1, MPI_INT, other, 99, WORLD, &requests[0]);
  MPI_Cancel(&requests[0]);
  MPI_Wait(&requests[0], &statuses[0]);
  MPI_Test_cancelled(&statuses[0], &done);
  MPI_Sendrecv(sent + 2, 1, MPI_INT, other, 7, got + 2, 1, MPI_INT, MPI_ANY_SOURCE, 7, WORLD,
               IGNORE);
  fprintf(out, "got %d %d %d, left %d, index %d, cancelled %d\n", got[0], got[1], got[2], nothing,
          index, done);
}

static void window(int other) {
  long *slots, one = 1, fetched = -1;
  MPI_Win win;
  MPI_Win_allocate(2 * sizeof(long), sizeof(long), NO_INFO, WORLD, &slots, &win);
  slots[0] = slots[1] = 40 + rank;
  MPI_Win_fence(0, win);
  MPI_Fetch_and_op(&one, &fetched, MPI_LONG, other, 0, MPI_SUM, win);
  MPI_Put(&one, 1, MPI_LONG, other, 1, 1, MPI_LONG, win);
  MPI_Win_fence(0, win);
  fprintf(out, "slots %ld %ld, fetched %ld\n", slots[0], slots[1], fetched);
  MPI_Win_free(&win);
}

static void file(int other) {
  int mine = 70 + rank, theirs = 0;
  MPI_File file;
  MPI_Offset position;
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, NO_INFO,
                &file);
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", NO_INFO);
  MPI_File_seek(file, rank, MPI_SEEK_SET);
  MPI_File_write_all(file, &mine, 1, MPI_INT, IGNORE);
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MPI_File_sync(file);
  MPI_File_read_at(file, other, &theirs, 1, MPI_INT, IGNORE);
  MPI_File_get_position(file, &position);
  fprintf(out, "read %d, at %lld\n", theirs, position);
  MPI_File_close(&file);
}

// More blocks than the recorder holds back, each moved after MPI has used it.
static void heap(void) {
  unsigned sum = 0;
  for (int i = 0; i < 5000; i++) {
    int* block = calloc(2 + i % 7, sizeof(int));
    block[0] = i;
    MPI_Bcast(block, 2, MPI_INT, 0, MPI_COMM_SELF);
    block = realloc(block, 400);
    sum = 31 * sum + block[0] + block[1];
    free(block);
  }
  void* aligned;
  REQUIRE(posix_memalign(&aligned, 4096, 8) == 0);
  errno = EDOM;
  MPI_Send(aligned, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  const int error = errno;
  fprintf(out, "sum %u, errno %d, misaligned by %d\n", sum, error,
          (int)((uintptr_t)aligned % 4096));
  free(aligned);
}

int main(int argc, char** argv) {
  start();
  char path[64];
  snprintf(path, sizeof path, "%s-%d", argv[1], rank);
  out = fopen(path, "w");
  messages(1 - rank);
  window(1 - rank);
  file(1 - rank);
  heap();
  MPI_Finalize();
  return fclose(out);
}
