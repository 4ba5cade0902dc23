#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "scenarios.h"

static void barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }

// Leaves the file "data" with that many zeros, and no file "other".
static void prepare(off_t size) {
  if (rank == 0) {
    unlink("other");
    unlink("data");
    const int file = open("data", O_WRONLY | O_CREAT, 0600);
    sink = ftruncate(file, size);
    close(file);
  }
  barrier();
}

static int open_data(int flags) {
  prepare(64);
  const int file = open("data", O_RDWR | flags);
  barrier();
  return file;
}

static void appends(void) {
  const int file = open_data(bad ? 0 : O_APPEND);
  lseek(file, 0, SEEK_END);
  sink = (int)write(file, "line\n", 5);  // <- appends
  close(file);
}

static void appending_streams(void) {
  prepare(0);
  FILE* log = fopen("data", bad ? "r+" : "a");
  fprintf(log, "rank %d\n", rank);  // <- appending_streams
  fclose(log);
}

static void vectors(void) {
  const int file = open_data(0);
  const struct iovec parts[] = {{"abcd", 4}, {"efghi", 4 + bad}};
  lseek(file, 8L * rank, SEEK_SET);
  sink = (int)writev(file, parts, 2);  // <- vectors
  close(file);
}

static void duplicate(void) {
  const int file = open_data(0);
  const int copy = dup(file);
  close(file);
  sink = (int)pwrite(copy, "12345", 4 + bad, 4L * rank);  // <- duplicate
  close(copy);
}

static void two_names(void) {
  prepare(8);
  if (rank == 0) sink = link("data", "other");
  barrier();
  const int file = open(rank == 0 ? "data" : "other", O_WRONLY);
  sink = (int)pwrite(file, "12345", 4 + bad, 4L * rank);  // <- two_names
  close(file);
}

static void one_name_in_two_folders(void) {
  const char* folder = rank == 0 || bad ? "first" : "second";
  mkdir(folder, 0700);
  sink = chdir(folder);
  const int file = open("own", O_WRONLY | O_CREAT, 0600);
  sink = (int)write(file, "1234", 4);  // <- one_name_in_two_folders
  close(file);
}

static void count(int file) {
  int value = 0;
  sink = (int)pread(file, &value, sizeof value, 8);
  value++;
  sink = (int)pwrite(file, &value, sizeof value, 8);  // <- *
}

static void ranges(void) {
  const int file = open_data(0);
  struct flock lock = {.l_type = F_WRLCK, .l_start = bad ? 16 * rank : 8, .l_len = 4};
  fcntl(file, F_SETLKW, &lock);
  count(file);
  lock.l_type = F_UNLCK;
  fcntl(file, F_SETLK, &lock);
  close(file);
}

static void whole_file(void) {
  const int file = open_data(0);
  flock(file, bad ? LOCK_SH : LOCK_EX);
  count(file);
  close(file);
}

static void lock_dropped_by_another_close(void) {
  const int file = open_data(0);
  const int second = open("data", O_RDONLY);
  sink = lockf(file, F_LOCK, 0);
  if (bad) close(second);
  count(file);
  sink = lockf(file, F_ULOCK, 0);
  close(file);
}

static void stream_outlives_lock(void) {
  prepare(8);
  FILE* stream = fopen("data", "r+");
  flock(fileno(stream), LOCK_EX);
  fputs("mine", stream);  // <- stream_outlives_lock
  if (!bad) fflush(stream);
  flock(fileno(stream), LOCK_UN);
  fclose(stream);
}

static void lock_file(void) {
  const int file = open_data(0);
  int lock;
  while ((lock = open("other", O_WRONLY | O_CREAT | O_EXCL, 0600)) < 0) usleep(100);
  close(lock);
  if (bad) unlink("other");
  count(file);
  if (!bad) unlink("other");
  close(file);
}

static void published_by_rename(void) {
  prepare(0);
  char text[8];
  if (rank == 0) {
    FILE* out = fopen("data", "w");
    fputs("result", out);  // <- published_by_rename
    if (!bad) fflush(out);
    usleep(200000);  // So that the other rank is seen to wait.
    rename("data", "other");
    fclose(out);
  } else {
    while (access("other", F_OK) != 0) usleep(100);
    const int in = open("other", O_RDONLY);
    sink = (int)read(in, text, sizeof text);  // <- published_by_rename
    close(in);
  }
}

static void taken_by_unlink(void) {
  const int file = open_data(0);
  if (rank == 1) {
    while (unlink("other") != 0) usleep(100);
    count(file);
  } else {
    if (!bad) count(file);
    usleep(200000);
    close(creat("other", 0600));
    if (bad) count(file);
  }
  close(file);
}

static void unlinked(void) {
  prepare(8);
  char text[8];
  const int file = open("data", O_RDONLY);  // <- unlinked
  if (!bad) barrier();
  if (rank == 0) unlink("data");  // <- unlinked
  sink = (int)read(file, text, sizeof text);
  close(file);
}

static void stale_buffer(void) {
  prepare(64);
  FILE* stream = fopen("data", "r+");
  if (rank == 1) sink = fgetc(stream);
  barrier();
  if (rank == 0) sink = (int)pwrite(fileno(stream), "x", 1, 1);  // <- stale_buffer
  barrier();
  if (!bad) fflush(stream);
  if (rank == 1) sink = fgetc(stream);  // <- stale_buffer
  fclose(stream);
}

static void* write_in_thread(void* file) {
  sink = (int)pwrite(*(int*)file, "12345", 4 + bad, 4L * rank);  // <- in_thread
  return NULL;
}

static void in_thread(void) {
  int file = open_data(0);
  pthread_t thread;
  pthread_create(&thread, NULL, write_in_thread, &file);
  pthread_join(thread, NULL);
  close(file);
}

static void write_summary(void) {
  FILE* out = fopen("data", "r+");
  if (rank == 0 || bad) fputs("done\n", out);  // <- after_finalize
  fclose(out);
}

static void after_finalize(void) {
  prepare(0);
  atexit(write_summary);
}

// Safe under POSIX in both forms.
static void synced(void) {
  const int file = open_data(0);
  char byte = 1;
  if (rank == 0) sink = (int)pwrite(file, &byte, 1, 0);  // <- synced
  if (rank == 0) fsync(file);
  barrier();
  if (!bad) fsync(file);
  if (rank == 1) sink = (int)pread(file, &byte, 1, 0);  // <- synced
  close(file);
}

MAIN(MPI_THREAD_FUNNELED, SCENARIO(appends), SCENARIO(appending_streams), SCENARIO(vectors),
     SCENARIO(duplicate), SCENARIO(two_names), SCENARIO(one_name_in_two_folders), SCENARIO(ranges),
     SCENARIO(whole_file), SCENARIO(lock_dropped_by_another_close), SCENARIO(stream_outlives_lock),
     SCENARIO(lock_file), SCENARIO(published_by_rename), SCENARIO(taken_by_unlink), SCENARIO(unlinked), SCENARIO(stale_buffer),
     SCENARIO(in_thread), SCENARIO(after_finalize), SCENARIO(synced))
