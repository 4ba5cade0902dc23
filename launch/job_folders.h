// Sorts out the jobs that one command has started.
#pragma once

#include <filesystem>
#include <vector>

namespace rmacheck {

// Leaves one job in the folder itself, or several in job-1, job-2 and so on, in the order of their
// starts. Returns the folder of each. Throws InputError.
std::vector<std::filesystem::path> ArrangeJobs(const std::filesystem::path& folder);

}  // namespace rmacheck
