// Tells which binary interface a loaded MPI library has, whatever its file is called.
#pragma once

#include <dlfcn.h>

#include <initializer_list>

namespace rmacheck {

struct MpiAbi {
  const char* name;  // as in the names of the recorder's and the player's libraries
  const char* title;
  const char* symbol;
};

// MPICH 5 has the standard ABI's symbol under its own ABI too, so the order matters.
inline constexpr MpiAbi kMpiAbis[] = {
    {"openmpi", "Open MPI's ABI", "ompi_mpi_comm_world"},
    {"mpich", "MPICH's ABI", "MPIR_Dup_fn"},
    {"standard", "the MPI-5 standard ABI", "MPI_Abi_get_version"}};

// Stands in for the ABI of a program that has an OpenSHMEM library, and no MPI.
inline constexpr MpiAbi kOnlyShmem = {"shmem", "Sandia OpenSHMEM's ABI", ""};

// The file of the loaded module that holds `address`, or null.
inline const char* FileOfModule(const void* address) {
  Dl_info module{};
  return dladdr(address, &module) != 0 ? module.dli_fname : nullptr;
}

// `find` gives the address of a symbol in the libraries, or null. Null if the ABI is unknown.
template <typename Find>
const MpiAbi* IdentifyAbi(Find find) {
  // A library for one ABI may be a layer over a library for another. No tool defines this name.
  const char* const file = FileOfModule(find("PMPI_Wtime"));
  for (const bool in_any_file : {false, true}) {
    for (const MpiAbi& abi : kMpiAbis) {
      const void* address = find(abi.symbol);
      if (address != nullptr && (in_any_file || FileOfModule(address) == file)) return &abi;
    }
  }
  return nullptr;
}

}  // namespace rmacheck
