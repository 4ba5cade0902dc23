// Runs a command under the recorder, and completes its traces.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "cli/options.h"
#include "launch/preload.h"
#include "traces/launchers.h"

namespace rmacheck {

struct Recording {
  Outcome outcome;
  std::string failure;   // as in TraceInfo
  std::string absence;   // why no rank has left a trace; empty if one has
  bool complete = true;  // no MPI process went unrecorded, and the manifest is written
};

// What steers a job while it runs.
struct SteeringHook {
  std::string channel;
  // Returns why it has stopped the job, if it has.
  std::function<std::string(const RunningJob&)> steer;
};

// Replaces an earlier trace in the folder. Throws InputError for a command that cannot be started
// or a folder that cannot be used.
Recording RecordJob(Job job, const std::filesystem::path& trace_folder, Depth depth,
                    const SteeringHook* hook = nullptr);
// Likewise for the command after "--", which may start any number of jobs.
Recording Record(const LaunchOptions& options, double timeout_seconds,
                 const std::filesystem::path& trace_folder);

// Set if a launcher has started this rmacheck as one of several ranks, to run one of a job's.
std::optional<LaunchedRank> OwnRank(const LaunchOptions& options);

// For Recording::absence. `cause` is empty if none is known.
std::string ExplainAbsence(const std::filesystem::path& folder, const std::string& cause);

// Says on standard error what a SIGKILL can lose in this folder, if anything.
void WarnIfUnmappable(const std::filesystem::path& folder);

Depth DepthOf(const LaunchOptions& options);

std::filesystem::path OwnExecutable();

}  // namespace rmacheck
