// Defines MPI_x and PMPI_x for every function, without knowing any ABI.
#include <atomic>
#include <bit>
#include <string_view>
#include <type_traits>

#include "mpilib/preload/loader.h"

namespace rmacheck::mpilib {

namespace {

[[gnu::noinline]] Word Enter(std::atomic<const Function*>& function, const char* name,
                             const Word* arguments) {
  if (function.load(std::memory_order_acquire) == nullptr) {
    // Open MPI's C++ bindings ask this in their constructors, before the ranks can be made.
    if (library == nullptr &&
        (name == std::string_view("MPI_Initialized") || name == std::string_view("MPI_Finalized")))
      return *reinterpret_cast<int*>(arguments[0]) = 0;
    if (library == nullptr) StartRanksLate();
    function.store(library->find(name), std::memory_order_release);
  }
  return library->call(*function.load(std::memory_order_relaxed), arguments);
}

constexpr bool GivesSeconds(std::string_view name) {
  return name == "MPI_Wtime" || name == "MPI_Wtick";
}

template <bool kSeconds>
using Result = std::conditional_t<kSeconds, double, Word>;

}  // namespace

// A function with fewer arguments ignores the rest, so one signature serves them all.
#define PARAMETERS                                                                                \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, \
      Word m
#define FUNCTION(name)                                                                     \
  extern "C" [[gnu::visibility("default")]] Result<GivesSeconds(#name)> name(PARAMETERS) { \
    static constinit std::atomic<const Function*> function;                                \
    const Word arguments[] = {a, b, c, d, e, f, g, h, i, j, k, l, m};                      \
    return std::bit_cast<Result<GivesSeconds(#name)>>(Enter(function, #name, arguments));  \
  }                                                                                        \
  extern "C" [[gnu::visibility("default"), gnu::alias(#name)]] Result<GivesSeconds(#name)> \
      P##name(PARAMETERS);
#include "mpilib/preload/functions.def"

}  // namespace rmacheck::mpilib
