#include "checker/search/source_sets.h"

#include <algorithm>

namespace rmacheck::search {

std::optional<std::size_t> WantOneOf(std::span<const std::size_t> moves, std::vector<Mark>& marks) {
  const auto is_covered = [&](std::size_t move) { return marks.at(move) != Mark::kUnwanted; };
  if (moves.empty() || std::ranges::any_of(moves, is_covered)) return std::nullopt;
  marks[moves[0]] = Mark::kWanted;
  return moves[0];
}

void SourceSets::Open(std::vector<Move> moves) {
  levels_.push_back({std::move(moves), std::exchange(still_asleep_, {})});
}

void SourceSets::BackTo(std::size_t level) {
  levels_.resize(level + 1);
  dependence_.Truncate(level);
}

void SourceSets::Sleep(const Move& move, const Footprints& footprints) {
  levels_.back().asleep.push_back({move, footprints});
}

bool SourceSets::IsAsleep(const Move& move) const {
  return std::ranges::count(levels_.back().asleep, move, &Sleeper::move) > 0;
}

std::vector<std::size_t> SourceSets::EndStep(const sim::State& state, bool wakes_all) {
  const Dependence::Step& step = dependence_.steps().back();
  for (const Sleeper& sleeper : levels_.back().asleep) {
    const bool alternative = sleeper.move.actor == step.move.actor && IsInProgramOrder(step.move) &&
                             IsInProgramOrder(sleeper.move);
    if (!wakes_all && !alternative && !AreDependent(sleeper.footprints, step.footprints))
      still_asleep_.push_back(sleeper);
  }
  Sleep(step.move, step.footprints);
  return dependence_.End(state);
}

bool SourceSets::Reverse(std::size_t earlier) const {
  const std::vector<Move>& moves = MovesAt(earlier);
  std::vector<std::size_t> initials;
  for (const Move& initial : dependence_.Initials(earlier)) {
    const auto move = std::ranges::find(moves, initial);
    if (move != moves.end()) initials.push_back(move - moves.begin());
  }
  if (!initials.empty()) backtrack_(earlier, initials);
  return !initials.empty();
}

void SourceSets::WantAll(std::size_t level) const {
  for (std::size_t move = 0; move < MovesAt(level).size(); ++move) backtrack_(level, {&move, 1});
}

void SourceSets::WantDisabled(std::size_t level, const std::vector<Move>& now,
                              const std::function<bool(const Move&)>& is_covered) const {
  const std::vector<Move>& before = MovesAt(level);
  for (std::size_t move = 0; move < before.size(); ++move) {
    if (!is_covered(before[move]) && std::ranges::find(now, before[move]) == now.end())
      backtrack_(level, {&move, 1});
  }
}

}  // namespace rmacheck::search
