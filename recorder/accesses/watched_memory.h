// The memory whose loads and stores are recorded: windows, and the buffers of pending operations.
#pragma once

#include <atomic>
#include <cstdint>

#include "recorder/process/modules.h"

namespace rmacheck::recorder {

// Thread-safe. A range may be added many times, and counts until it has been removed as often.
class WatchedMemory {
 public:
  // Where several apply, the first counts.
  enum class Kind : std::uint8_t {
    kWindow,
    kBuffer,
    kOutside,  // beside a window's memory, or that of a freed one
    kBlank,    // it may not have been written; only loads matter
    kUnwatched,
  };
  struct Stretch {
    Range range;
    Kind kind = Kind::kUnwatched;
  };

  // False for most other memory, at the cost of one load. It holds for accesses of up to 16 bytes.
  static bool MayHold(Word address) {
    return pages_[address / kPageBytes % kPages].load(std::memory_order_relaxed) != 0;
  }
  static bool MayHold(Range range) {
    return range.size() > kPageBytes || MayHold(range.begin) || MayHold(range.end - 1);
  }
  // Changes MayHold alone.
  static void Mark(Range range, int change);

  static void Add(Range range, Kind kind) { Change(range, kind, 1); }
  static void Remove(Range range, Kind kind) { Change(range, kind, -1); }

  // A stretch of one kind around the address.
  static Stretch Find(Word address);
  static bool HasBufferIn(Range range) { return HasAnyIn(range, Kind::kBuffer); }
  static bool HasWindowIn(Range range) { return HasAnyIn(range, Kind::kWindow); }
  // It grows whenever memory is added.
  static std::uint32_t generation() { return generation_.load(std::memory_order_relaxed); }

 private:
  static constexpr Word kPageBytes = 4096;
  static constexpr Word kPages = 1 << 18;

  static void Change(Range range, Kind kind, int change);
  static bool HasAnyIn(Range range, Kind kind);

  // Ranks that share a process share it too, which only makes MayHold true more often.
  static std::atomic<std::uint32_t>* const pages_;
  static constinit inline std::atomic<std::uint32_t> generation_ = 1;
};

}  // namespace rmacheck::recorder
