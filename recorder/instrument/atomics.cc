// The functions that -fsanitize=thread puts in the place of C and C++ atomics.
#include <cstdint>

#include "recorder/instrument/runtime.h"

#ifdef __x86_64__
// So that 16 bytes need no libatomic.
#define WIDE_SWAP [[gnu::target("cx16")]]
#else
#define WIDE_SWAP
#endif

namespace rmacheck::instrument {
namespace {

using Atomic8 = std::uint8_t;
using Atomic16 = std::uint16_t;
using Atomic32 = std::uint32_t;
using Atomic64 = std::uint64_t;
using Atomic128 = __uint128_t;

// Every operation is carried out in the strongest order, whichever was asked for.
template <typename T>
WIDE_SWAP T Swap(volatile T* word, T expected, T desired) {
  return __sync_val_compare_and_swap(word, expected, desired);
}

template <typename T>
T Read(const volatile T* word) {
  if constexpr (sizeof(T) > sizeof(Atomic64)) {
    return Swap<T>(const_cast<volatile T*>(word), 0, 0);
  } else {
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
  }
}

template <typename T, typename Change>
T Modify(volatile T* word, Change change) {
  for (T old = Read(word);;) {
    const T found = Swap<T>(word, old, change(old));
    if (found == old) return old;
    old = found;
  }
}

template <typename T>
void Storing(volatile T* word, int order, Word place) {
  if (hooks.before_atomic_store != nullptr)
    hooks.before_atomic_store(ToWord(word), sizeof(T), order, place);
}

template <typename T>
T Loaded(const volatile T* word, int order, T value, Word place) {
  if (hooks.after_atomic_load != nullptr)
    hooks.after_atomic_load(ToWord(word), sizeof(T), order, static_cast<Word>(value), place);
  return value;
}

template <typename T>
T CompareAndSwap(volatile T* word, T expected, T desired, int success, int failure, Word place) {
  Storing(word, success, place);
  const T found = Swap(word, expected, desired);
  return Loaded(word, found == expected ? success : failure, found, place);
}

}  // namespace

#define UPDATE(bits, name, result)                                                             \
  Atomic##bits __tsan_atomic##bits##_##name(volatile Atomic##bits* word, Atomic##bits operand, \
                                            int order) {                                       \
    Storing(word, order, RMACHECK_PLACE());                                                    \
    const auto change = [=]([[maybe_unused]] Atomic##bits old) { return result; };             \
    return Loaded(word, order, Modify(word, change), RMACHECK_PLACE());                        \
  }
#define EXCHANGE(bits, name)                                                            \
  int __tsan_atomic##bits##_##name(volatile Atomic##bits* word, Atomic##bits* expected, \
                                   Atomic##bits desired, int success, int failure) {    \
    const Atomic##bits found =                                                          \
        CompareAndSwap(word, *expected, desired, success, failure, RMACHECK_PLACE());   \
    if (found == *expected) return 1;                                                   \
    *expected = found;                                                                  \
    return 0;                                                                           \
  }
#define ATOMICS(bits)                                                                            \
  Atomic##bits __tsan_atomic##bits##_load(const volatile Atomic##bits* word, int order) {        \
    return Loaded(word, order, Read(word), RMACHECK_PLACE());                                    \
  }                                                                                              \
  void __tsan_atomic##bits##_store(volatile Atomic##bits* word, Atomic##bits value, int order) { \
    Storing(word, order, RMACHECK_PLACE());                                                      \
    Modify(word, [=](Atomic##bits) { return value; });                                           \
  }                                                                                              \
  Atomic##bits __tsan_atomic##bits##_compare_exchange_val(                                       \
      volatile Atomic##bits* word, Atomic##bits expected, Atomic##bits desired, int success,     \
      int failure) {                                                                             \
    return CompareAndSwap(word, expected, desired, success, failure, RMACHECK_PLACE());          \
  }                                                                                              \
  EXCHANGE(bits, compare_exchange_strong)                                                        \
  EXCHANGE(bits, compare_exchange_weak)                                                          \
  UPDATE(bits, exchange, operand)                                                                \
  UPDATE(bits, fetch_add, old + operand)                                                         \
  UPDATE(bits, fetch_sub, old - operand)                                                         \
  UPDATE(bits, fetch_and, (old & operand))                                                       \
  UPDATE(bits, fetch_or, old | operand)                                                          \
  UPDATE(bits, fetch_xor, old ^ operand)                                                         \
  UPDATE(bits, fetch_nand, ~(old & operand))

extern "C" {

ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)
ATOMICS(128)

void __tsan_atomic_thread_fence(int order) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (hooks.fence != nullptr) hooks.fence(order);
}

void __tsan_atomic_signal_fence(int /*order*/) {}

// Libraries that notice the sanitizer call these where it cannot follow them.
void __tsan_release(void* object) {
  Storing(static_cast<Atomic8*>(object), __ATOMIC_RELEASE, RMACHECK_PLACE());
}

void __tsan_acquire(void* object) {
  Loaded(static_cast<Atomic8*>(object), __ATOMIC_ACQUIRE, Atomic8{0}, RMACHECK_PLACE());
}

}  // extern "C"

}  // namespace rmacheck::instrument
