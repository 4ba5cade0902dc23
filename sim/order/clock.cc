#include "sim/order/clock.h"

namespace rmacheck::sim {

bool Clock::Behind(const std::vector<Tick>& frontier) const {
  for (Rank rank = 0; rank < std::ssize(frontier); ++rank) {
    if (Observed(rank) > frontier[rank]) return false;
  }
  return true;
}

bool Clock::Includes(const Clock& other, Rank ranks) const {
  for (Rank rank = 0; rank < ranks; ++rank) {
    if (other.Forced(rank) > Forced(rank)) return false;
  }
  return true;
}

// Only a copy can learn of its owner's future, and from then on it is nobody's clock.
void Clock::Disown() {
  if (own_ != 0) others_.Raise(owner_, {own_, own_});
  owner_ = -1;
  own_ = 0;
}

void Clock::Raise(Rank rank, Ticks ticks, Order order) {
  if (order == Order::kLucky) ticks.forced = 0;
  const Ticks known = rank == owner_ ? Ticks{own_, own_} : others_.At(rank);
  if (ticks.forced <= known.forced && ticks.observed <= known.observed) return;
  if (rank == owner_) Disown();
  others_.Raise(rank, ticks);
}

void Clock::JoinOthers(const Clock& other, Order order) {
  if (other.others_.empty() || other.others_.Shares(others_)) return;
  if (owner_ >= 0 && other.others_.At(owner_).observed > own_) Disown();
  others_.Join(other.others_, order);
}

void Clock::Join(const Clock& other, Order order) {
  if (owner_ < 0 && others_.empty() && order == Order::kForced) {
    *this = other;
    return;
  }
  JoinOthers(other, order);
  if (other.owner_ >= 0) Raise(other.owner_, {other.own_, other.own_}, order);
}

void Clock::Adopt(const Clock& later) {
  others_ = later.others_;
  if (later.owner_ >= 0) Raise(later.owner_, {later.own_, later.own_}, Order::kForced);
}

std::vector<Tick> Clock::ForcedByAll(const std::vector<const Clock*>& clocks, Rank ranks) {
  std::vector<TickTree> trees;
  trees.reserve(clocks.size());
  for (const Clock* clock : clocks) {
    Clock whole = *clock;
    whole.Disown();
    trees.push_back(std::move(whole.others_));
  }
  return TickTree::LeastForced(trees, ranks);
}

void ClockUnion::Add(const Clock& clock) {
  if (!clock.others_.Shares(last_added_)) {
    total_.others_.JoinBeyond(clock.others_, last_added_);
    // Sharing a leaf costs its owner a copy, which is more than joining it again would.
    if (!clock.others_.is_leaf()) last_added_ = clock.others_;
  }
  if (clock.owner_ >= 0) total_.Raise(clock.owner_, {clock.own_, clock.own_}, Order::kForced);
}

}  // namespace rmacheck::sim
