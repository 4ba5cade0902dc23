#pragma once

#include "models/input.h"

namespace rmacheck::model {

// Throws InputError if the trace cannot be followed to its end.
Input ReadInput(const Trace& trace, const std::string& name);

}  // namespace rmacheck::model
