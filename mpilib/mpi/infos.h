// Info objects.
#pragma once

#include "mpilib/mpi/call.h"

namespace rmacheck::mpilib {

struct Info {
  using Raw = MPI_Info;
  static constexpr int kError = MPI_ERR_INFO;
  static Raw Null() { return MPI_INFO_NULL; }

  // Empty for MPI_INFO_NULL.
  static Info Of(Call& call, MPI_Info raw) {
    return raw == Null() ? Info() : *call.Find<Info>(raw);
  }
  [[nodiscard]] const std::string* Find(std::string_view key) const;
  void Set(const std::string& key, const std::string& value);
  void Update(const Info& given) {
    for (const auto& [key, value] : given.pairs) Set(key, value);
  }
  // MPI gives back only the hints that it knows: those that are here, and the standard's.
  void UpdateKnown(const Info& given) {
    for (const auto& [key, value] : given.pairs) {
      if (Find(key) != nullptr || key.starts_with("mpi_")) Set(key, value);
    }
  }

  std::vector<std::pair<std::string, std::string>> pairs;
};

// As much as fits into `room` bytes with its final zero. Returns the length.
int CopyText(std::string_view text, char* out, Count room);

}  // namespace rmacheck::mpilib
