// Which rank ended a job, from the word that the recorder leaves in the trace's folder.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "traces/trace.h"

namespace rmacheck {

// Nothing unless the first rank to end was inside an MPI call. `notes` are the ending notes of a
// job of `ranks`, which a timeout or an interrupt may have `ended_from_outside`.
std::optional<Death> FindDeath(const std::map<std::string, std::string>& notes, Rank ranks,
                               bool ended_from_outside);

}  // namespace rmacheck
