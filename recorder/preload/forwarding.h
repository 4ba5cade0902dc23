// Stands in front of a function whose arguments and result are words, whatever its prototype.
#pragma once

#include <type_traits>
#include "recorder/preload/interface.h"
#include "recorder/preload/lookup.h"
#include "recorder/preload/next_function.h"

namespace rmacheck::recorder {

// Null unless the process is recorded and the program itself is running.
inline const Observer* ProgramObserver() {
  if (this_thread.depth > 0 || this_thread.busy || this_thread.foreign) return nullptr;
  return observer.load(std::memory_order_acquire);
}

template <typename T>
T As(Word word) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(word);
  } else {
    return static_cast<T>(word);
  }
}

// Set while a Fortran OPEN runs, which tests for its file whatever the program wants.
struct FortranOpen {
  bool has_opened = false;
};
inline __thread FortranOpen* fortran_open __attribute__((tls_model("initial-exec")));

}  // namespace rmacheck::recorder

// Its C++ name is another, so that it does not clash with a header's declaration.
#define RMACHECK_STAND_IN(Result, name, parameters)                               \
  [[gnu::visibility("default")]] Result StandIn_##name parameters __asm__(#name); \
  Result StandIn_##name parameters
// dlsym must not run later: in a signal handler, after vfork, or while dlerror's text is in use.
#define RMACHECK_FIND_EARLY(name)        \
  static std::atomic<void*> next_##name; \
  [[gnu::constructor]] static void Find_##name() { next_##name = Lookup(RTLD_NEXT, #name); }
