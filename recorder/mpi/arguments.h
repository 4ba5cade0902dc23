// The arguments that no field of an event carries, by the letters of calls.def.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "recorder/mpi/handles/objects.h"
#include "recorder/mpi/table.h"
#include "recorder/process/recording.h"
#include "recorder/process/start.h"

namespace rmacheck::recorder {

// No system maps memory below this address, so a buffer there comes from a null pointer.
inline constexpr Word kLowestAddress = 0x10000;

// Whether no object of any kind that `null` is the null handle of can have this handle.
template <typename Raw>
bool CannotBeHandle([[maybe_unused]] const KnownBlocks& blocks, Raw raw, Raw null) {
  if (raw == null) return false;
  if constexpr (std::is_integral_v<Raw>) {
    // MPICH keeps the kind of object in these bits, and where it is stored in the two above.
    constexpr std::uint32_t kKind = 0x3c000000, kStorage = 0xc0000000;
    return ((raw ^ null) & kKind) != 0 || (raw & kStorage) == 0;
  } else {
#ifdef OPEN_MPI
    char byte;
    return !blocks.Read(ToWord(raw), &byte, 1);
#else
    return raw == nullptr;
#endif
  }
}

// Writes a `use` event for each freed handle, and a `violation` for each other illegal argument.
// True if it wrote any.
bool CheckArguments(Recording& recording, Objects& objects, const Row& row,
                    const Invocation& invocation);

}  // namespace rmacheck::recorder
