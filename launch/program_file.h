// What a program's file says about whether the recorder can get into it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace rmacheck {

enum class Linkage : std::uint8_t {
  kNotNative,  // a script, another machine's program, or no program
  kStaticWithoutMpi,
  kStaticMpi,   // MPI is inside the program, whatever else is linked dynamically
  kPrivileged,  // it runs as another user or group, so the loader ignores LD_PRELOAD
  kDynamicMpi,
  kDynamicOther,  // it may yet reach MPI through a library
};

Linkage ExamineProgram(const std::filesystem::path& file);

// The cause and the cure, or an empty string if the linkage is no obstacle.
std::string DescribeObstacle(const std::string& name, Linkage linkage);

// As a shell in `folder` would. Empty if there is none.
std::filesystem::path FindProgram(const std::string& word, const std::filesystem::path& folder);

// Why a command that ran in `folder` never reached the recorder, and the cure. Empty unless one of
// its words is an MPI program.
std::string ExplainMissedLaunch(const std::vector<std::string>& words,
                                const std::filesystem::path& folder);

}  // namespace rmacheck
