// Runs a program in one random schedule, and writes that run as a text trace.
#pragma once

#include <optional>
#include <string>

#include "tests/checker/dice.h"
#include "tests/checker/program.h"

namespace rmacheck::oracle {

// Nothing if the run hangs.
std::optional<Recording> Record(const Program& program, Dice& dice);

// Call n stands at line n + 1 of the source. With `timed`, calls overlap as in a real recording.
// With `watched`, the trace says that the program made no loads or stores.
std::string ToText(const Program& program, const Recording& recording, bool timed, bool watched);

}  // namespace rmacheck::oracle
