#include "recorder/heap/heap_index.h"

#include <mutex>

namespace rmacheck::recorder {
namespace {

// The youngest blocks are the likeliest to be freed.
HeapBlock* FindStart(std::vector<HeapBlock>* page, Word start) {
  if (page == nullptr) return nullptr;
  for (auto block = page->rbegin(); block != page->rend(); ++block) {
    if (block->start == start) return &*block;
  }
  return nullptr;
}

}  // namespace

HeapIndex::Page* HeapIndex::Shard::Find(Word address) {
  const Word number = address / kPageBytes;
  if (number == recent_number) return recent;
  const auto page = pages.find(number);
  if (page == pages.end()) return nullptr;
  recent_number = number;
  return recent = &page->second;
}

void HeapIndex::Erase(Page& page, HeapBlock& block) {
  if (block.size > kPageBytes) {
    const std::lock_guard guard(large_lock_);
    large_.erase(block.start);
  }
  block = page.back();
  page.pop_back();
}

Word HeapIndex::Add(const HeapBlock& block) {
  Shard& shard = ShardOf(block.start);
  const std::lock_guard guard(shard.lock);
  Page* page = shard.Find(block.start);
  if (page == nullptr) page = &shard.pages[block.start / kPageBytes];
  const Range range = block.range();
  Word displaced = 0;
  for (std::size_t i = page->size(); i-- > 0;) {
    HeapBlock& old = (*page)[i];
    if (!range.Contains(old.start)) continue;
    if (old.known) displaced = old.start;
    Erase(*page, old);
  }
  page->push_back(block);
  if (block.size > kPageBytes) {
    const std::lock_guard large_guard(large_lock_);
    large_.erase(large_.lower_bound(range.begin), large_.lower_bound(range.end));
    large_.emplace(range.begin, range.end);
  }
  return displaced;
}

bool HeapIndex::Remove(Word start, bool even_if_known) {
  Shard& shard = ShardOf(start);
  const std::lock_guard guard(shard.lock);
  Page* page = shard.Find(start);
  HeapBlock* block = FindStart(page, start);
  if (block == nullptr) return true;
  if ((block->known || block->freed != nullptr) && !even_if_known) return false;
  Erase(*page, *block);
  return true;
}

void HeapIndex::Remove(Word start) { Remove(start, /*even_if_known=*/true); }

bool HeapIndex::RemoveUnlessKnown(Word start) { return Remove(start, /*even_if_known=*/false); }

std::optional<HeapBlock> HeapIndex::FindKnown(Word start) {
  Shard& shard = ShardOf(start);
  const std::lock_guard guard(shard.lock);
  const HeapBlock* block = FindStart(shard.Find(start), start);
  if (block == nullptr || (!block->known && block->freed == nullptr)) return std::nullopt;
  return *block;
}

Word HeapIndex::RetirableSize(Word start) {
  Shard& shard = ShardOf(start);
  const std::lock_guard guard(shard.lock);
  const HeapBlock* block = FindStart(shard.Find(start), start);
  if (block == nullptr || block->known || block->of_library || block->freed != nullptr) return 0;
  return block->size;
}

void HeapIndex::Retire(Word start, Stack* freed, Allocator freed_by) {
  Shard& shard = ShardOf(start);
  const std::lock_guard guard(shard.lock);
  if (HeapBlock* block = FindStart(shard.Find(start), start)) {
    block->freed = freed;
    block->freed_by = freed_by;
  }
}

bool HeapIndex::RemoveIfRetired(Word start) {
  Shard& shard = ShardOf(start);
  const std::lock_guard guard(shard.lock);
  Page* page = shard.Find(start);
  HeapBlock* block = FindStart(page, start);
  if (block == nullptr || block->known || block->freed == nullptr) return false;
  Erase(*page, *block);
  return true;
}

std::optional<HeapBlock> HeapIndex::MakeKnownOnPage(Word page_address, Word address) {
  Shard& shard = ShardOf(page_address);
  const std::lock_guard guard(shard.lock);
  Page* page = shard.Find(page_address);
  if (page == nullptr) return std::nullopt;
  // Should a stale block hold the address too, the one that starts later is the real one.
  HeapBlock* found = nullptr;
  for (HeapBlock& block : *page) {
    if (block.range().Contains(address) && (!found || block.start > found->start)) found = &block;
  }
  if (found == nullptr) return std::nullopt;
  const HeapBlock before = *found;
  found->known = true;
  return before;
}

std::optional<HeapBlock> HeapIndex::MakeKnown(Word address) {
  if (auto block = MakeKnownOnPage(address, address)) return block;
  if (auto block = MakeKnownOnPage(address - kPageBytes, address)) return block;
  std::unique_lock guard(large_lock_);
  auto large = large_.upper_bound(address);
  if (large == large_.begin() || (--large)->second <= address) return std::nullopt;
  const Word start = large->first;
  guard.unlock();
  return MakeKnownOnPage(start, address);
}

}  // namespace rmacheck::recorder
