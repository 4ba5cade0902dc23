// Copies of the files that a run changes, so that the next run can start from the same ones.
#pragma once

#include <filesystem>

namespace rmacheck {

// Keeps the file, or the fact that there is none, unless `folder` has it already. False if it
// cannot.
bool SaveForUndo(const std::filesystem::path& folder, const std::filesystem::path& file);
// Puts back each file that `folder` has, and keeps the copies. Throws InputError, and then the
// folder still has the only sound copy.
void Undo(const std::filesystem::path& folder);

}  // namespace rmacheck
