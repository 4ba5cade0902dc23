// A model's text with a repair made in it.
#pragma once

#include <optional>
#include <string>

#include "checker/causes/repair.h"
#include "models/syntax/source.h"

namespace rmacheck::causes {

// Every line keeps its number. Nothing if a line is not written in a way that can be changed. The
// result need not compile.
std::optional<std::string> RepairModel(const model::Source& source, const Repair& repair);

}  // namespace rmacheck::causes
