#include "checker/library/deep/overlapping_writes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "checker/folding.h"
#include "checker/library/data/corruption.h"
#include "checker/races/race.h"
#include "checker/witness/playback.h"
#include "checker/witness/witness.h"

namespace rmacheck::library {
namespace {

constexpr std::size_t kMostPairs = 1 << 16;

using Pair = std::pair<const FileWrite*, const FileWrite*>;
using WriteKey = std::pair<Rank, std::int64_t>;

WriteKey KeyOf(const FileWrite& write) { return {write.place.rank, write.place.index}; }

void AddOverlaps(const std::vector<FileWrite>& writes, std::vector<Pair>& pairs) {
  std::vector<const FileWrite*> sorted;
  sorted.reserve(writes.size());
  for (const FileWrite& write : writes) sorted.push_back(&write);
  std::ranges::stable_sort(sorted, {}, &FileWrite::begin);
  for (auto a = sorted.begin(); a != sorted.end(); ++a) {
    for (auto b = a + 1; b != sorted.end() && (*b)->begin < (*a)->end; ++b) {
      if (pairs.size() == kMostPairs) return;
      if ((*a)->place.rank != (*b)->place.rank && (*a)->path == (*b)->path &&
          !((*a)->locked && (*b)->locked)) {
        pairs.emplace_back(*a, *b);
      }
    }
  }
}

class Clocks final : Playback {
 public:
  Clocks(const Trace& view, const std::vector<Pair>& pairs)
      : Playback(view), counts_(view.info().actors()) {
    for (const auto& [a, b] : pairs) clocks_.insert({{KeyOf(*a), {}}, {KeyOf(*b), {}}});
    scheduler_.Run();
  }

  // False too where the run could not be followed that far.
  [[nodiscard]] bool AreConcurrent(const FileWrite& a, const FileWrite& b) const {
    const auto overtakes = [&](const FileWrite& later, const FileWrite& earlier) {
      const sim::Clock& clock = clocks_.at(KeyOf(later));
      return !clock.empty() && FindUnorderedConflict(AccessOf(earlier), AccessOf(later).access,
                                                     {clock}, sim::Order::kLucky);
    };
    return !clocks_.at(KeyOf(a)).empty() && overtakes(b, a) && overtakes(a, b);
  }

  [[nodiscard]] FileWrite Placed(FileWrite write) const {
    write.place = places_.at(KeyOf(write));
    return write;
  }

 private:
  [[nodiscard]] PastAccess AccessOf(const FileWrite& write) const {
    const sim::CallInstance& place = places_.at(KeyOf(write));
    return {{.place = place,
             .bytes = {write.begin, write.end},
             .kind = {.role = sim::Role::kTarget, .writes = true}},
            {place.rank, sim::LeaveTick(place.index)}};
  }

  void Left(const Event& event) override {
    if (event.op != Op::kPwrite) return;
    const auto wanted = clocks_.find({event.rank, counts_[event.rank]++});
    if (wanted == clocks_.end()) return;
    wanted->second = state().ranks[event.rank].clock;
    places_[wanted->first] = state().ranks[event.rank].place;
  }

  std::vector<std::int64_t> counts_;  // of each rank's writes
  std::map<WriteKey, sim::Clock> clocks_;
  std::map<WriteKey, sim::CallInstance> places_;
};

sim::Finding Describe(const TraceInfo& info, const FileWrite& a, const FileWrite& b) {
  const auto side = [](const FileWrite& write) {
    return sim::Location{
        write.place,
        fmt::format("writes {} of {}", sim::DescribeBytes(write.begin, write.end), write.path)};
  };
  return {
      .kind = sim::Kind::kFileRace,
      .message = fmt::format("inside {}, ranks {} and {} write the same bytes of the file in "
                             "either order; {} is at fault",
                             a.outer.name, a.place.rank, b.place.rank, bytes::LibraryName(info)),
      .advice = "report it to the library's makers, and try other hints meanwhile",
      .sides = {side(a), side(b)},
      .context = {a.outer.Context(), b.outer.Context()}};
}

}  // namespace

std::vector<ReportedFinding> FindOverlappingWrites(const Trace& view, const Outline& outline) {
  std::vector<Pair> pairs;
  for (const std::vector<FileWrite>& writes : outline.collective_writes) AddOverlaps(writes, pairs);
  if (pairs.empty()) return {};
  const Clocks clocks(view, pairs);
  const Lines lines(view.info());
  FindingSet set;
  for (const auto& [a, b] : pairs) {
    if (!clocks.AreConcurrent(*a, *b)) continue;
    set.Add(lines.KeyOf(sim::Kind::kFileRace, a->outer.place, b->outer.place),
            Describe(view.info(), clocks.Placed(*a), clocks.Placed(*b)), 0);
  }
  std::vector<ReportedFinding> findings;
  for (const auto& [key, folded] : set.all()) {
    findings.push_back({folded.finding, folded.count, StateFinding(view.info(), folded.finding)});
  }
  return findings;
}

}  // namespace rmacheck::library
