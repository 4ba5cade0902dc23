// Every operator new and delete, forwarded to the next. Defined by their mangled names, as this
// library must not bring a C++ runtime into the process.
#include <dlfcn.h>

#include "recorder/preload/heap_watch.h"
#include "recorder/preload/loader.h"
#include "recorder/preload/next_function.h"

namespace rmacheck::recorder {
namespace {

// The other arguments are a size, an alignment or std::nothrow.
using NewFunction = void* (*)(std::size_t size, Word, Word);
using DeleteFunction = void (*)(void* block, Word, Word);

struct NextOperator {
  const char* name;
  std::atomic<void*> function;
  // It belongs to an allocator such as jemalloc, and bypasses malloc and free.
  std::atomic<bool> bypasses_malloc;
};

[[gnu::cold]] void* Find(NextOperator& next) {
  void* function = dlsym(RTLD_NEXT, next.name);
  if (function == nullptr) {
    // A C program has loaded C++ code with RTLD_LOCAL.
    dlerror();
    function = FindInAnyModule(next.name);
  }
  next.bypasses_malloc = ModuleOf(function) == ModuleOf(dlsym(RTLD_NEXT, "malloc"));
  next.function = function;
  return function;
}

template <typename Function>
Function Resolve(NextOperator& next) {
  void* function = next.function.load(std::memory_order_acquire);
  return reinterpret_cast<Function>(function ? function : Find(next));
}

// One operator calls another, so only the outermost leaves its origin. False for the others.
bool LeaveOrigin(Origin origin) {
  if (HeapObserver() == nullptr || this_thread.operator_origin.frame != 0) return false;
  this_thread.operator_origin = origin;
  return true;
}

void* New(NextOperator& next, Origin origin, std::size_t size, Word second, Word third) {
  const auto function = Resolve<NewFunction>(next);
  if (next.bypasses_malloc.load(std::memory_order_relaxed)) {
    void* block = function(size, second, third);
    return LeaveOrigin(origin) ? Allocated(block, size, origin) : block;
  }
  if (!LeaveOrigin(origin)) return function(size, second, third);
  void* block = function(size, second, third);
  this_thread.operator_origin = {};
  return block;
}

void Delete(NextOperator& next, Origin origin, void* block, Word second, Word third) {
  const auto function = Resolve<DeleteFunction>(next);
  if (!LeaveOrigin(origin)) return function(block, second, third);
  const bool held = next.bypasses_malloc.load(std::memory_order_relaxed) && Freeing(block, origin);
  if (!held) function(block, second, third);
  this_thread.operator_origin = {};
}

}  // namespace

#define NEW(name)                                                                     \
  extern "C" [[gnu::visibility("default")]] void* name(std::size_t size, Word second, \
                                                       Word third) {                  \
    static constinit NextOperator next{#name};                                        \
    return New(next, RMACHECK_ORIGIN(), size, second, third);                         \
  }
#define DELETE(name)                                                                          \
  extern "C" [[gnu::visibility("default")]] void name(void* block, Word second, Word third) { \
    static constinit NextOperator next{#name};                                                \
    Delete(next, RMACHECK_ORIGIN(), block, second, third);                                    \
  }
// The plain, nothrow, aligned and aligned nothrow forms.
#define FORMS(DEFINE, name)     \
  DEFINE(name)                  \
  DEFINE(name##RKSt9nothrow_t)  \
  DEFINE(name##St11align_val_t) \
  DEFINE(name##St11align_val_tRKSt9nothrow_t)

FORMS(NEW, _Znwm)
FORMS(NEW, _Znam)
FORMS(DELETE, _ZdlPv)
FORMS(DELETE, _ZdaPv)
// The sized forms.
DELETE(_ZdlPvm)
DELETE(_ZdaPvm)
DELETE(_ZdlPvmSt11align_val_t)
DELETE(_ZdaPvmSt11align_val_t)

}  // namespace rmacheck::recorder
