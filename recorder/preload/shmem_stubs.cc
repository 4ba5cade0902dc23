// Defines the functions of shmem_calls.def, without knowing any ABI. A profiler inside the program
// calls them by their profiling names.
#include <cerrno>
#include <iterator>

#include "recorder/preload/forwarding.h"
#include "recorder/preload/loader.h"
#include "recorder/preload/shmem_invocation.h"

namespace rmacheck::recorder {
namespace {

// The stubs for the profiling names are numbered after the others.
constexpr int kRows = std::size(kProfilingNames);
std::atomic<void*> next_functions[2 * kRows];

void Enter(ShmemInvocation& call) {
  const int stub = call.row;
  call.row = stub < kRows ? stub : stub - kRows;
  call.next = next_functions[stub].load(std::memory_order_relaxed);
  if (call.next == nullptr) [[unlikely]] {
    const int saved_errno = errno;
    AttachToShmem();
    call.next = FindNextFor(next_functions[stub],
                            stub < kRows ? ShmemFunctionName(call.row) : kProfilingNames[call.row],
                            call.origin.return_address);
    errno = saved_errno;
  }
  // The program probed for this function, and found only ours.
  if (call.next == nullptr) return;
  const Observer* const recorder = ProgramObserver();
  recorder != nullptr ? recorder->shmem_call(call) : call.Forward();
}

template <typename Result, typename... Arguments>
[[gnu::noinline]] Result Pass(Arguments... arguments) {
  return Invoke<Result>(Enter, this_thread.stub, RMACHECK_ORIGIN(), arguments...);
}

}  // namespace

#define STUB(name, number, Result, parameters, arguments) \
  RMACHECK_STAND_IN(Result, name, parameters) {           \
    this_thread.stub = (number);                          \
    return Pass<Result> arguments;                        \
  }
#define TYPED(name, routine, op, form, layout, type, reduction, ...) \
  STUB(name, k_##name, __VA_ARGS__) STUB(p##name, kRows + k_##name, __VA_ARGS__)
#define CALL(...) TYPED(__VA_ARGS__, Word, RMACHECK_SHMEM_PARAMETERS, RMACHECK_SHMEM_ARGUMENTS)
#define QUERY(...)
#include "recorder/shmem_calls.def"

}  // namespace rmacheck::recorder
