// The hints of a window or a file.
#pragma once

#include "recorder/mpi/handles/objects.h"

namespace rmacheck::recorder {

using Hints = decltype(Details::hints);

// Empty unless `info` is known to be alive.
Hints GivenHints(Objects& objects, MPI_Info info);

// Adds the pairs of a live info, over those with the same keys.
void AddHints(MPI_Info info, Hints& hints);

// Adds those that the library says are in effect for a live window or file.
template <typename Raw>
void AddHintsInEffect(int (*get_info)(Raw, MPI_Info*), Raw object, Hints& hints) {
  MPI_Info info = MPI_INFO_NULL;
  if (get_info(object, &info) != MPI_SUCCESS || info == MPI_INFO_NULL) return;
  AddHints(info, hints);
  PMPI(Info_free)(&info);
}

}  // namespace rmacheck::recorder
