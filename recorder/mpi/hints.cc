#include "recorder/mpi/hints.h"

#include <string_view>

namespace rmacheck::recorder {

Hints GivenHints(Objects& objects, MPI_Info info) {
  Hints hints;
  const Infos::Entry* entry = objects.infos.Find(info);
  if (entry != nullptr && entry->alive) AddHints(info, hints);
  return hints;
}

void AddHints(MPI_Info info, Hints& hints) {
  int keys = 0;
  PMPI(Info_get_nkeys)(info, &keys);
  for (int i = 0; i < keys; ++i) {
    char key[MPI_MAX_INFO_KEY + 1] = "";
    char value[MPI_MAX_INFO_VAL + 1] = "";
    int found = 0;
    PMPI(Info_get_nthkey)(info, i, key);
    // Asking for a key that MPI takes for invalid would be fatal.
    if (key[0] == '\0' || std::string_view(key).size() >= MPI_MAX_INFO_KEY) continue;
    PMPI(Info_get)(info, key, MPI_MAX_INFO_VAL, value, &found);
    if (!found) continue;
    const auto old = std::ranges::find(hints, key, &Hints::value_type::first);
    if (old == hints.end()) {
      hints.emplace_back(key, value);
    } else {
      old->second = value;
    }
  }
}

}  // namespace rmacheck::recorder
