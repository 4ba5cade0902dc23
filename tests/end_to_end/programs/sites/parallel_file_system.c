// For LD_PRELOAD. Under any folder named "scratch", it refuses locks and shared writable mappings.
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_on_scratch(int file) {
  char link[64], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/scratch/") != NULL;
}

int flock(int file, int operation) {
  if (!is_on_scratch(file)) return syscall(SYS_flock, file, operation);
  errno = ENOSYS;
  return -1;
}

void* mmap(void* address, size_t size, int protection, int flags, int file, off_t offset) {
  if (file >= 0 && (flags & MAP_SHARED) && (protection & PROT_WRITE) && is_on_scratch(file)) {
    errno = ENODEV;
    return MAP_FAILED;
  }
  return (void*)syscall(SYS_mmap, address, size, protection, flags, file, offset);
}
