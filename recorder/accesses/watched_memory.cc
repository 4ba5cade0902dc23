#include "recorder/accesses/watched_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "recorder/process/spin_lock.h"

namespace rmacheck::recorder {
namespace {

constexpr Word kLargestAccess = 16;

// How often each address is covered, as the addresses at which that changes.
class Coverage {
 public:
  void Change(Range range, int change) {
    const auto last = Split(range.end);
    const auto first = Split(range.begin);
    for (auto step = first; step != last; ++step) step->second += change;
    Mend(last);
    Mend(first);
  }

  // The stretch of one count around the address, and whether that is above zero.
  [[nodiscard]] std::pair<Range, bool> Find(Word address) const {
    const auto next = counts_.upper_bound(address);
    const auto step = std::prev(next);
    return {{step->first, next != counts_.end() ? next->first : ~Word{0}}, step->second > 0};
  }

 private:
  using Counts = std::map<Word, std::int64_t>;

  Counts::iterator Split(Word address) {
    const auto next = counts_.upper_bound(address);
    return counts_.try_emplace(next, address, std::prev(next)->second);
  }

  void Mend(Counts::iterator step) {
    if (step != counts_.begin() && std::prev(step)->second == step->second) counts_.erase(step);
  }

  Counts counts_ = {{0, 0}};
};

constinit SpinLock lock;
auto& by_kind = *new std::array<Coverage, static_cast<int>(WatchedMemory::Kind::kUnwatched)>;

}  // namespace

std::atomic<std::uint32_t>* const WatchedMemory::pages_ = static_cast<std::atomic<std::uint32_t>*>(
    mmap(nullptr, kPages * sizeof(std::uint32_t), PROT_READ | PROT_WRITE,
         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

void WatchedMemory::Mark(Range range, int change) {
  const Word first = (range.begin - std::min(range.begin, kLargestAccess - 1)) / kPageBytes;
  const Word count = std::min((range.end - 1) / kPageBytes - first + 1, kPages);
  for (Word page = first; page < first + count; ++page)
    pages_[page % kPages].fetch_add(change, std::memory_order_relaxed);
}

void WatchedMemory::Change(Range range, Kind kind, int change) {
  if (range.begin >= range.end) return;
  {
    const std::lock_guard guard(lock);
    by_kind[static_cast<int>(kind)].Change(range, change);
    if (change > 0) generation_.store(generation() + 1, std::memory_order_relaxed);
  }
  Mark(range, change);
}

bool WatchedMemory::HasAnyIn(Range range, Kind kind) {
  const std::lock_guard guard(lock);
  const auto [stretch, covered] = by_kind[static_cast<int>(kind)].Find(range.begin);
  return covered || stretch.end < range.end;
}

WatchedMemory::Stretch WatchedMemory::Find(Word address) {
  const std::lock_guard guard(lock);
  Range around{0, ~Word{0}};
  for (std::size_t kind = 0; kind < by_kind.size(); ++kind) {
    const auto [stretch, covered] = by_kind[kind].Find(address);
    around = {std::max(around.begin, stretch.begin), std::min(around.end, stretch.end)};
    if (covered) return {around, static_cast<Kind>(kind)};
  }
  return {around, Kind::kUnwatched};
}

}  // namespace rmacheck::recorder
