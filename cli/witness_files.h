// The witnesses in an output folder: 1.rmt, 2.rmt and so on.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "checker/result.h"
#include "cli/commands.h"

namespace rmacheck {

// Replaces the earlier witnesses by those of `result`, and returns their paths. It skips the names
// of all other files, and of the command's inputs. Throws InputError.
std::vector<std::string> SaveWitnesses(const Options& options, const Result& result);

// The same, but it only makes room for them.
std::vector<std::filesystem::path> NameWitnesses(const Options& options, std::size_t count);

// The C program that goes with a witness.
std::filesystem::path ReproducerOf(std::filesystem::path witness);

// Or as its reproducer.
bool IsNamedAsWitness(const std::filesystem::path& file);

}  // namespace rmacheck
