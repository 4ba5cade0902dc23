// The race detector's short cut for a series of like calls.
#include <algorithm>

#include "checker/races/race_detector.h"

namespace rmacheck {

using sim::Access;

bool RaceDetector::IsAlone(const Access& access, const sim::StartClocks& past) {
  bool alone = true;
  NoteSearch(access, index_.ForEachNear(access, [&](const PastAccess& earlier) {
    alone &= past.Forces(earlier.end);
  }));
  return alone;
}

std::size_t RaceDetector::BeganWithoutRace(const replay::Series& series) {
  const std::int64_t size = series.origin.bytes.size();
  const auto extent_of = [&](std::span<const std::int64_t> begins) {
    const auto [low, high] = std::ranges::minmax(begins);
    return ByteRange{low, high + size};
  };
  const ByteRange origins = extent_of(series.origins);
  const ByteRange targets = extent_of(series.targets);
  if (series.origin.kind.writes) FileReadsNear(series.origin.space, origins);
  if (series.target.kind.writes) FileReadsNear(series.target.space, targets);
  if (!CanStayUnfiled(series.origin) || index_.MayHaveWrite(series.origin.space, origins))
    return TakeBothEnds(series);
  const std::size_t taken = TakeTargets(series, targets);
  if (taken > 0) {
    Access first = series.origin;
    replay::MoveAlongSeries(first, 1, series.origins.front());
    SetAside(first, std::span(series.origins).subspan(1, taken - 1), origins);
  }
  return taken;
}

std::size_t RaceDetector::TakeBothEnds(const replay::Series& series) {
  const sim::RankState& rank = state_.ranks[series.origin.place.rank];
  const sim::StartClocks at_origin{rank.clock};
  const sim::StartClocks at_target{rank.clock, series.gate};
  Access origin = series.origin;
  Access target = series.target;
  for (std::size_t call = 0; call < series.size(); ++call) {
    replay::MoveAlongSeries(origin, 1, series.origins[call]);
    replay::MoveAlongSeries(target, 1, series.targets[call]);
    const bool has_origin = shard_.Meets(origin);
    const bool has_target = shard_.Meets(target);
    if ((has_origin && !IsAlone(origin, at_origin)) || (has_target && !IsAlone(target, at_target)))
      return call;
    if (has_origin) Remember(origin, at_origin, rank.holds);
    if (has_target) Remember(target, at_target, rank.holds);
  }
  return series.size();
}

std::size_t RaceDetector::TakeTargets(const replay::Series& series, ByteRange extent) {
  const sim::RankState& rank = state_.ranks[series.target.place.rank];
  const sim::StartClocks past{rank.clock, series.gate};
  const Access& model = series.target;
  const std::int64_t size = model.bytes.size();
  // Without a branch, which scattered addresses would defeat.
  chosen_.resize(series.size());
  std::size_t count = 0;
  for (std::uint32_t call = 0; call < series.size(); ++call) {
    chosen_[count] = call;
    count += shard_.Meets(model.space, series.targets[call], series.targets[call] + size) ? 1 : 0;
  }
  const auto chosen = std::span(chosen_).first(count);
  AccessIndex::Lane lane(index_, model, extent);
  for (const std::uint32_t call : chosen) lane.Prefetch(series.targets[call]);
  for (const std::uint32_t call : chosen) {
    const std::int64_t begin = series.targets[call];
    // Most often the same line wrote the same bytes in an earlier epoch.
    const AccessIndex::Id id = lane.SoleAt(begin, begin + size);
    if (id != AccessIndex::kNone && !rank.holds && IsRepeat(index_[id].access, model) &&
        past.Forces(index_[id].end)) {
      Reuse(id, model);
      replay::MoveAlongSeries(index_[id].access, call + 1, begin);
      continue;
    }
    Access target = model;
    replay::MoveAlongSeries(target, call + 1, begin);
    if (!IsAlone(target, past)) return call;
    Remember(target, past, rank.holds);
    lane = AccessIndex::Lane(index_, model, extent);
  }
  return series.size();
}

}  // namespace rmacheck
