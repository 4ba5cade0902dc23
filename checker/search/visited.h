// The fingerprints of the states seen so far, and which are known to lead to an end. Threads may
// share it.
#pragma once

#include <tbb/spin_mutex.h>

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace rmacheck::search {

class Visited {
 public:
  enum class Seen : std::uint8_t { kNever, kBefore, kAndCanEnd };

  // Returns what was known of it.
  Seen Insert(std::uint64_t fingerprint, bool can_end = false) {
    Shard& shard = shards_[fingerprint >> (64 - kShardBits)];
    const tbb::spin_mutex::scoped_lock lock(shard.mutex);
    if (4 * (shard.count + 1) > 3 * shard.slots.size()) Grow(shard);
    const std::uint64_t key = (fingerprint << kShardBits >> kShardBits) | kTaken;
    std::uint64_t& slot = Find(shard.slots, key);
    const std::uint64_t old = std::exchange(slot, slot | key | (can_end ? kCanEnd : 0));
    shard.count += old == 0 ? 1 : 0;
    return old == 0 ? Seen::kNever : (old & kCanEnd) != 0 ? Seen::kAndCanEnd : Seen::kBefore;
  }

  // Of a state that has been seen.
  bool CanEnd(std::uint64_t fingerprint) { return Insert(fingerprint) == Seen::kAndCanEnd; }

 private:
  // Each grows by itself, so that the table never needs twice its size.
  static constexpr int kShardBits = 8;
  // In the bits that the shard implies.
  static constexpr std::uint64_t kTaken = std::uint64_t{1} << 63;
  static constexpr std::uint64_t kCanEnd = std::uint64_t{1} << 62;

  struct alignas(64) Shard {
    tbb::spin_mutex mutex;
    std::size_t count = 0;
    std::vector<std::uint64_t> slots;  // 0 is empty
  };

  // Where it is, or would go.
  static std::uint64_t& Find(std::vector<std::uint64_t>& slots, std::uint64_t key) {
    const std::size_t mask = slots.size() - 1;
    std::size_t slot = key & mask;
    while (slots[slot] != 0 && (slots[slot] & ~kCanEnd) != key) slot = (slot + 1) & mask;
    return slots[slot];
  }

  static void Grow(Shard& shard) {
    std::vector<std::uint64_t> larger(shard.slots.empty() ? 8 : 2 * shard.slots.size());
    for (const std::uint64_t slot : shard.slots) {
      if (slot != 0) Find(larger, slot & ~kCanEnd) = slot;
    }
    shard.slots = std::move(larger);
  }

  std::array<Shard, 1 << kShardBits> shards_;
};

}  // namespace rmacheck::search
