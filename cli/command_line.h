// Parses a command line, and runs the command that it names.
#pragma once

#include "cli/command.h"

namespace rmacheck {

inline constexpr const char* kStatuses =
    "Exit status: 0 clean, 1 findings, 2 bad usage or input, 3 inconclusive.";

std::vector<std::string> LongOptionsOf(const Command& command);

// Returns the exit status.
int RunCommandLine(const std::vector<Command>& commands, int argc, char** argv);

// Turns what `run` throws into a message and an exit status.
int ReportingErrors(const std::function<int()>& run);

}  // namespace rmacheck
