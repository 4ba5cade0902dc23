#include "recorder/accesses/watched_memory.h"

#include <sys/mman.h>

#include <algorithm>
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
Coverage& windows = *new Coverage;
Coverage& buffers = *new Coverage;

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
    (kind == Kind::kWindow ? windows : buffers).Change(range, change);
    if (change > 0) generation_.store(generation() + 1, std::memory_order_relaxed);
  }
  Mark(range, change);
}

bool WatchedMemory::HasAnyIn(Range range, Kind kind) {
  const std::lock_guard guard(lock);
  const auto [stretch, covered] = (kind == Kind::kWindow ? windows : buffers).Find(range.begin);
  return covered || stretch.end < range.end;
}

WatchedMemory::Stretch WatchedMemory::Find(Word address) {
  const std::lock_guard guard(lock);
  const auto [window, in_window] = windows.Find(address);
  if (in_window) return {window, Kind::kWindow};
  const auto [buffer, in_buffer] = buffers.Find(address);
  return {{std::max(window.begin, buffer.begin), std::min(window.end, buffer.end)},
          in_buffer ? Kind::kBuffer : Kind::kUnwatched};
}

}  // namespace rmacheck::recorder
