// One thread's loads and stores since its latest event, merged by the instruction that made them.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "recorder/accesses/spans.h"
#include "recorder/accesses/watched_memory.h"
#include "recorder/process/stack_cache.h"

namespace rmacheck::recorder {

// Among a group's flags: it copies or compares memory in bulk. No event has it.
inline constexpr std::int64_t kInBulk = flag::kSameData;

// What one instruction did to one stretch of watched memory.
struct AccessGroup {
  Word key = 0;
  WatchedMemory::Stretch stretch;
  Stack* stack = nullptr;
  std::int64_t flags = 0;    // of its events
  std::uint32_t calls = 0;   // how many its thread had made before the first access
  std::uint32_t stores = 0;  // likewise, before the latest access
  std::int64_t time = 0;     // of the first access, if it writes
  Spans spans;

  [[nodiscard]] bool writes() const { return (key & 1) != 0; }
  [[nodiscard]] bool IsOneWord() const {
    const std::vector<Span>& all = spans.all();
    return all.size() == 1 && all[0].repeats == 0 && all[0].size <= kMaxValueBytes;
  }
};

class AccessBuffer {
 public:
  static Word KeyOf(Word place, bool writes) { return place << 1 | (writes ? 1 : 0); }
  static Word PlaceOf(Word key) { return key >> 1; }

  // True if the access goes on where its instruction's last one ended. A loop needs no more.
  [[gnu::always_inline]] bool Extend(Word address, Word size, Word key) {
    Run& run = RunOf(key);
    if (run.key != key || run.end != address || address + size > run.limit) return false;
    run.end = address + size;
    return true;
  }
  // True if the access adds nothing, only extends a run downwards, or can be marked.
  bool Absorb(Range access, Word key);
  // For all others. The thread must be Unobserved.
  void Add(Range access, Word key, std::int64_t flags);
  // Likewise. False, and nothing is added, if it lies in more than one stretch.
  bool Add(const Span& span, Word key);

  // The thread is in an MPI call, which may write no event.
  void NoteCall() {
    ++calls_;
    rereads_ = 0;
  }
  // True once for each run of loads that only read the same words again.
  bool TakeSpin() { return rereads_ >= kRereadsOfSpin && std::exchange(rereads_, 0) > 0; }
  [[nodiscard]] bool empty() const { return groups_.empty(); }
  // Whether even compacting leaves it too large, or it has an access that may kill the process.
  bool IsFull();
  // Whether it holds only a few loads of single words, as a loop that waits for a value makes.
  bool HasOnlyPolled();
  // In the order of their first accesses.
  std::deque<AccessGroup> Take();

 private:
  static constexpr int kRereadsOfSpin = 1024;

  // An instruction's latest run of accesses. Without a group, it remembers unwatched memory.
  struct alignas(64) Run {
    Word key = 0;
    Word end = 0;
    Word limit = 0;
    Word begin = 0;
    Word floor = 0;
    AccessGroup* group = nullptr;
    std::uint32_t generation = 0;
  };
  static constexpr Word kRuns = 1024;

  // Calls lie at least four bytes apart.
  Run& RunOf(Word key) { return runs_[((key >> 2 & ~Word{1}) | (key & 1)) % kRuns]; }
  AccessGroup& GroupOf(Word key, const WatchedMemory::Stretch& stretch, std::int64_t flags);
  void Restart(Run& run, Range access);
  void End(Run& run);
  void EndAll();

  std::array<Run, kRuns> runs_;
  std::vector<Run*> open_;
  std::deque<AccessGroup> groups_;
  std::map<std::pair<Word, Word>, AccessGroup*> by_key_and_stretch_;
  std::size_t spans_ = 0;
  bool is_outside_ = false;
  std::uint32_t calls_ = 0;
  int rereads_ = 0;           // since the latest call or store
  std::uint32_t stores_ = 0;  // without those that only extend a run
};

}  // namespace rmacheck::recorder
