#include "recorder/accesses/window_guards.h"

#include <algorithm>

#include "recorder/accesses/watched_memory.h"

namespace rmacheck::recorder {
namespace {

constexpr auto kOutside = WatchedMemory::Kind::kOutside;
constexpr std::size_t kMostFreed = 64;
constexpr Word kSmallestPage = 4096;
// A library may take a window's memory from malloc, whose next block begins this much later.
constexpr Word kAllocatorHeader = 8;

template <typename Ranges>
bool Take(Ranges& ranges, Word address) {
  return std::erase_if(ranges, [&](Range range) {
           if (range.Contains(address)) WatchedMemory::Remove(range, kOutside);
           return range.Contains(address);
         }) > 0;
}

}  // namespace

Range SegmentOf(const Event& allocation, std::size_t member) {
  const std::int64_t begin = allocation.more().displacements[member];
  const std::int64_t size =
      begin == allocation.address ? allocation.size : allocation.more().sizes[member];
  return {static_cast<Word>(begin), static_cast<Word>(begin + size)};
}

void WindowGuards::Follow(const Event& call) {
  if (AllocatesWindow(call.op)) {
    Window& window = windows_[call.created];
    const Details& all = call.more();
    const auto add = [&](Word begin, Word size) {
      if (size == 0) return;
      const Word end = begin + size;
      window.segments.push_back({begin, end});
      // What several ranks share is mapped, in whole pages.
      window.guards.push_back({end, all.sizes.size() > 1
                                        ? (end + kSmallestPage - 1) / kSmallestPage * kSmallestPage
                                        : end + kAllocatorHeader});
      WatchedMemory::Add(window.guards.back(), kOutside);
    };
    if (all.sizes.empty()) add(call.address, call.size);
    for (std::size_t member = 0; member < all.sizes.size(); ++member)
      add(SegmentOf(call, member).begin, SegmentOf(call, member).size());
  } else if (auto entry = windows_.extract(call.op == Op::kWinFree ? call.object : kNullHandle)) {
    for (const Range guard : entry.mapped().guards) WatchedMemory::Remove(guard, kOutside);
    for (const Range segment : entry.mapped().segments) {
      WatchedMemory::Add(freed_.emplace_back(segment), kOutside);
      if (freed_.size() <= kMostFreed) continue;
      WatchedMemory::Remove(freed_.front(), kOutside);
      freed_.pop_front();
    }
  }
}

bool WindowGuards::IsFault(Word address, KnownBlocks& blocks) {
  bool is_beside = false;
  for (auto& [handle, window] : windows_) is_beside |= Take(window.guards, address);
  const bool was_window = Take(freed_, address);
  return (is_beside || was_window) && blocks.IsOutside(address, !is_beside);
}

}  // namespace rmacheck::recorder
