// Turns what the ranks have left in a folder into a trace's summary and manifest.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "cli/command.h"
#include "traces/binary/folder.h"
#include "traces/site.h"

namespace rmacheck {

void AddFailure(const std::string& failure, RunSummary& summary);

// These throw InputError.

// The reasons why MPI processes went unrecorded.
std::set<std::string> ReadComplaints(const std::filesystem::path& folder);

// Names the trace's frames, writes its manifest and removes its notes, once no rank is running.
void CompleteTrace(const std::filesystem::path& folder, const std::set<std::string>& complaints,
                   RunSummary& summary);

// For a trace that no rmacheck has completed: `record` ran once for each rank, or was killed.
// `parts` are the folders with the notes.
RunSummary SummariseUncompleted(const std::filesystem::path& folder,
                                const std::vector<std::filesystem::path>& parts);

// Says on standard error what is wrong, and what to do next with `folder`, if there is one.
ExitStatus TellOfRecording(const std::string& failure, const std::string& gap,
                           const std::string& folder);

// Any thread may call it.
std::vector<Frame> ResolveFrame(const RawFrame& frame);

}  // namespace rmacheck
