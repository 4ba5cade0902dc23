// Proves that no match of a series of wildcard receives deadlocks, without trying them.
//
// The receives of a series only count its messages, so the match decides nothing but when each
// sender is released. That is at the latest when the next receive is posted that is not open
// (wildcards.h). If the run gets through with every sender held that long, it does with any match.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "checker/races/rendezvous.h"
#include "checker/races/wildcards.h"

namespace rmacheck {

class LateMatches {
 public:
  LateMatches(Rank ranks, const CallSet& open) : open_(open), rendezvous_(ranks) {}

  // These two come just before the call's arrival at its message.
  void Sent(const sim::Send& send) { send_ = send.place; }
  void Posted(const sim::Receive& receive) { receive_ = receive; }
  void Arrived(const sim::CallInstance& place, sim::SyncPoint meeting);
  void Awaited(const sim::CallInstance& place, sim::SyncPoint meeting);

  bool GetsThrough() { return rendezvous_.Finish().empty(); }

 private:
  const CallSet& open_;
  Rendezvous rendezvous_;
  std::optional<sim::CallInstance> send_;
  std::optional<sim::Receive> receive_;
  std::unordered_map<std::uint64_t, Rank> senders_;  // by message
  // By pattern and payload.
  std::map<std::pair<sim::Envelope, std::int64_t>, std::vector<sim::SyncPoint>> held_;
};

}  // namespace rmacheck
