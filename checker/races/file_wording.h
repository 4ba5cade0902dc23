// The words for races that involve plain file access, or a model of a file system. Each function
// gives nothing for another race.
#pragma once

#include <string>

#include "checker/races/race.h"
#include "sim/core/state.h"

namespace rmacheck {

std::string MessageForPlainFiles(const sim::State& state, const Race& race);
std::string AdviceForFileModel(const sim::State& state, const Race& race);

}  // namespace rmacheck
