// The linker's wrappers of the OpenMP runtime's functions.
#include "recorder/instrument/runtime.h"

#define PARAMETERS \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k

namespace rmacheck::instrument {

// No runtime has all of the functions, so the references are weak. This one keeps it linked.
extern "C" [[gnu::visibility("default")]] int omp_get_num_threads();
[[gnu::used]] int (*const kRuntimeIsNeeded)() = omp_get_num_threads;

#define WRAP(name, role)                                                                 \
  extern "C" [[gnu::weak, gnu::visibility("default")]] Word __real_##name(PARAMETERS);   \
  extern "C" Word __wrap_##name(PARAMETERS) {                                            \
    OpenMpCall call{__real_##name, {a, b, c, d, e, f, g, h, i, j, k}, OpenMpRole::role}; \
    return hooks.openmp != nullptr ? hooks.openmp(call) : call.Make();                   \
  }
RMACHECK_OPENMP_FUNCTIONS(WRAP)

}  // namespace rmacheck::instrument
