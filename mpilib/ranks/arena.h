// A heap in one range of addresses, so that processes can share it and a search can roll it back.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "mpilib/preload/interface.h"

namespace rmacheck::mpilib {

// Not thread-safe.
class Arena final : public Heap {
 public:
  explicit constexpr Arena(bool shared) : shared_(shared) {}

  void* Allocate(std::size_t size, std::size_t alignment, bool zeroed) override;
  // Aborts, as libc does, unless it is a live block.
  void Free(void* block) override;
  [[nodiscard]] std::size_t SizeOf(const void* block) const override;
  [[nodiscard]] bool Holds(const void* address) const override {
    return reinterpret_cast<Word>(address) - reinterpret_cast<Word>(begin_) < size_;
  }
  [[nodiscard]] bool IsLive(const void* block) const;

  // Takes its range of addresses now, and not at the first allocation.
  void Reserve();
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<char> used() const { return {begin_, used_}; }
  // Zeroes what lies beyond the first `kept` bytes. The caller restores those, and this object.
  void Wipe(std::size_t kept) const { Zero(used().subspan(kept)); }

 private:
  struct Header;
  static constexpr int kClasses = 4 * 48;

  void Zero(std::span<char> bytes) const;

  bool shared_;
  char* begin_ = nullptr;
  std::size_t size_ = 0;
  std::size_t used_ = 0;  // all beyond is zero
  std::array<Header*, kClasses> free_{};
};

// The library's own objects, the memory that it gives to the program, and what coroutines malloc.
extern Arena library_arena;
extern Arena exposed_arena;
extern Arena program_arena;

// Set while an arena or the library is at work, where a rank must not be interrupted.
extern volatile bool is_busy;

}  // namespace rmacheck::mpilib
