// Defines MPI_x and PMPI_x for the functions of calls.def, without knowing any ABI.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <iterator>

#include "recorder/preload/interface.h"
#include "recorder/preload/loader.h"

// A function with fewer arguments ignores the rest, so one signature forwards them all.
#define PARAMETERS                                                                                \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, \
      Word m
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m

namespace rmacheck::recorder {
namespace {

enum Stub {
#define MODELLED(name, ...) k##name, kP##name,
#define HARMLESS(name, ...) MODELLED(name)
#define UNMODELLED(name) MODELLED(name)
#define UNTOUCHED(name)
#include "recorder/calls.def"
};

// Arrays and not pointers, which every process would have to relocate.
constexpr char kProfilingNames[][40] = {
#define MODELLED(name, ...) "P" #name,
#define HARMLESS(name, ...) MODELLED(name)
#define UNMODELLED(name) MODELLED(name)
#define UNTOUCHED(name)
#include "recorder/calls.def"
};

std::atomic<MpiFunction> next_functions[2 * std::size(kProfilingNames)];

[[gnu::cold]] MpiFunction FindNext(int stub) {
  const int saved_errno = errno;
  AttachToMpi();
  const char* name = kProfilingNames[stub / 2] + (stub % 2 == 0 ? 1 : 0);
  const auto next = reinterpret_cast<MpiFunction>(FindNextFunction(name));
  next_functions[stub].store(next, std::memory_order_release);
  static std::atomic<bool> warned;
  if (next == nullptr && !warned.exchange(true)) {
    dprintf(STDERR_FILENO, "rmacheck: %s was called, but no loaded library defines it\n", name);
  }
  errno = saved_errno;
  return next;
}

[[gnu::noinline]] int Enter(PARAMETERS) {
  const int stub = this_thread.stub;
  Invocation invocation{stub / 2,
                        next_functions[stub].load(std::memory_order_acquire),
                        RMACHECK_ORIGIN(),
                        {ARGUMENTS}};
  if (invocation.next == nullptr) invocation.next = FindNext(stub);
  // The program probed for this function and found only ours. The number is an error in any ABI.
  constexpr int kNoSuchFunction = 16;
  if (invocation.next == nullptr) return kNoSuchFunction;
  const Observer* recorder = observer.load(std::memory_order_acquire);
  return recorder != nullptr ? recorder->call(invocation) : invocation.Forward();
}

}  // namespace

#define STUB(name)                                                 \
  extern "C" [[gnu::visibility("default")]] int name(PARAMETERS) { \
    this_thread.stub = k##name;                                    \
    return Enter(ARGUMENTS);                                       \
  }
#define MODELLED(name, ...) STUB(name) STUB(P##name)
#define HARMLESS(name, ...) MODELLED(name)
#define UNMODELLED(name) MODELLED(name)
#define UNTOUCHED(name)
#include "recorder/calls.def"

}  // namespace rmacheck::recorder
