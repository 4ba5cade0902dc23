// What a search has learned of the program's loops. Runs that go side by side share it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>

namespace rmacheck::steering {

// A loop is known by the site of the call that begins its rounds.
struct Loop {
  std::int64_t free_rounds = 0;  // it has been seen to give up after repeating itself this often
  bool waits = false;            // after more, it goes on until something changes
  std::int64_t revisions = 0;    // how often it gave up although it was thought to wait
};

class Loops {
 public:
  [[nodiscard]] Loop Find(std::uint64_t site) const {
    const std::lock_guard guard(mutex_);
    const auto found = loops_.find(site);
    return found != loops_.end() ? found->second : Loop();
  }
  [[nodiscard]] std::map<std::uint64_t, Loop> all() const {
    const std::lock_guard guard(mutex_);
    return loops_;
  }
  // It grows when earlier runs have relied on something that is not so.
  [[nodiscard]] std::int64_t revisions() const {
    std::int64_t count = 0;
    for (const auto& [site, loop] : all()) count += loop.revisions;
    return count;
  }

  void Learn(std::uint64_t site, const Loop& news) {
    const std::lock_guard guard(mutex_);
    Loop& loop = loops_[site];
    loop = {std::max(loop.free_rounds, news.free_rounds), loop.waits || news.waits,
            std::max(loop.revisions, news.revisions)};
  }
  void NoteWaiting(std::uint64_t site) {
    const std::lock_guard guard(mutex_);
    loops_[site].waits = true;
  }
  void NoteGivingUp(std::uint64_t site, std::int64_t rounds) {
    const std::lock_guard guard(mutex_);
    Loop& loop = loops_[site];
    if (rounds <= loop.free_rounds) return;
    loop.free_rounds = rounds;
    loop.revisions += loop.waits ? 1 : 0;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Loop> loops_;
};

}  // namespace rmacheck::steering
