// The functions of POSIX and C11 by which threads start and synchronise, forwarded to the next.
// Each has at most four arguments, all integers or pointers, so none needs its real declaration.
#include <dlfcn.h>

#include <cerrno>

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {
namespace {

using Function = int (*)(Word, Word, Word, Word);

[[gnu::cold]] Function Find(const char* name) {
  const int saved_errno = errno;
  // Before glibc 2.36, dlsym gives the condition variables of 2002.
  void* function =
      __builtin_strstr(name, "_cond_") ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2") : nullptr;
  if (function == nullptr) function = dlsym(RTLD_NEXT, name);
  errno = saved_errno;
  if (function != nullptr) return reinterpret_cast<Function>(function);
  // Before glibc 2.34, a program without threads may lack their library, and probe for it.
  dlerror();
  return [](Word, Word, Word, Word) { return ENOSYS; };
}

Function Next(std::atomic<Function>& next, const char* name) {
  if (next.load(std::memory_order_relaxed) == nullptr) next = Find(name);
  return next.load(std::memory_order_relaxed);
}

// Null unless the program's own code is running, and its threads are followed.
const ThreadObserver* ProgramObserver() {
  const ThreadObserver* recorder = thread_observer.load(std::memory_order_acquire);
  if (recorder == nullptr || this_thread.depth > 0 || this_thread.busy || this_thread.foreign)
    return nullptr;
  return recorder;
}

void Tell(Sync what, Word object, Word caller) {
  if (const ThreadObserver* recorder = ProgramObserver()) recorder->sync(what, object, caller);
}

struct ThreadStart {
  Word (*function)(Word);
  Word argument;
  const ThreadObserver* recorder;  // null for a thread of the MPI library
  void* inherited;
  bool deep;
};

Word RunThread(ThreadStart* block) {
  const ThreadStart start = *block;
  NextFree(block);
  if (start.recorder != nullptr) {
    start.recorder->thread_started(start.inherited);
  } else {
    this_thread.foreign = true;
    this_thread.of_library = start.deep;
    this_thread.depth = start.deep ? 1 : 0;
  }
  return start.function(start.argument);
}

// Replaces a thread's function and argument, if the recorder has to know when it starts.
ThreadStart* Intercept(Word& function, Word& argument) {
  const Observer* calls = observer.load(std::memory_order_acquire);
  const bool deep = calls != nullptr && calls->file_activity != nullptr && this_thread.depth > 0;
  if (this_thread.busy || (!deep && thread_observer.load() == nullptr)) return nullptr;
  auto* start = static_cast<ThreadStart*>(NextMalloc(sizeof(ThreadStart)));
  if (start == nullptr) return nullptr;
  const ThreadObserver* recorder = ProgramObserver();
  *start = {reinterpret_cast<Word (*)(Word)>(function), argument, recorder,
            recorder != nullptr ? recorder->creating_thread() : nullptr, deep};
  function = reinterpret_cast<Word>(RunThread);
  argument = reinterpret_cast<Word>(start);
  return start;
}

int Created(int error, ThreadStart* start) {
  if (error != 0 && start != nullptr) NextFree(start);
  return error;
}

struct Once {
  void (*function)();
  Word control;
  Word caller;
};
__thread const Once* current_once __attribute__((tls_model("initial-exec")));

void RunOnce() {
  const Once once = *current_once;
  once.function();
  Tell(Sync::kReleasing, once.control, once.caller);
}

}  // namespace

#define CALLER() reinterpret_cast<Word>(__builtin_return_address(0))
// The label keeps the definition from clashing with a header's declaration.
#define DEFINE(name, body)                                                     \
  [[gnu::visibility("default")]] int Interposed_##name(Word a, Word b, Word c, \
                                                       Word d) __asm__(#name); \
  int Interposed_##name(Word a, Word b, Word c, Word d) {                      \
    static constinit std::atomic<Function> found;                              \
    const Function next = Next(found, #name);                                  \
    body                                                                       \
  }
#define BEFORE(name, what) DEFINE(name, Tell(Sync::what, a, CALLER()); return next(a, b, c, d);)
#define AFTER(name, what)                                                                         \
  DEFINE(name, const int error = next(a, b, c, d); if (error == 0) Tell(Sync::what, a, CALLER()); \
         return error;)
#define AROUND(name, before, after, object)                                               \
  DEFINE(name, Tell(Sync::before, object, CALLER()); const int result = next(a, b, c, d); \
         Tell(Sync::after, object, CALLER()); return result;)
#define ONCE(name)                                                                              \
  DEFINE(name, if (ProgramObserver() == nullptr) return next(a, b, c, d);                       \
         const Once once({reinterpret_cast<void (*)()>(b), a, CALLER()}); current_once = &once; \
         const int result = next(a, reinterpret_cast<Word>(RunOnce), c, d);                     \
         Tell(Sync::kAcquired, a, CALLER()); return result;)

DEFINE(pthread_create, ThreadStart* start = Intercept(c, d);
       return Created(next(a, b, c, d), start);)
DEFINE(thrd_create, ThreadStart* start = Intercept(b, c); return Created(next(a, b, c, d), start);)
ONCE(pthread_once)
ONCE(call_once)

// clang-format off
AFTER(pthread_join, kAcquired) AFTER(pthread_tryjoin_np, kAcquired)
AFTER(pthread_timedjoin_np, kAcquired) AFTER(thrd_join, kAcquired)

AFTER(pthread_mutex_lock, kAcquired) AFTER(pthread_mutex_trylock, kAcquired)
AFTER(pthread_mutex_timedlock, kAcquired) AFTER(pthread_mutex_clocklock, kAcquired)
BEFORE(pthread_mutex_unlock, kReleasing)
AFTER(pthread_spin_lock, kAcquired) AFTER(pthread_spin_trylock, kAcquired)
BEFORE(pthread_spin_unlock, kReleasing)
AFTER(mtx_lock, kAcquired) AFTER(mtx_trylock, kAcquired) AFTER(mtx_timedlock, kAcquired)
BEFORE(mtx_unlock, kReleasing)
AFTER(sem_wait, kAcquired) AFTER(sem_trywait, kAcquired) AFTER(sem_timedwait, kAcquired)
AFTER(sem_clockwait, kAcquired) BEFORE(sem_post, kReleasing)

AFTER(pthread_rwlock_rdlock, kReadLocked) AFTER(pthread_rwlock_tryrdlock, kReadLocked)
AFTER(pthread_rwlock_timedrdlock, kReadLocked) AFTER(pthread_rwlock_clockrdlock, kReadLocked)
AFTER(pthread_rwlock_wrlock, kWriteLocked) AFTER(pthread_rwlock_trywrlock, kWriteLocked)
AFTER(pthread_rwlock_timedwrlock, kWriteLocked) AFTER(pthread_rwlock_clockwrlock, kWriteLocked)
BEFORE(pthread_rwlock_unlock, kReadOrWriteUnlocking)

AROUND(pthread_cond_wait, kReleasing, kAcquired, b)
AROUND(pthread_cond_timedwait, kReleasing, kAcquired, b)
AROUND(pthread_cond_clockwait, kReleasing, kAcquired, b)
AROUND(cnd_wait, kReleasing, kAcquired, b) AROUND(cnd_timedwait, kReleasing, kAcquired, b)
AROUND(pthread_barrier_wait, kArriving, kDeparted, a)
// clang-format on

}  // namespace rmacheck::recorder
