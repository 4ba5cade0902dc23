// Checks a model from a test.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "checker/systems/model/check_model.h"

namespace rmacheck::explore {

using Definitions = std::map<std::string, std::int64_t>;

model::Program CompileText(const std::string& text, const Definitions& definitions = {});
model::Program CompileFile(const std::string& path, const Definitions& definitions = {});

// Of a model, which always has it.
ModelCoverage CoverageOf(const Result& result);

// Every combination of partial order, symmetry and caching.
std::vector<Options> AllModes();
// As on the command line.
std::string Name(const Options& options);

// The kinds of its errors, and "bad witness" if one does not show its kind when it is replayed.
std::set<std::string> ErrorKinds(const Result& result);

}  // namespace rmacheck::explore
