// What is known of the programs that start MPI jobs. It needs libc alone.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string_view>

#include "traces/notes.h"

namespace rmacheck {

inline constexpr char kOwnLauncher[] = "rmacheck-mpiexec";
// What the library that it starts gives as its version.
inline constexpr char kOwnLibrary[] = "rmacheck's own MPI";

// By its name, with or without a folder and a suffix such as ".hydra".
inline bool IsLauncher(std::string_view path) {
  constexpr std::string_view kNames[] = {
      "mpiexec", "mpirun", "mpirun_rsh", "orterun", "prterun", "srun",     "aprun",     "jsrun",
      "lrun",    "ibrun",  "flux",       "cafrun",  "oshrun",  "shmemrun", kOwnLauncher};
  path.remove_prefix(path.rfind('/') + 1);
  const std::string_view name(path.data(), std::min(path.find('.'), path.size()));
  return std::ranges::find(kNames, name) != std::end(kNames);
}

// The value of a variable in an array such as `environ`, or null.
inline const char* FindSetting(const char* const* environment, std::string_view name) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (std::strncmp(*environment, name.data(), name.size()) == 0 &&
        (*environment)[name.size()] == '=')
      return *environment + name.size() + 1;
  }
  return nullptr;
}

struct LaunchedRank {
  int rank = 0;
  int ranks = 0;
};

// What a launcher has told the process with this environment, if any has.
inline std::optional<LaunchedRank> FindLaunchedRank(const char* const* environment) {
  // A library's launcher may run inside a batch system's, so those come first.
  constexpr const char* kVariables[][2] = {{kRankVariable, kRanksVariable},
                                           {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"PALS_RANKID", "PMI_SIZE"},
                                           {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"},
                                           {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
                                           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
  for (const auto& [rank_variable, size_variable] : kVariables) {
    const char* rank = FindSetting(environment, rank_variable);
    const char* ranks = FindSetting(environment, size_variable);
    if (rank == nullptr || ranks == nullptr) continue;
    // The shell of `srun --pty` is no rank of what is typed into it.
    if (std::string_view(rank_variable).starts_with("SLURM_") &&
        FindSetting(environment, "SLURM_PTY_PORT") != nullptr)
      break;
    return LaunchedRank{std::atoi(rank), std::atoi(ranks)};
  }
  return std::nullopt;
}

}  // namespace rmacheck
