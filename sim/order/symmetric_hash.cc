#include "sim/order/symmetric_hash.h"

#include <algorithm>

namespace rmacheck::sim {
namespace {

bool Before(Stamp a, Stamp b) { return a.rank != b.rank ? a.rank < b.rank : a.tick < b.tick; }

}  // namespace

void SymmetricHash::Reset(std::span<const std::uint64_t> colours) {
  classes_ = colours;
  colours_.assign(colours.begin(), colours.end());
  is_linked_.assign(colours.size(), 0);
  linked_.clear();
  edges_.clear();
  marks_.clear();
  total_ = 0;
}

void SymmetricHash::Add(std::uint64_t what, Rank first, Rank second, Rank third) {
  Edge edge;
  int count = 0;
  for (const Rank actor : {first, second, third}) {
    if (IsFixed(actor)) {
      what = Mix(what, actor);
      continue;
    }
    const auto position = std::find(edge.ends, edge.ends + count, actor) - edge.ends;
    if (position == count) edge.ends[count++] = actor;
    what = Mix(what, kNobody - 1 - position);
  }
  if (count < 2) return Add(what, edge.ends[0]);
  edge.what = what;
  edges_.push_back(edge);
  for (const Rank actor : std::span(edge.ends, count)) {
    if (std::exchange(is_linked_[actor], 1) == 0) linked_.push_back(actor);
  }
}

void SymmetricHash::Mark(Stamp moment) {
  if (!moment) return;
  const auto place = std::ranges::lower_bound(marks_, moment, Before);
  if (place == marks_.end() || Before(moment, *place)) marks_.insert(place, moment);
}

std::int64_t SymmetricHash::OrdinalOf(Stamp moment) const {
  return std::ranges::upper_bound(marks_, moment, Before) -
         std::ranges::lower_bound(marks_, Stamp{moment.rank, 0}, Before);
}

void SymmetricHash::AddMarksObserved(std::uint64_t what, const Clock& clock, Rank first,
                                     Rank second) {
  for (auto mark = marks_.begin(); mark != marks_.end();) {
    const Rank actor = mark->rank;
    const Tick observed = clock.Observed(actor);
    int count = 0;
    for (; mark != marks_.end() && mark->rank == actor; ++mark) count += mark->tick <= observed;
    if (count > 0) Add(Mix(what, count), first, second, actor);
  }
}

// One round of colour refinement. Returns a hash of the edges under the colours before it.
std::uint64_t SymmetricHash::Refine() {
  scratch_.assign(colours_.size(), 0);
  std::uint64_t all = 0;
  for (const Edge& edge : edges_) {
    const auto [a, b, c] = edge.ends;
    const std::uint64_t hash =
        Mix(edge.what, colours_[a], colours_[b], c == kNobody ? 0 : colours_[c]);
    all += hash;
    scratch_[a] += hash;
    scratch_[b] += Mix(hash, 1);
    if (c != kNobody) scratch_[c] += Mix(hash, 2);
  }
  for (const Rank actor : linked_) colours_[actor] = Mix(colours_[actor], scratch_[actor]);
  return all;
}

std::size_t SymmetricHash::CountColours() {
  std::ranges::sort(linked_, {}, [&](Rank actor) { return colours_[actor]; });
  std::size_t count = linked_.empty() ? 0 : 1;
  for (std::size_t next = 1; next < linked_.size(); ++next) {
    count += colours_[linked_[next - 1]] != colours_[linked_[next]] ? 1 : 0;
  }
  return count;
}

std::uint64_t SymmetricHash::Digest() {
  // Once every linked actor has a colour of its own, the colours serve as canonical names.
  for (std::size_t count = CountColours(); count < linked_.size();) {
    Refine();
    if (const std::size_t before = std::exchange(count, CountColours()); count > before) continue;
    const Rank tied =
        *std::ranges::adjacent_find(linked_, {}, [&](Rank actor) { return colours_[actor]; });
    colours_[tied] = Mix(colours_[tied], 3);
    count = CountColours();
  }
  std::uint64_t digest = total_ + Refine();
  for (const std::uint64_t colour : colours_) digest += Mix(colour, 4, 4);
  return Mix(digest, 5);
}

}  // namespace rmacheck::sim
