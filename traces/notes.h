// How rmacheck and the processes under it tell each other things: by variables on the way down, and
// by notes in the trace's folder on the way back. A finished trace has no notes.
#pragma once

#include <cstddef>
#include <string_view>

namespace rmacheck {

// Whether the file is one of the libraries that rmacheck puts into a program's process.
constexpr bool IsOwnModule(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path.starts_with("librmacheck");
}

inline constexpr char kPreloadVariable[] = "LD_PRELOAD";
inline constexpr char kFolderVariable[] = "RMACHECK_TRACE_DIR";
// A stamp that each launcher replaces with its own, so that ranks know which job they are of.
// Without it, the folder is for one job.
inline constexpr char kJobVariable[] = "RMACHECK_JOB";
inline constexpr std::size_t kStampLength = 16;
// The socket of a steered run.
inline constexpr char kSteeringVariable[] = "RMACHECK_STEER";
// Set if calls that may fail are to ask whether they should.
inline constexpr char kFailVariable[] = "RMACHECK_FAIL";
// Changes that the ranks of a steered run make to the program's calls. Each line has "before",
// "after" or "instead", the function that the program calls, the one to call, and the offset and
// module of a frame that its stack must have.
inline constexpr char kRepairVariable[] = "RMACHECK_REPAIR";
// For rmacheck's own MPI library: how many ranks to run, and the seed of its choices. Each rank is
// given its number.
inline constexpr char kRanksVariable[] = "RMACHECK_RANKS";
inline constexpr char kSeedVariable[] = "RMACHECK_SEED";
inline constexpr char kRankVariable[] = "RMACHECK_RANK";
// A folder that is given a copy of each file before MPI-IO first changes it.
inline constexpr char kUndoVariable[] = "RMACHECK_UNDO";
// The descriptor on which a worker of a search takes its orders.
inline constexpr char kWorkerVariable[] = "RMACHECK_WORKER";
// If set, a process prints "ABI\nLIBRARY\nOBSTACLE\n" and exits before its `main`.
inline constexpr char kProbeVariable[] = "RMACHECK_PROBE";

// The variables that name the command with which Open MPI starts its daemons, and their defaults.
inline constexpr const char* kDaemonVariables[][2] = {{"OMPI_MCA_orte_launch_agent", "orted"},
                                                      {"PRTE_MCA_prte_launch_agent", "prted"}};

// A note's name is one of the kinds below, perhaps a subject, and this.
inline constexpr char kNoteSuffix[] = ".rmnote";

inline constexpr char kEndingNote[] = "ending-";          // by rank: how it ended
inline constexpr char kUnrecordedNote[] = "unrecorded-";  // by process: why
inline constexpr char kFinishedNote[] = "finished-";  // by rank: how its own rmacheck saw it end
inline constexpr char kClaimNote[] = "claim";         // the host and process that record here
// By stamp: a launcher's folder and words, each ended by a zero. Its first rank removes it.
inline constexpr char kLaunchNote[] = "launch-";
// A link to the name of the job that records into the folder itself. Others get folders within it.
inline constexpr char kFirstJobNote[] = "first-job";
inline constexpr char kJobFolderPrefix[] = "job-";

}  // namespace rmacheck
