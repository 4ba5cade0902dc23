#include "recorder/heap/library_heap.h"

#include <algorithm>
#include <mutex>
#include <numeric>

namespace rmacheck::recorder {
namespace {

constexpr std::size_t kMostHeldByOneStack = 256;
constexpr Word kMostHeldBytes = 64 << 20;
// The calls from a site are counted in this many equal parts, which shows growth.
constexpr std::int64_t kParts = 8;

}  // namespace

void LibraryHeap::EnterCall(const char* name, SiteId site) {
  const std::lock_guard guard(lock_);
  const auto [position, fresh] = positions_.try_emplace({site, name}, call_sites_.size());
  if (fresh) call_sites_.push_back({name, site});
  latest_site_ = position->second;
  ++call_sites_[latest_site_].calls;
}

void LibraryHeap::Add(Word start, Word size, Stack* stack) {
  const std::lock_guard guard(lock_);
  // What a call without an event allocates, such as an attribute, is the program's to free.
  const std::size_t site = this_thread.call != nullptr || this_thread.of_library ? latest_site_ : 0;
  blocks_[start] = {size, stack, nullptr, site, call_sites_[site].calls - 1};
}

Word LibraryHeap::SizeOf(Word start) {
  const std::lock_guard guard(lock_);
  const auto block = blocks_.find(start);
  return block != blocks_.end() ? block->second.size : 0;
}

std::optional<HeapNotice> LibraryHeap::Free(Word start, Stack* stack) {
  const std::lock_guard guard(lock_);
  const auto found = blocks_.find(start);
  if (found == blocks_.end()) return std::nullopt;
  Block& block = found->second;
  if (block.freed != nullptr) {
    return HeapNotice{.kind = HeapNotice::Kind::kFreedTwice,
                      .start = start,
                      .stack = stack,
                      .size = block.size,
                      .allocated = block.allocated,
                      .first_freed = block.freed};
  }
  block.freed = stack;
  Quarantine& quarantine = quarantines_[stack];
  quarantine.starts.push_back(start);
  quarantine.bytes += block.size;
  held_bytes_ += block.size;
  if (quarantine.starts.size() > kMostHeldByOneStack) ReleaseOldest(quarantine);
  const auto bytes = [](const auto& entry) { return entry.second.bytes; };
  while (held_bytes_ > kMostHeldBytes) {
    ReleaseOldest(std::ranges::max_element(quarantines_, {}, bytes)->second);
  }
  return std::nullopt;
}

void LibraryHeap::ReleaseOldest(Quarantine& quarantine) {
  const Word start = quarantine.starts.front();
  quarantine.starts.pop_front();
  const Word size = blocks_.extract(start).mapped().size;
  quarantine.bytes -= size;
  held_bytes_ -= size;
  NextFree(reinterpret_cast<void*>(start));
}

void LibraryHeap::Forget(Word start) {
  const std::lock_guard guard(lock_);
  const auto block = blocks_.find(start);
  if (block != blocks_.end() && block->second.freed == nullptr) blocks_.erase(block);
}

LibraryHeap::Census LibraryHeap::TakeCensus() {
  const std::lock_guard guard(lock_);
  Census census;
  for (const auto& [start, block] : blocks_) {
    if (block.freed != nullptr || block.call_site == 0) continue;
    Details& parts = census[{block.call_site, block.allocated}];
    parts.lengths.resize(kParts);
    parts.sizes.resize(kParts);
    const std::int64_t part = block.call * kParts / call_sites_[block.call_site].calls;
    ++parts.lengths[part];
    parts.sizes[part] += static_cast<std::int64_t>(block.size);
  }
  std::erase_if(census, [](const auto& entry) {
    return std::reduce(entry.second.lengths.begin(), entry.second.lengths.end()) < kParts;
  });
  return census;
}

void LibraryHeap::DefineSites(EventLog& log) {
  for (const auto& [key, parts] : TakeCensus()) log.SiteOf(key.second);
}

void LibraryHeap::WriteCensus(EventLog& log) {
  for (const auto& [key, parts] : TakeCensus()) {
    const auto [site, stack] = key;
    log.SetProgramCall(call_sites_[site].name, call_sites_[site].site);
    log.EnterLibrary();
    log.Write({.op = Op::kRetains,
               .site = log.SiteOf(stack),
               .calls = call_sites_[site].calls,
               .details = std::make_shared<Details>(parts)});
  }
}

}  // namespace rmacheck::recorder
