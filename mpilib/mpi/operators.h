// Reduction operators.
#pragma once

#include "mpilib/mpi/datatypes.h"

namespace rmacheck::mpilib {

struct Operator {
  using Raw = MPI_Op;
  static constexpr int kError = MPI_ERR_OP;
  static Raw Null() { return MPI_OP_NULL; }

  // Throws unless it works on the buffer's type.
  void RequireFor(const Buffer& buffer) const;
  // `inout` becomes `in` combined with it. Both are packed, and of the type of `shape`.
  void Apply(const Buffer& shape, std::string_view in, Bytes& inout) const;

  Reduction reduction = Reduction::kUser;
  // Its count is an int or an MPI_Count, which start alike on a little-endian machine.
  void (*function)(void*, void*, Count*, MPI_Datatype*) = nullptr;
  bool commutes = true;
};

}  // namespace rmacheck::mpilib
