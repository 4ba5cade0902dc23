#include "recorder/preload/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>

#include "recorder/preload/interface.h"
#include "recorder/preload/job.h"
#include "recorder/preload/lookup.h"
#include "traces/launchers.h"
#include "traces/mpi_abi.h"
#include "traces/notes.h"
#include "traces/shmem_abi.h"

namespace rmacheck::recorder {

__thread ThreadState this_thread;
std::atomic<const Observer*> observer;
std::atomic<const ThreadObserver*> thread_observer;
FileShortcuts file_shortcuts;

namespace {

pthread_mutex_t attach_mutex = PTHREAD_MUTEX_INITIALIZER;
std::atomic<bool> attached;
// The module through which an MPI loaded with RTLD_LOCAL is reached.
std::atomic<void*> local_scope;
char obstacle[PATH_MAX + 512];

// Null if there is an obstacle.
decltype(&rmacheck_start_observer) LoadRecorder(const MpiAbi* abi) {
  const char* const library =
      FileOfModule(FindNextFunction(abi == &kOnlyShmem ? "shmem_init" : "MPI_Init"));
  if (abi == nullptr) {
    std::snprintf(obstacle, sizeof obstacle,
                  "%s has neither the ABI of MPICH, nor that of Open MPI, nor the standard one; "
                  "link the program to a library that has one of them",
                  library);
    return nullptr;
  }
  char path[PATH_MAX];
  NameSibling(&attached, "librmacheck_", abi->name, path);
  void* recorder = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* start = recorder ? dlsym(recorder, "rmacheck_start_observer") : nullptr;
  if (start == nullptr) {
    std::snprintf(obstacle, sizeof obstacle,
                  "%s has %s, for which this rmacheck has no usable recorder (%s); add one by "
                  "running the source bundle's build with that library's compiler wrapper",
                  library, abi->title, dlerror());
  }
  return reinterpret_cast<decltype(&rmacheck_start_observer)>(start);
}

enum class Occasion { kStart, kModuleLoaded, kMpiCalled, kShmemCalled };

void Attach(Occasion occasion) {
  if (attached) return;
  pthread_mutex_lock(&attach_mutex);
  const MpiAbi* abi = attached ? nullptr : IdentifyAbi(FindNextFunction);
  // What defines MPI_Init so far may be only another preloaded tool.
  if (!attached && abi == nullptr && occasion != Occasion::kStart) {
    local_scope = OpenModuleThatReaches("PMPI_Init");
    if (local_scope == nullptr) local_scope = OpenModuleThatReaches("MPI_Init");
    abi = IdentifyAbi(FindNextFunction);
  }
  if (!attached && abi == nullptr && local_scope == nullptr) {
    if (occasion == Occasion::kShmemCalled && FindNextFunction("shmem_init") == nullptr)
      local_scope = OpenModuleThatReaches("shmem_init");
    if (IdentifyShmemAbi(FindNextFunction) != nullptr) abi = &kOnlyShmem;
  }
  if (!attached &&
      (abi != nullptr || (occasion == Occasion::kMpiCalled && local_scope != nullptr))) {
    if (ReadJobSettings()) {
      WithdrawLaunchNote();
      if (const auto start = LoadRecorder(abi)) observer = start();
    }
    attached = true;
  }
  pthread_mutex_unlock(&attach_mutex);
}

[[noreturn]] void AnswerProbe() {
  const char* const library = FileOfModule(FindNextFunction("MPI_Init"));
  const MpiAbi* abi = IdentifyAbi(FindNextFunction);
  if (library != nullptr) LoadRecorder(abi);
  dprintf(STDOUT_FILENO, "%s\n%s\n%s\n", abi != nullptr ? abi->title : "",
          library != nullptr ? library : "", obstacle);
  _exit(0);
}

// A program that links to MPI has its heap watched from the start. Others pay for a few lookups.
[[gnu::constructor]] void AttachEarly() {
  const int saved_errno = errno;
  if (FindSetting(environ, kProbeVariable) != nullptr) AnswerProbe();
  const bool recorded = ReadJobSettings();
  Attach(Occasion::kStart);
  if (recorded) {
    StampIfLauncher();
    StartGuardingSettings();
  }
  errno = saved_errno;
}

}  // namespace

void AttachToMpi() {
  Attach(Occasion::kMpiCalled);
  if (attached) StopGuardingSettings();
  if (obstacle[0] != '\0') ReportUnrecorded(obstacle);
}

void AttachToShmem() {
  Attach(Occasion::kShmemCalled);
  if (IdentifyShmemAbi(FindNextFunction) != nullptr) {
    AttachToMpi();
  } else if (FindNextFunction("shmem_barrier_all") != nullptr && ReadJobSettings()) {
    ReportUnrecorded("its OpenSHMEM library has neither Open MPI's ABI nor Sandia OpenSHMEM's");
  }
}

void AttachIfMpiIsLoaded() { Attach(Occasion::kModuleLoaded); }

void* FindInAnyModule(const char* name) {
  void* module = OpenModuleThatReaches(name);
  return module ? Lookup(module, name) : nullptr;
}

void* FindNextFor(std::atomic<void*>& global, const char* name, Word caller) {
  if (void* const known = global.load(std::memory_order_relaxed)) return known;
  struct Local {
    const char* name;
    Word caller;
    void* function;
  };
  static __thread Local locals[32];
  Local& local = locals[caller / 4 % std::size(locals)];
  if (local.name == name && local.caller == caller) return local.function;
  const int saved_errno = errno;
  void* found = global = Lookup(RTLD_NEXT, name);
  if (found == nullptr) {
    // The handle stays open, so that the definition cannot be unloaded.
    void* const module =
        dlopen(FileOfModule(reinterpret_cast<void*>(caller)), RTLD_LAZY | RTLD_NOLOAD);
    found = module != nullptr ? Lookup(module, name) : nullptr;
    if (found == nullptr || IsOurs(found)) found = FindInAnyModule(name);
    local = {name, caller, found};
  }
  errno = saved_errno;
  return found;
}

void* FindNextFunction(const char* name) {
  void* address = Lookup(RTLD_NEXT, name);
  return address == nullptr && local_scope != nullptr ? Lookup(local_scope, name) : address;
}

void* FindVariable(const char* name) {
  void* address = Lookup(RTLD_DEFAULT, name);
  return address == nullptr && local_scope != nullptr ? Lookup(local_scope, name) : address;
}

}  // namespace rmacheck::recorder
