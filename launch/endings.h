// Which rank ended a job, from the word that the recorder leaves in the trace's folder.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "traces/binary/rank_writer.h"
#include "traces/trace.h"

namespace rmacheck {

// Nothing if the first rank to end did so in order, or called MPI_Abort. `notes` are the ending
// notes of a job of `ranks`, which a timeout or an interrupt may have `ended_from_outside`.
std::optional<Death> FindDeath(const std::map<std::string, std::string>& notes, Rank ranks,
                               bool ended_from_outside,
                               std::vector<Frame> (*resolve)(const RawFrame&));

}  // namespace rmacheck
