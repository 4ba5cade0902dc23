// Linked into a program, it sets the calendar of a rank SKEW_MS ahead, and names its host
// HOST_NAME.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec* time) {
  static int (*next)(clockid_t, struct timespec*);
  if (!next) next = dlsym(RTLD_NEXT, "clock_gettime");
  const int result = next(clock, time);
  // Only the recorder reads this clock, so MPI's own timers keep working.
  const char* skew = clock == CLOCK_REALTIME_COARSE ? getenv("SKEW_MS") : NULL;
  if (!skew) return result;
  const long long shifted = time->tv_sec * 1000000000LL + time->tv_nsec + atoll(skew) * 1000000;
  *time = (struct timespec){shifted / 1000000000, shifted % 1000000000};
  return result;
}

int gethostname(char* name, size_t size) {
  int (*next)(char*, size_t) = dlsym(RTLD_NEXT, "gethostname");
  if (!getenv("HOST_NAME")) return next(name, size);
  snprintf(name, size, "%s", getenv("HOST_NAME"));
  return 0;
}
