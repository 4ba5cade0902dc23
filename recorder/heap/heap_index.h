// Every heap block of the program, to be found by any address inside it.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "recorder/process/modules.h"
#include "recorder/process/spin_lock.h"
#include "recorder/process/stack_cache.h"

namespace rmacheck::recorder {

struct HeapBlock {
  Word start = 0;
  Word size = 0;
  Stack* stack = nullptr;
  Allocator allocator = Allocator::kMalloc;
  bool known = false;  // to the trace
  bool of_library = false;
  // Of a retired block: one that was freed before the trace knew it, and is held back.
  Allocator freed_by = Allocator::kMalloc;
  Stack* freed = nullptr;

  [[nodiscard]] Range range() const { return {start, start + size}; }
};

// Thread-safe. Blocks are filed under the page where they start, so that malloc and free touch one
// short list.
class HeapIndex {
 public:
  // Replaces the blocks that start inside the new one on its first page, whose free went unseen.
  // Returns the start of one that the trace knew, or zero.
  Word Add(const HeapBlock& block);
  void Remove(Word start);
  // For a free. False, and the block stays, if the trace knows it or it is retired.
  bool RemoveUnlessKnown(Word start);
  // Zero unless it is a live block of the program that the trace does not know.
  Word RetirableSize(Word start);
  void Retire(Word start, Stack* freed, Allocator freed_by);
  // Unless the trace has come to know it.
  bool RemoveIfRetired(Word start);
  // Nothing unless the trace knows the block or it is retired.
  std::optional<HeapBlock> FindKnown(Word start);
  // Marks the block that holds `address` as known, and returns it as it was.
  std::optional<HeapBlock> MakeKnown(Word address);

 private:
  static constexpr Word kPageBytes = 4096;
  using Page = std::vector<HeapBlock>;

  struct Shard {
    SpinLock lock;
    std::unordered_map<Word, Page> pages;
    // Allocators stay on one page for a while.
    Word recent_number = 0;
    Page* recent = nullptr;

    Page* Find(Word address);
  };

  Shard& ShardOf(Word address) { return shards_[address / kPageBytes % shards_.size()]; }
  bool Remove(Word start, bool even_if_known);
  void Erase(Page& page, HeapBlock& block);
  std::optional<HeapBlock> MakeKnownOnPage(Word page_address, Word address);

  std::array<Shard, 251> shards_;
  // The ends of the blocks longer than a page, by their starts. Locked after a shard.
  SpinLock large_lock_;
  std::map<Word, Word> large_;
};

}  // namespace rmacheck::recorder
