// A trace folder, read as a Trace.
#pragma once

#include <filesystem>
#include <memory>

#include "traces/binary/folder.h"
#include "traces/trace.h"

namespace rmacheck {

// Throws InputError. Damage to a rank's files shows only as that rank's cut.
std::unique_ptr<Trace> OpenFolder(const std::filesystem::path& folder);
std::unique_ptr<Trace> OpenFolder(const std::filesystem::path& folder,
                                  const RunSummary& without_manifest);

}  // namespace rmacheck
