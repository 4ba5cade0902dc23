#include "checker/races/rendezvous.h"

#include <algorithm>
#include <optional>

namespace rmacheck {
namespace {

// A rank that has been left this far behind counts as stalled, so that memory stays bounded.
constexpr std::size_t kMostQueued = 1 << 20;
constexpr std::size_t kMostQueuedByEach = 1 << 9;  // on average, in a large job
constexpr std::size_t kMostStalls = 8;

}  // namespace

void Rendezvous::Push(const Action& action) {
  if (stalls_.size() == kMostStalls) return;
  std::deque<Action>& queue = queues_[action.place.rank];
  if (!queue.empty() || !Take(action)) {
    queue.push_back(action);
    ++queued_;
  }
  Run();
  if (queued_ > std::max(kMostQueued, kMostQueuedByEach * queues_.size())) BreakStall();
}

bool Rendezvous::Take(const Action& action) {
  const auto& [place, meeting, awaits] = action;
  if (awaits) {
    // The rank itself has arrived, so a sync point that is not listed is complete.
    const auto gathering = incomplete_.find(meeting.id);
    if (gathering == incomplete_.end()) return true;
    gathering->second.waiting.push_back(place.rank);
    return false;
  }
  const auto gathering = incomplete_.try_emplace(meeting.id).first;
  auto& [arrived, waiting] = gathering->second;
  if (++arrived < meeting.parties) return true;
  runnable_.insert(runnable_.end(), waiting.begin(), waiting.end());
  incomplete_.erase(gathering);
  return true;
}

void Rendezvous::Run() {
  while (!runnable_.empty()) {
    const Rank rank = runnable_.back();
    runnable_.pop_back();
    for (std::deque<Action>& queue = queues_[rank]; !queue.empty() && Take(queue.front());
         --queued_)
      queue.pop_front();
  }
}

void Rendezvous::BreakStall() {
  std::optional<Stall> stall;
  for (std::deque<Action>& queue : queues_) {
    if (queue.empty()) continue;
    const sim::CallInstance place = queue.front().place;
    if (!stall) stall = {place, place};
    if (place.serial < stall->first.serial) stall->first = place;
    if (place.serial > stall->last.serial) stall->last = place;
    queue.pop_front();
    --queued_;
    runnable_.push_back(place.rank);
  }
  if (stall) stalls_.push_back(*stall);
  Run();
}

std::vector<Stall> Rendezvous::Finish() {
  while (queued_ > 0 && stalls_.size() < kMostStalls) BreakStall();
  return std::move(stalls_);
}

}  // namespace rmacheck
