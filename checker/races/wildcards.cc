#include "checker/races/wildcards.h"

#include <algorithm>
#include <limits>
#include <optional>

namespace rmacheck {

std::size_t Wildcards::PositionIn(const Series& series, const sim::CallInstance& place) {
  const auto found = std::ranges::partition_point(
      series.receives, [&](const Seen& seen) { return seen.place.index < place.index; });
  return found - series.receives.begin();
}

sim::Clock Wildcards::JoinSeries(const Key& key, const sim::CallInstance& place,
                                 const sim::Clock& clock) {
  Series& series = series_[key];
  series.receives.push_back({.place = place});
  if (ending_open_.erase(key) == 0) series.first_posted = clock;
  if (known_open_.contains({place.rank, place.index})) ending_open_.insert(key);
  return series.first_posted;
}

sim::Clock Wildcards::Posted(const sim::Receive& receive, const sim::Clock& clock) {
  const sim::CallInstance& place = receive.place;
  const sim::Envelope& pattern = receive.pattern;
  std::optional<Key> own;
  if (receive.ambiguous_payload) own = {pattern, *receive.ambiguous_payload};
  sim::Clock certain = own ? JoinSeries(*own, place, clock) : sim::Clock();
  // The takers of rival messages count as open, so nothing shifts after the last open receive.
  const auto next_open = known_open_.lower_bound({place.rank, place.index});
  if (next_open == known_open_.end() || next_open->first != place.rank) return certain;
  constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();
  for (auto key =
           ending_open_.lower_bound({{pattern.context, pattern.destination, kAny, kLowest}, 0});
       key != ending_open_.end() && key->first.context == pattern.context &&
       key->first.destination == pattern.destination;
       ++key) {
    if (*key == own) continue;
    unsettled_[{place.rank, place.index}].insert(key->second);
    const sim::Clock& first = series_.at(*key).first_posted;
    if (certain.empty() || first.Forced(place.rank) < certain.Forced(place.rank)) certain = first;
  }
  return certain;
}

void Wildcards::AddRival(Series& series, const sim::Send& send, const sim::CallInstance& taker) {
  const sim::Tick known = send.clock.Forced(taker.rank);
  const auto first = std::ranges::partition_point(series.receives, [&](const Seen& seen) {
    return seen.completed != 0 && seen.completed <= known;
  });
  const Rivalry rivalry{static_cast<std::size_t>(first - series.receives.begin()),
                        PositionIn(series, taker), send.envelope.source, taker};
  if (rivalry.begin < rivalry.end) series.rivalries.push_back(rivalry);
}

void Wildcards::Matched(const sim::Send& send, const sim::Receive& receive) {
  if (receive.ambiguous_payload) {
    Series& series = series_.at({receive.pattern, *receive.ambiguous_payload});
    series.receives[PositionIn(series, receive.place)].source = send.envelope.source;
    series.sends.Add(send.clock);
  }
  const auto shifted = unsettled_.find({receive.place.rank, receive.place.index});
  if (shifted != unsettled_.end() && !(send.payload && shifted->second.contains(*send.payload))) {
    unsettled_.erase(shifted);
  }
  if (!send.payload || series_.empty()) return;
  for (const std::int64_t tag : {send.envelope.tag, kAny}) {
    const sim::Envelope pattern{send.envelope.context, send.envelope.destination, kAny, tag};
    const auto series = series_.find({pattern, *send.payload});
    if (series != series_.end()) AddRival(series->second, send, receive.place);
  }
}

sim::Clock Wildcards::Completed(const sim::Receive& receive, sim::Tick when) {
  const bool unsettled = unsettled_.erase({receive.place.rank, receive.place.index}) > 0;
  if (!receive.ambiguous_payload) {
    sim::Clock only_itself(receive.place.rank);
    only_itself.Advance(when);
    return unsettled ? only_itself : sim::Clock();
  }
  Series& series = series_.at({receive.pattern, *receive.ambiguous_payload});
  Seen& seen = series.receives[PositionIn(series, receive.place)];
  seen.completed = when;
  seen.waits = waits_[receive.place.rank];
  if (unsettled || known_open_.contains({receive.place.rank, receive.place.index})) return {};
  return series.sends.clock();
}

void Wildcards::CollectOpen(const Series& series, std::vector<OpenReceive>& open) {
  std::vector<std::tuple<std::size_t, int, sim::Member>> edges;
  for (const Rivalry& rivalry : series.rivalries) {
    edges.emplace_back(rivalry.begin, 1, rivalry.source);
    edges.emplace_back(rivalry.end, -1, rivalry.source);
  }
  std::ranges::sort(edges);
  auto edge = edges.begin();
  std::map<sim::Member, int> rivals;
  bool is_open = false;
  std::vector<bool> opens(series.receives.size());
  for (std::size_t position = 0; position < series.receives.size(); ++position) {
    for (; edge != edges.end() && std::get<0>(*edge) == position; ++edge) {
      const auto [at, change, source] = *edge;
      if ((rivals[source] += change) == 0) rivals.erase(source);
    }
    const Seen& seen = series.receives[position];
    // A sender's messages do not overtake each other, so its next one is a rival only if an
    // earlier receive could have taken this one.
    is_open = rivals.size() > rivals.count(seen.source) || (is_open && !rivals.empty());
    opens[position] = is_open;
    if (!is_open) continue;
    const bool last = position + 1 == series.receives.size();
    open.push_back({seen.place, last || series.receives[position + 1].waits != seen.waits + 1});
  }
  for (const Rivalry& rivalry : series.rivalries) {
    const bool outside = rivalry.end == series.receives.size() ||
                         !series.receives[rivalry.end].place.SameCall(rivalry.taker);
    if (outside && opens[rivalry.end - 1])
      open.push_back({.place = rivalry.taker, .outside = true});
  }
}

std::vector<OpenReceive> Wildcards::Open() const {
  std::vector<OpenReceive> open;
  for (const auto& [key, series] : series_) CollectOpen(series, open);
  return open;
}

}  // namespace rmacheck
