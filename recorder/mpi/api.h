// mpi.h, for a library that does not link to MPI.
#pragma once

#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
// Old programs still call what MPI-3 removed.
#define OMPI_OMIT_MPI1_COMPAT_DECLS 0
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

template <std::size_t kSize>
struct SymbolName {
  constexpr SymbolName(const char (&name)[kSize]) { std::copy_n(name, kSize, text); }
  char text[kSize];
};

// Looked up when this library is loaded, so of no use to other static initialisers.
template <SymbolName kName>
inline void* const kVariable = FindVariable(kName.text);
template <SymbolName kName>
inline void* const kFunction = FindNextFunction(kName.text);

template <typename T>
Word ToWord(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<Word>(value);
  } else {
    return static_cast<Word>(value);
  }
}

template <typename T>
T FromWord(Word word) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(word);
  } else {
    return static_cast<T>(word);
  }
}

}  // namespace rmacheck::recorder

// Open MPI's predefined handles are the addresses of its variables.
#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) \
  static_cast<type>(::rmacheck::recorder::kVariable<#global>)
#endif

// For the recorder's own questions. An error in one would reach the program's error handler, so
// they are asked only about handles that are known to be alive.
#define PMPI(name) \
  reinterpret_cast<decltype(&PMPI_##name)>(::rmacheck::recorder::kFunction<"PMPI_" #name>)
