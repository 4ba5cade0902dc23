// The fingerprints of the states seen so far. Threads may share it.
#pragma once

#include <tbb/spin_mutex.h>

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace rmacheck::search {

class Visited {
 public:
  // False if it was there already.
  bool Insert(std::uint64_t fingerprint) {
    Shard& shard = shards_[fingerprint >> (64 - kShardBits)];
    const tbb::spin_mutex::scoped_lock lock(shard.mutex);
    if (4 * (shard.count + 1) > 3 * shard.slots.size()) Grow(shard);
    const bool fresh = Place(shard.slots, NonZero(fingerprint));
    shard.count += fresh ? 1 : 0;
    return fresh;
  }

  // Not while another thread inserts.
  [[nodiscard]] bool Contains(std::uint64_t fingerprint) const {
    const std::vector<std::uint64_t>& slots = shards_[fingerprint >> (64 - kShardBits)].slots;
    return !slots.empty() && slots[Find(slots, NonZero(fingerprint))] != 0;
  }

 private:
  // Each grows by itself, so that the table never needs twice its size.
  static constexpr int kShardBits = 8;

  struct alignas(64) Shard {
    tbb::spin_mutex mutex;
    std::size_t count = 0;
    std::vector<std::uint64_t> slots;  // 0 is empty
  };

  static std::uint64_t NonZero(std::uint64_t fingerprint) {
    return fingerprint == 0 ? 1 : fingerprint;
  }

  // Where it is, or would go.
  static std::size_t Find(const std::vector<std::uint64_t>& slots, std::uint64_t fingerprint) {
    const std::size_t mask = slots.size() - 1;
    std::size_t slot = fingerprint & mask;
    while (slots[slot] != 0 && slots[slot] != fingerprint) slot = (slot + 1) & mask;
    return slot;
  }

  static bool Place(std::vector<std::uint64_t>& slots, std::uint64_t fingerprint) {
    return std::exchange(slots[Find(slots, fingerprint)], fingerprint) == 0;
  }

  static void Grow(Shard& shard) {
    std::vector<std::uint64_t> larger(shard.slots.empty() ? 8 : 2 * shard.slots.size());
    for (const std::uint64_t fingerprint : shard.slots) {
      if (fingerprint != 0) Place(larger, fingerprint);
    }
    shard.slots = std::move(larger);
  }

  std::array<Shard, 1 << kShardBits> shards_;
};

}  // namespace rmacheck::search
