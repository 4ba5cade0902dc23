// When one process sees what another has written to a file.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace rmacheck {

enum class FileModel : std::uint8_t {
  kDefault,  // MPI's for MPI-IO, and POSIX's for plain access
  kPosix,
  kCommit,
  kSession,
  kMpi,
};

inline constexpr std::string_view kFileModelNames[] = {"", "posix", "commit", "session", "mpi"};

constexpr std::string_view Name(FileModel model) {
  return kFileModelNames[static_cast<int>(model)];
}

constexpr std::optional<FileModel> FindFileModel(std::string_view name) {
  for (std::size_t model = 0; model < std::size(kFileModelNames); ++model) {
    if (kFileModelNames[model] == name) return static_cast<FileModel>(model);
  }
  return std::nullopt;
}

}  // namespace rmacheck
