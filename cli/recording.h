// Runs a command under the recorder, and completes its trace.
#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "checker/result.h"
#include "cli/commands.h"
#include "traces/binary/folder.h"
#include "traces/launcher/preload.h"
#include "traces/site.h"

namespace rmacheck {

struct Recording {
  bool saw_mpi = false;  // at least one rank left a trace
  Outcome outcome;
  std::string failure;   // as in TraceInfo
  bool complete = true;  // no MPI process went unrecorded
};

inline constexpr const char* kNoMpiSeen =
    "no MPI process was seen: the program must call MPI_Init, and be linked dynamically to MPICH "
    "or Open MPI";

// What steers a job while it runs.
struct Helm {
  std::string channel;
  // Returns why it has stopped the job, if it has.
  std::function<std::string(const RunningJob&)> steer;
};

// Replaces an earlier trace in the folder. Throws InputError for a command that cannot be started
// or a folder that cannot be used.
Recording RecordJob(Job job, const std::filesystem::path& trace_folder, Depth depth,
                    const Helm* helm = nullptr);
// The command after "--".
Recording Record(const Options& options, const std::filesystem::path& trace_folder);

// Names the trace's frames and writes its manifest, once no rank is running.
void CompleteTrace(const std::filesystem::path& folder, const std::set<std::string>& complaints,
                   RunSummary& summary);
// Says on standard error what is wrong, and what to do next with `folder`, if there is one.
ExitStatus TellOfRecording(const std::string& failure, const std::string& gap,
                           const std::string& folder);

// What could not be read, or was never recorded, is a gap.
Account CheckRecording(const Options& options, const Recording& recording,
                       const std::filesystem::path& trace_folder);

Depth DepthOf(const Options& options);

// Any thread may call it.
std::vector<Frame> ResolveFrame(const RawFrame& frame);

std::filesystem::path OwnExecutable();

}  // namespace rmacheck
