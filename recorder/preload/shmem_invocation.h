// One call of an OpenSHMEM function, as a stub takes it and passes it on. It needs libc alone.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

// The rows of shmem_calls.def.
enum ShmemFunction {
#define CALL(name, ...) k_##name,
#define TYPED(name, ...) CALL(name)
#define QUERY(name, ...) CALL(name)
#include "recorder/shmem_calls.def"
};

inline constexpr int kMostShmemArguments = 9;  // shmem_alltoalls64

// A floating value travels as its bits, unless it is a long double.
struct ShmemInvocation {
  int row = 0;
  void* next = nullptr;
  void (*forward)(ShmemInvocation& call) = nullptr;
  Origin origin{};
  Word arguments[kMostShmemArguments + 1] = {};  // the last stays zero
  Word result = 0;
  long double wide = 0;  // the argument or the result

  void Forward() { forward(*this); }

  template <typename T>
  Word Pack(T value) {
    if constexpr (std::is_same_v<T, long double>) {
      wide = value;
      return 0;
    } else if constexpr (std::is_floating_point_v<T>) {
      return std::bit_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, Word>>(value);
    } else if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<Word>(value);
    } else {
      return static_cast<Word>(value);
    }
  }

  template <typename T>
  [[nodiscard]] T Unpack(Word word) const {
    if constexpr (std::is_same_v<T, long double>) {
      return wide;
    } else if constexpr (std::is_floating_point_v<T>) {
      return std::bit_cast<T>(
          static_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, Word>>(word));
    } else if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(word);
    } else {
      return static_cast<T>(word);
    }
  }
};

template <typename Result, typename... Arguments>
void ForwardAs(ShmemInvocation& call) {
  [&]<std::size_t... kEach>(std::index_sequence<kEach...>) {
    const auto next = reinterpret_cast<Result (*)(Arguments...)>(call.next);
    if constexpr (std::is_void_v<Result>) {
      next(call.Unpack<Arguments>(call.arguments[kEach])...);
    } else {
      call.result = call.Pack(next(call.Unpack<Arguments>(call.arguments[kEach])...));
    }
  }
  (std::index_sequence_for<Arguments...>());
}

// Gives the call to enter(ShmemInvocation&), which may forward it.
template <typename Result, typename Enter, typename... Arguments>
Result Invoke(const Enter& enter, int row, Origin origin, Arguments... arguments) {
  ShmemInvocation call{.row = row, .forward = ForwardAs<Result, Arguments...>, .origin = origin};
  Word* slot = call.arguments;
  ((*slot++ = call.Pack(arguments)), ...);
  enter(call);
  return call.Unpack<Result>(call.result);
}

// A function with fewer arguments ignores the rest, so one signature serves all that take words.
#define RMACHECK_SHMEM_PARAMETERS \
  (Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i)
#define RMACHECK_SHMEM_ARGUMENTS (a, b, c, d, e, f, g, h, i)

// The names in the profiling interface. Arrays and not pointers, which every process would have to
// relocate.
inline constexpr char kProfilingNames[][48] = {
#define CALL(name, ...) "p" #name,
#define TYPED(name, ...) CALL(name)
#define QUERY(name, ...) CALL(name)
#include "recorder/shmem_calls.def"
};

inline const char* ShmemFunctionName(int row) { return kProfilingNames[row] + 1; }

}  // namespace rmacheck::recorder
