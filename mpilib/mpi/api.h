// mpi.h, for a library that stands in for the one that it belongs to.
#pragma once

#include "mpilib/preload/interface.h"
#include "recorder/mpi/api.h"

// A qualified name finds these only where mpi.h does not declare the function.
namespace undeclared {
#define FUNCTION(name) extern struct Undeclared name;
#include "mpilib/preload/functions.def"
}  // namespace undeclared
using namespace undeclared;  // NOLINT(google-global-names-in-headers): it takes a directive

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace rmacheck::mpilib {

using recorder::FromWord;
using recorder::ToWord;

template <recorder::SymbolName kName>
inline void* const kMpiSymbol = FindMpiSymbol(kName.text);

}  // namespace rmacheck::mpilib

// The real library is loaded, so its predefined handles and constants keep their values.
#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) \
  static_cast<type>(::rmacheck::mpilib::kMpiSymbol<#global>)
#else
#define MPI_UNWEIGHTED (*static_cast<int**>(::rmacheck::mpilib::kMpiSymbol<"MPI_UNWEIGHTED">))
#endif
