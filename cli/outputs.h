// Decides, before a command starts its work, whether it may write all that it is going to.
#pragma once

#include <filesystem>
#include <vector>

#include "cli/commands.h"
#include "cli/own_files.h"

namespace rmacheck {

struct Output {
  std::filesystem::path file;
  FileKind kind;
};

// Throws InputError if one of them cannot be written, is an input or a file of the user's, or has
// the same path as another or as a witness.
void RequireSafeOutputs(const Options& options, const std::vector<Output>& outputs);

}  // namespace rmacheck
