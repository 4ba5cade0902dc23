// The witnesses in an output folder: 1.rmt, 2.rmt and so on.
#pragma once

#include <filesystem>
#include <vector>

#include "cli/files/inputs.h"

namespace rmacheck {

// Removes the earlier witnesses, and returns paths for `count` new ones. It skips the names of all
// other files, and of the `inputs`. Throws InputError.
std::vector<std::filesystem::path> NameWitnesses(const std::filesystem::path& folder,
                                                 const Inputs& inputs, std::size_t count);

// The C program that goes with a witness.
std::filesystem::path ReproducerOf(std::filesystem::path witness);

// Or as its reproducer.
bool IsNamedAsWitness(const std::filesystem::path& file);

}  // namespace rmacheck
