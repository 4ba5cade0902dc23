// Which rank ended a job, from the word that the recorder leaves in the trace's folder.
#pragma once

#include <filesystem>
#include <optional>

#include "traces/launcher/job.h"
#include "traces/trace.h"

namespace rmacheck {

// Nothing unless the first rank to end was inside an MPI call. Removes the recorder's files.
std::optional<Death> TakeDeath(const std::filesystem::path& folder, const Outcome& outcome);

// Whether any rank has left word there of how it ended.
bool HasEndings(const std::filesystem::path& folder);

}  // namespace rmacheck
