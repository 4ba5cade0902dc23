// What a program built by `rmacheck cc` or with rmacheck.h asks of the recorder. Users keep their
// binaries, so everything here is only ever appended to.
#pragma once

#include <cstdint>

namespace rmacheck::instrument {

using Word = std::uintptr_t;

// X(name, role): the functions of libgomp and libomp that the linker wraps.
// clang-format off
#define RMACHECK_OPENMP_FUNCTIONS(X) \
  X(GOMP_parallel, kParallel) \
  X(GOMP_parallel_reductions, kParallelWithReductions) \
  X(GOMP_parallel_sections, kParallel) \
  X(GOMP_parallel_loop_static, kParallel) \
  X(GOMP_parallel_loop_dynamic, kParallel) \
  X(GOMP_parallel_loop_guided, kParallel) \
  X(GOMP_parallel_loop_runtime, kParallel) \
  X(GOMP_parallel_loop_nonmonotonic_dynamic, kParallel) \
  X(GOMP_parallel_loop_nonmonotonic_guided, kParallel) \
  X(GOMP_parallel_loop_nonmonotonic_runtime, kParallel) \
  X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, kParallel) \
  X(GOMP_barrier, kBarrier) \
  X(GOMP_barrier_cancel, kBarrier) \
  X(GOMP_loop_end, kBarrier) \
  X(GOMP_loop_end_cancel, kBarrier) \
  X(GOMP_sections_end, kBarrier) \
  X(GOMP_sections_end_cancel, kBarrier) \
  X(GOMP_sections_start, kNextSection) \
  X(GOMP_sections2_start, kNextSection) \
  X(GOMP_sections_next, kNextSection) \
  X(GOMP_critical_start, kCriticalStart) \
  X(GOMP_critical_end, kCriticalEnd) \
  X(GOMP_critical_name_start, kLock) \
  X(GOMP_critical_name_end, kUnlock) \
  X(GOMP_ordered_start, kOrderedStart) \
  X(GOMP_ordered_end, kOrderedEnd) \
  X(GOMP_doacross_wait, kOrderedStart) \
  X(GOMP_doacross_post, kOrderedEnd) \
  X(GOMP_doacross_ull_wait, kOrderedStart) \
  X(GOMP_doacross_ull_post, kOrderedEnd) \
  X(GOMP_task, kTask) \
  X(GOMP_taskloop, kTaskLoop) \
  X(GOMP_taskloop_ull, kTaskLoop) \
  X(GOMP_taskwait, kTaskWait) \
  X(GOMP_taskwait_depend, kDependenceWait) \
  X(GOMP_taskgroup_start, kGroupStart) \
  X(GOMP_taskgroup_end, kGroupEnd) \
  X(omp_set_lock, kLock) \
  X(omp_set_lock_, kLock) \
  X(omp_set_nest_lock, kLock) \
  X(omp_set_nest_lock_, kLock) \
  X(omp_test_lock, kTryLock) \
  X(omp_test_lock_, kTryLock) \
  X(omp_test_nest_lock, kTryLock) \
  X(omp_test_nest_lock_, kTryLock) \
  X(omp_unset_lock, kUnlock) \
  X(omp_unset_lock_, kUnlock) \
  X(omp_unset_nest_lock, kUnlock) \
  X(omp_unset_nest_lock_, kUnlock) \
  X(omp_get_thread_num, kThreadNumber) \
  X(omp_get_thread_num_, kThreadNumber) \
  X(__kmpc_for_static_init_4, kStaticStart) \
  X(__kmpc_for_static_fini, kStaticEnd) \
  X(__kmpc_omp_task_begin_if0, kUndeferredTask)

enum class OpenMpRole : std::uint8_t {
  kParallel, kParallelWithReductions, kBarrier, kNextSection, kCriticalStart, kCriticalEnd, kLock,
  kTryLock, kUnlock, kOrderedStart, kOrderedEnd, kTask, kTaskLoop, kTaskWait, kDependenceWait,
  kGroupStart, kGroupEnd, kThreadNumber, kStaticStart, kStaticEnd, kUndeferredTask,
};
// clang-format on

// All their arguments are integers or pointers, and one that has fewer ignores the rest.
struct OpenMpCall {
  Word (*function)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
  Word arguments[11];
  OpenMpRole role;

  Word Make() const {
    const Word* a = arguments;
    return function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
  }
};

// What one load or store does in a nest of two loops. The steps may be negative.
struct LoopAccesses {
  Word address;
  Word size;
  Word step;
  Word count;
  Word outer_step;
  Word outer_count;
};

// `place` is the return address in the program, and `order` is one of the __ATOMIC constants.
struct Hooks {
  using Access = void (*)(Word address, Word size, Word place);

  Access load;  // of up to 16 bytes
  Access store;
  Access volatile_load;
  Access load_range;
  Access store_range;
  void (*enter)(Word stack_pointer, Word return_address, Word place);
  void (*leave)(Word place);
  void (*before_atomic_store)(Word address, Word size, int order, Word place);
  void (*after_atomic_load)(Word address, Word size, int order, Word value, Word place);
  void (*fence)(int order);
  Word (*openmp)(OpenMpCall& call);
  void (*loop)(const LoopAccesses& accesses, bool writes, Word place);
};

// The preloaded library defines this. Each module calls it once, with an address of its own, and
// gets null unless the process is recorded.
inline constexpr char kAttachSymbol[] = "rmacheck_attach_module";
using AttachFunction = const Hooks* (*)(Word address);

// The first argument of rmacheck_declare, which rmacheck.h calls.
enum class Declaration : std::uint8_t {
  kPoolAlloc,
  kPoolFree,
  kPoolFreeAt,
  kHappensBefore,
  kHappensAfter,
  kIntendRaces,
  kCheckRaces,
  kExpectErrors,
  kCheckErrors,
};

}  // namespace rmacheck::instrument
