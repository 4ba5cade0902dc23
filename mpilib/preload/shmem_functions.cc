// Defines OpenSHMEM's functions, without knowing any ABI.
#include "mpilib/preload/loader.h"
#include "recorder/preload/lookup.h"
#include "recorder/preload/shmem_invocation.h"

namespace rmacheck::mpilib {
namespace {

using recorder::ShmemInvocation;

void Enter(ShmemInvocation& call) {
  if (library == nullptr) StartShmemLate();
  if (library != nullptr && library->shmem_call(call)) return;
  call.next = recorder::Lookup(RTLD_NEXT, recorder::ShmemFunctionName(call.row));
  if (call.next != nullptr) call.Forward();
}

template <typename Result, typename... Arguments>
[[gnu::noinline]] Result Pass(int row, Arguments... arguments) {
  return recorder::Invoke<Result>(Enter, row, {}, arguments...);
}

}  // namespace

#define LIST(...) __VA_ARGS__
#define TYPED(name, routine, op, form, layout, type, reduction, Result, parameters, arguments) \
  extern "C" [[gnu::visibility("default")]] Result name parameters {                           \
    return Pass<Result>(recorder::k_##name, LIST arguments);                                   \
  }                                                                                            \
  extern "C" [[gnu::visibility("default"), gnu::alias(#name)]] Result p##name parameters;
#define CALL(...) TYPED(__VA_ARGS__, Word, RMACHECK_SHMEM_PARAMETERS, RMACHECK_SHMEM_ARGUMENTS)
#define QUERY(...) CALL(__VA_ARGS__)
#include "recorder/shmem_calls.def"

}  // namespace rmacheck::mpilib
