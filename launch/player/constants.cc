#include "launch/player/constants.h"

#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#include <mpi.h>

#include <type_traits>

#include "traces/basic_type.h"

// What Open MPI declares depends on its Fortran compiler.
#ifndef MPI_REAL16
#define MPI_REAL16 MPI_DATATYPE_NULL
#endif
#ifndef MPI_COMPLEX32
#define MPI_COMPLEX32 MPI_DATATYPE_NULL
#endif

// A library that was built without some type must still load.
#ifdef OPEN_MPI
#include <dlfcn.h>
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) static_cast<type>(dlsym(RTLD_DEFAULT, #global))
#endif

namespace rmacheck::player {
namespace {

template <typename T>
std::intptr_t ToWord(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<std::intptr_t>(value);
  } else {
    return value;
  }
}

}  // namespace

// clang-format off
const Constant* rmacheck_constants() {
#define VALUE(name) {#name, ToWord(name)}
#define SIZE(type) {#type, sizeof(type)}  // NOLINT(bugprone-sizeof-expression)
#define BASIC_TYPE(name, ...) {#name, ToWord(name)},
  static const Constant kConstants[] = {
      RMACHECK_BASIC_TYPES(BASIC_TYPE)
      VALUE(MPI_DATATYPE_NULL), VALUE(MPI_COMM_WORLD), VALUE(MPI_COMM_SELF), VALUE(MPI_INFO_NULL),
      VALUE(MPI_STATUS_IGNORE), VALUE(MPI_ERRORS_RETURN), VALUE(MPI_PROC_NULL),
      VALUE(MPI_THREAD_FUNNELED), VALUE(MPI_IN_PLACE),
      VALUE(MPI_SUM), VALUE(MPI_PROD), VALUE(MPI_MAX), VALUE(MPI_MIN), VALUE(MPI_LAND),
      VALUE(MPI_LOR), VALUE(MPI_LXOR), VALUE(MPI_BAND), VALUE(MPI_BOR), VALUE(MPI_BXOR),
      VALUE(MPI_MAXLOC), VALUE(MPI_MINLOC), VALUE(MPI_REPLACE), VALUE(MPI_NO_OP),
      VALUE(MPI_LOCK_SHARED), VALUE(MPI_LOCK_EXCLUSIVE), VALUE(MPI_MODE_NOCHECK),
      VALUE(MPI_MODE_NOPUT), VALUE(MPI_MODE_NOPRECEDE), VALUE(MPI_MODE_NOSUCCEED),
      VALUE(MPI_MODE_CREATE), VALUE(MPI_MODE_RDWR), VALUE(MPI_MODE_APPEND),
      VALUE(MPI_SEEK_SET), VALUE(MPI_SEEK_CUR), VALUE(MPI_SEEK_END),
      VALUE(MPI_ORDER_C), VALUE(MPI_ORDER_FORTRAN), VALUE(MPI_DISTRIBUTE_CYCLIC),
      SIZE(int), SIZE(char *), SIZE(MPI_Aint), SIZE(MPI_Comm), SIZE(MPI_Datatype), SIZE(MPI_File),
      SIZE(MPI_Group), SIZE(MPI_Info), SIZE(MPI_Request), SIZE(MPI_Win),
      {nullptr, 0}};
  return kConstants;
}
// clang-format on

}  // namespace rmacheck::player
