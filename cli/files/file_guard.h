// Puts back the files that runs on rmacheck's own MPI change through MPI-IO.
#pragma once

#include "cli/files/files.h"
#include "launch/undo.h"
#include "traces/trace.h"

namespace rmacheck {

class FileGuard {
 public:
  explicit FileGuard(const std::filesystem::path& output) : copies_(output, "originals-") {}

  [[nodiscard]] const std::filesystem::path& folder() const { return copies_.path(); }
  [[nodiscard]] bool HasFiles() const { return !std::filesystem::is_empty(folder()); }

  // Throws InputError, and then the copies stay.
  void PutBack() {
    try {
      Undo(folder());
    } catch (const InputError& error) {
      copies_.Keep();
      throw InputError(std::string(error.what()) + "; the originals are in " + folder().string());
    }
  }

 private:
  ScratchFolder copies_;
};

}  // namespace rmacheck
