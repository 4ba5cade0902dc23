// What mpi.h's predefined datatypes, operators and distributions stand for. It is included after
// mpi.h.
#pragma once

#include <algorithm>
#include <array>

#include "traces/basic_type.h"

// What Open MPI declares depends on its Fortran compiler.
#ifndef MPI_REAL16
#define MPI_REAL16 MPI_DATATYPE_NULL
#endif
#ifndef MPI_COMPLEX32
#define MPI_COMPLEX32 MPI_DATATYPE_NULL
#endif

namespace rmacheck::recorder {

// In the order of basic_type.h. One that the library lacks is null.
inline auto BasicTypeHandles() {
#define RMACHECK_BASIC_TYPE(mpi_name, ...) mpi_name,
  return std::to_array<MPI_Datatype>({RMACHECK_BASIC_TYPES(RMACHECK_BASIC_TYPE)});
#undef RMACHECK_BASIC_TYPE
}

inline auto PredefinedOperators() {
  return std::to_array<std::pair<MPI_Op, Reduction>>({{MPI_OP_NULL, Reduction::kNone},
                                                      {MPI_SUM, Reduction::kSum},
                                                      {MPI_PROD, Reduction::kProd},
                                                      {MPI_MAX, Reduction::kMax},
                                                      {MPI_MIN, Reduction::kMin},
                                                      {MPI_LAND, Reduction::kLand},
                                                      {MPI_LOR, Reduction::kLor},
                                                      {MPI_LXOR, Reduction::kLxor},
                                                      {MPI_BAND, Reduction::kBand},
                                                      {MPI_BOR, Reduction::kBor},
                                                      {MPI_BXOR, Reduction::kBxor},
                                                      {MPI_MAXLOC, Reduction::kMaxloc},
                                                      {MPI_MINLOC, Reduction::kMinloc},
                                                      {MPI_REPLACE, Reduction::kReplace},
                                                      {MPI_NO_OP, Reduction::kNoOp}});
}

// How many indices of one dimension MPI_Type_create_darray deals out at a time.
inline std::int64_t BlockOfDistribution(std::int64_t manner, std::int64_t block, std::int64_t size,
                                        std::int64_t ranks) {
  if (manner == MPI_DISTRIBUTE_NONE) return size;
  if (block != MPI_DISTRIBUTE_DFLT_DARG) return block;
  ranks = std::max<std::int64_t>(ranks, 1);
  return manner == MPI_DISTRIBUTE_CYCLIC ? 1 : (size + ranks - 1) / ranks;
}

}  // namespace rmacheck::recorder
