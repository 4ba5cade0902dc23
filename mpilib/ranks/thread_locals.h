// A module that was opened late gets its thread-local variables from malloc, when it first uses
// them.
#pragma once

#include <link.h>
#include <cstddef>

namespace rmacheck::mpilib {

extern "C" void* __tls_get_addr(std::size_t* module_and_offset);

// Null if it has none. Afterwards the module allocates no more for this thread.
inline char* ThreadLocalsOf(const dl_phdr_info& module) {
  std::size_t index[] = {module.dlpi_tls_modid, 0};
  return index[0] != 0 ? static_cast<char*>(__tls_get_addr(index)) : nullptr;
}

}  // namespace rmacheck::mpilib
