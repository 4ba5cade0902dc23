// Defines the functions of shmem_calls.def, without knowing any ABI.
#include <cerrno>
#include <iterator>

#include "recorder/preload/forwarding.h"
#include "recorder/preload/loader.h"
#include "recorder/preload/shmem_invocation.h"

namespace rmacheck::recorder {
namespace {

std::atomic<void*> next_functions[std::size(kShmemFunctions)];

void Enter(ShmemInvocation& call) {
  call.next = next_functions[call.row].load(std::memory_order_relaxed);
  if (call.next == nullptr) [[unlikely]] {
    const int saved_errno = errno;
    AttachToShmem();
    call.next = FindNextFor(next_functions[call.row], kShmemFunctions[call.row],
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

#define TYPED(name, routine, op, form, layout, type, reduction, Result, parameters, arguments) \
  RMACHECK_STAND_IN(Result, name, parameters) {                                                \
    this_thread.stub = k_##name;                                                               \
    return Pass<Result> arguments;                                                             \
  }
#define CALL(...) TYPED(__VA_ARGS__, Word, RMACHECK_SHMEM_PARAMETERS, RMACHECK_SHMEM_ARGUMENTS)
#define QUERY(...)
#include "recorder/shmem_calls.def"

}  // namespace rmacheck::recorder
