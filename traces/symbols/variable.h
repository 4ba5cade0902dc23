// The stack or static variable at an address of a running program.
#pragma once

#include <cstdint>
#include <span>

#include "traces/event.h"

namespace rmacheck {

struct VariableQuery {
  const char* module = nullptr;
  std::uint64_t load_bias = 0;
  std::uint64_t address = 0;
  // The frame whose variables are searched first, if it is in that module.
  std::uint64_t return_address = 0;
  std::uint64_t frame_address = 0;  // the canonical one
  std::uint64_t stack_pointer = 0;
  std::uint64_t frame_pointer = 0;
  bool is_on_stack = false;
  bool is_of_caller = false;  // that frame is the one that calls MPI
  bool asks_for_casts = false;
};

// DWARF's numbers of the two registers. Elsewhere only the frame's address is used.
#if defined(__x86_64__)
inline constexpr int kFramePointer = 6, kStackPointer = 7;
#elif defined(__aarch64__)
inline constexpr int kFramePointer = 29, kStackPointer = 31;
#else
inline constexpr int kFramePointer = -1, kStackPointer = -1;
#endif

// Its pointers stay valid.
struct FoundVariable {
  // Numbers of one type, side by side.
  struct Member {
    std::int64_t offset = 0;
    std::int64_t size = 0;
    Handle type = kNullHandle;
  };

  // Without a name, these bytes around the address belong to no variable that is known.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  const char* name = nullptr;
  // Of one element, in order. Characters, unions and bit fields are left out: they may hold
  // anything.
  std::span<const Member> members;
  std::int64_t element_size = 0;
  bool is_cast = false;  // its source file casts its address to another type
};

using FindVariableFunction = void (*)(const VariableQuery& query, FoundVariable& found);

}  // namespace rmacheck
