// The calls into libc that would stop every rank, or that have to know of the library's memory.
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <ctime>

#include "mpilib/preload/loader.h"
#include "recorder/preload/next_function.h"

namespace rmacheck::mpilib {

namespace {

using recorder::Next;

// clang-format off
#define FUNCTIONS(X) \
  X(sleep) X(usleep) X(nanosleep) X(clock_nanosleep) X(sched_yield) X(_exit) \
  X(pthread_getattr_np) X(setrlimit) X(fcntl) X(flock) X(lockf)
// clang-format on
FUNCTIONS(DECLARE_NEXT)
[[gnu::constructor]] void FindEarly() { FUNCTIONS(FIND_NEXT) }

bool HasSlept(double seconds) { return library != nullptr && library->sleep(seconds); }
bool HasSlept(const timespec* time) {
  return time != nullptr &&
         HasSlept(static_cast<double>(time->tv_sec) + 1e-9 * static_cast<double>(time->tv_nsec));
}

// Another rank cannot give a lock up while this one blocks.
template <typename Attempt>
int Retry(bool waits, const Attempt& attempt) {
  int result = attempt();
  while (result != 0 && waits && (errno == EAGAIN || errno == EACCES)) {
    usleep(1000);
    result = attempt();
  }
  return result;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

unsigned sleep(unsigned seconds) { return HasSlept(seconds) ? 0 : NEXT(sleep)(seconds); }
int usleep(useconds_t microseconds) {
  return HasSlept(1e-6 * microseconds) ? 0 : NEXT(usleep)(microseconds);
}
int nanosleep(const timespec* time, timespec* left) {
  return HasSlept(time) ? 0 : NEXT(nanosleep)(time, left);
}
int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  return flags == 0 && HasSlept(time) ? 0 : NEXT(clock_nanosleep)(clock, flags, time, left);
}
int sched_yield() noexcept { return HasSlept(0.0) ? 0 : NEXT(sched_yield)(); }

void _exit(int status) {
  if (library != nullptr) library->exit(status);
  NEXT(_exit)(status);
  __builtin_unreachable();
}

int pthread_getattr_np(pthread_t thread, pthread_attr_t* attributes) noexcept {
  const std::span<char> stack = library != nullptr ? library->stack() : std::span<char>();
  if (stack.empty()) return NEXT(pthread_getattr_np)(thread, attributes);
  pthread_attr_init(attributes);
  return pthread_attr_setstack(attributes, stack.data(), stack.size());
}

int fcntl(int file, int command, ...) {
  std::va_list arguments;
  va_start(arguments, command);
  void* const argument = va_arg(arguments, void*);
  va_end(arguments);
  const bool of_process = command == F_SETLK || command == F_SETLKW;
  if (library == nullptr || argument == nullptr || (!of_process && command != F_OFD_SETLKW))
    return NEXT(fcntl)(file, command, argument);
  struct flock lock = *static_cast<const struct flock*>(argument);
  lock.l_pid = 0;
  // The locks of a process would not keep its coroutines apart.
  const int attempt = of_process && library->stack().empty() ? F_SETLK : F_OFD_SETLK;
  return Retry(command != F_SETLK, [&] { return NEXT(fcntl)(file, attempt, &lock); });
}

[[gnu::alias("fcntl")]] int fcntl64(int, int, ...);

int lockf(int file, int command, off_t size) {
  struct flock lock = {.l_type = static_cast<short>(command == F_ULOCK ? F_UNLCK : F_WRLCK),
                       .l_whence = SEEK_CUR,
                       .l_len = size};
  if (command != F_TEST) return fcntl(file, command == F_LOCK ? F_SETLKW : F_SETLK, &lock);
  return NEXT(lockf)(file, command, size);
}

[[gnu::alias("lockf")]] int lockf64(int, int, off64_t);

int flock(int file, int operation) noexcept {
  if (library == nullptr) return NEXT(flock)(file, operation);
  return Retry((operation & LOCK_NB) == 0, [&] { return NEXT(flock)(file, operation | LOCK_NB); });
}

// A program that limits its own address space does not mean the library's.
int setrlimit(__rlimit_resource_t resource, const rlimit* limit) noexcept {
  if (resource != RLIMIT_AS || library == nullptr) return NEXT(setrlimit)(resource, limit);
  rlimit wider = *limit, before{};
  getrlimit(resource, &before);
  for (rlim_t* const bytes : {&wider.rlim_cur, &wider.rlim_max}) {
    if (*bytes < before.rlim_max)
      *bytes += std::min<rlim_t>(library->reserved_bytes(), before.rlim_max - *bytes);
  }
  return NEXT(setrlimit)(resource, &wider);
}
int setrlimit64(__rlimit_resource_t resource, const rlimit64* limit) noexcept {
  return setrlimit(resource, reinterpret_cast<const rlimit*>(limit));
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace rmacheck::mpilib
