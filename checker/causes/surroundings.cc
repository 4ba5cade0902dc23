#include "checker/causes/surroundings.h"

#include <algorithm>
#include <map>

#include "checker/causes/repaired_trace.h"

namespace rmacheck::causes {
namespace {

constexpr std::size_t kMostBefore = 5;
constexpr std::size_t kMostAfter = 8;
constexpr std::int64_t kFarthest = 100'000;  // in calls

auto IsLike(const Event& event) {
  return [&](const Event& other) { return other.site == event.site && other.op == event.op; };
}

// Follows the calls of one rank.
class Walk {
 public:
  explicit Walk(std::multimap<std::int64_t, Surroundings*> wanted) : wanted_(std::move(wanted)) {}

  // False if no later call matters.
  bool Take(const Event& event) {
    std::erase_if(open_, [&](Surroundings* earlier) { return !Follow(*earlier, event); });
    while (!wanted_.empty() && wanted_.begin()->first == index_)
      Open(*wanted_.extract(wanted_.begin()).mapped(), event);
    Remember(event);
    ++index_;
    return !wanted_.empty() || !open_.empty();
  }

 private:
  [[nodiscard]] bool Follow(Surroundings& earlier, const Event& event) const {
    if (IsInPlace(event) && std::ranges::none_of(earlier.after, IsLike(event)))
      earlier.after.push_back(event);
    return earlier.after.size() < kMostAfter && index_ - earlier.index < kFarthest;
  }

  void Open(Surroundings& found, const Event& event) {
    found = {.call = event, .index = index_, .before = recent_};
    const auto own = creations_.find(event.object);
    found.creation = own != creations_.end() ? own->second : latest_window_;
    found.in_shmem = IsShmem(event.form) || (is_pe_ && FamilyOf(event.op) == Family::kMemory);
    if (IsShmem(event.form) && own == creations_.end()) found.creation.reset();
    const Handle window = found.creation ? found.creation->created : kNullHandle;
    for (const Event& lock : locks_) {
      const bool covers =
          !NamesTarget(lock.op) || own == creations_.end() || lock.peer == event.peer;
      if (lock.object == window && covers) found.lock = lock;
    }
    open_.push_back(&found);
  }

  void Remember(const Event& event) {
    if (CreatesWindow(event.op)) latest_window_ = event;
    if (CreatesWindow(event.op) || event.op == Op::kFileOpen || event.op == Op::kContextCreate)
      creations_[event.created] = event;
    is_pe_ |= IsShmem(event.form);
    if (Locks(event.op)) locks_.push_back(event);
    if (Unlocks(event.op)) {
      std::erase_if(locks_, [&](const Event& lock) {
        return lock.object == event.object && lock.peer == event.peer;
      });
    }
    if (wanted_.empty() || wanted_.begin()->first - index_ > kFarthest || !IsInPlace(event)) return;
    std::erase_if(recent_, IsLike(event));
    if (recent_.size() == kMostBefore) recent_.pop_back();
    recent_.insert(recent_.begin(), event);
  }

  std::multimap<std::int64_t, Surroundings*> wanted_;  // by index
  std::vector<Surroundings*> open_;
  std::int64_t index_ = 0;
  std::vector<Event> recent_;
  std::vector<Event> locks_;
  std::map<Handle, Event> creations_;
  std::optional<Event> latest_window_;
  bool is_pe_ = false;
};

}  // namespace

std::vector<Surroundings> FindSurroundings(const Trace& trace,
                                           std::span<const sim::CallInstance> places) {
  std::vector<Surroundings> found(places.size());
  std::map<Rank, std::multimap<std::int64_t, Surroundings*>> by_rank;
  for (std::size_t number = 0; number < places.size(); ++number)
    by_rank[places[number].rank].emplace(places[number].index, &found[number]);
  for (auto& [rank, wanted] : by_rank) {
    Walk walk(std::move(wanted));
    const std::unique_ptr<EventReader> reader = trace.Open(rank);
    for (bool goes_on = true; goes_on;) {
      const std::span<const Event> batch = reader->Read();
      goes_on = !batch.empty() &&
                std::ranges::all_of(batch, [&](const Event& event) { return walk.Take(event); });
    }
  }
  return found;
}

}  // namespace rmacheck::causes
