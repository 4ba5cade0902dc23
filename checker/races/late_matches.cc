#include "checker/races/late_matches.h"

#include <utility>

#include "sim/core/hash.h"

namespace rmacheck {
namespace {

sim::SyncPoint ReleaseOf(sim::SyncPoint message) { return {sim::Hash('r', message.id), 2}; }

}  // namespace

void LateMatches::Arrived(const sim::CallInstance& place, sim::SyncPoint meeting) {
  rendezvous_.Arrived(place, meeting);
  const std::optional<sim::CallInstance> send = std::exchange(send_, std::nullopt);
  const std::optional<sim::Receive> receive = std::exchange(receive_, std::nullopt);
  if (send && send->SameCall(place)) {
    senders_[meeting.id] = place.process;
    return rendezvous_.Arrived(place, ReleaseOf(meeting));
  }
  if (!receive || !receive->place.SameCall(place)) return;
  if (!receive->ambiguous_payload) return rendezvous_.Arrived(place, ReleaseOf(meeting));
  const auto series = held_.try_emplace({receive->pattern, *receive->ambiguous_payload}).first;
  series->second.push_back(ReleaseOf(meeting));
  if (open_.contains({place.rank, place.index})) return;
  for (const sim::SyncPoint release : series->second) rendezvous_.Arrived(place, release);
  held_.erase(series);
}

void LateMatches::Awaited(const sim::CallInstance& place, sim::SyncPoint meeting) {
  rendezvous_.Awaited(place, meeting);
  const auto sender = senders_.find(meeting.id);
  if (sender == senders_.end() || sender->second != place.process) return;
  rendezvous_.Awaited(place, ReleaseOf(meeting));
  senders_.erase(sender);
}

}  // namespace rmacheck
