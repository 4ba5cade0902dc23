// MPI's predefined operators, on elements that lie one after another.
#pragma once

#include <span>
#include <string_view>

#include "traces/event.h"

namespace rmacheck::mpilib {

// Whether this library computes it: all that the standard defines, and what both real ones do.
bool CanReduce(Reduction reduction, Handle basic_type);
// Each element of `target` becomes that of `operand` combined with it.
void Reduce(Reduction reduction, Handle basic_type, std::string_view operand,
            std::span<char> target);

}  // namespace rmacheck::mpilib
