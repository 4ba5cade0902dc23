// Open files. The bytes go straight to the file system.
#pragma once

#include "mpilib/mpi/communicators.h"
#include "mpilib/mpi/datatypes.h"
#include "traces/layout/file_view.h"

namespace rmacheck::mpilib {

// What the ranks that opened a file together share.
struct SharedFile {
  explicit SharedFile(const Ptr<Group>& group) : context(group, nullptr) {}

  Context context;
  Count pointer = 0;
};

struct File {
  using Raw = MPI_File;
  static constexpr int kError = MPI_ERR_FILE;
  static Raw Null() { return MPI_FILE_NULL; }

  [[nodiscard]] Count Size() const;
  [[nodiscard]] bool is_external() const { return representation == "external32"; }

  Ptr<SharedFile> shared;
  int member = 0;
  MPI_Errhandler handler{};
  int descriptor = -1;
  std::string path;
  int mode = 0;
  Info hints;
  bool atomic = false;
  FileView view;
  Ptr<Type> etype;
  Ptr<Type> filetype;
  std::string representation = "native";
  Count pointer = 0;
  std::optional<Operation> split;  // between its begin and its end
};

// Joins a collective call that needs nothing of the other members, and may wait for them.
Operation Accompany(const File& file, Op op, Form form);

// For the call to libc that has just failed.
Error ErrorOfFileSystem();

}  // namespace rmacheck::mpilib
