#include "checker/predict/prediction.h"

#include <algorithm>

#include "checker/systems/trace/trace_system.h"

namespace rmacheck {
namespace {

constexpr std::int64_t kCallsBefore = 256;
constexpr std::int64_t kCallsAfter = 2048;
constexpr std::int64_t kLongestSlice = 500'000;

bool IsDeadlock(const Candidate& candidate) {
  return !candidate.race || candidate.race->conflict.kind == sim::Kind::kDeadlock;
}

// `race` guides the search, if given.
SearchResult Try(const PredictionInput& input, const Candidate& candidate, const TraceSlice& slice,
                 const Race* race, std::int64_t work, Prediction& prediction) {
  const bool deadlock = IsDeadlock(candidate);
  const Script script(slice, input.outcomes);
  // A state costs more to copy and to examine with more ranks.
  Budget budget{.work = work / (1 + input.trace.info().ranks / 16), .deadline = input.deadline};
  bool unconfirmed = false;
  const auto is_goal = [&](const Reordering& state) {
    std::optional<sim::Finding> finding = deadlock ? state.Deadlock() : std::nullopt;
    if (!deadlock && state.ShowsRace()) finding = candidate.finding;
    if (!finding) return false;
    finding->certainty = sim::Certainty::kPredicted;
    Witness witness = WriteWitness(input.trace.info(), input.lines, *finding, slice.prologue,
                                   slice.start->state().calls > 0, state.ToSchedule());
    budget.work -= 4 * std::ssize(slice.calls);
    unconfirmed |= !witness.reproduces;
    if (!witness.reproduces) return false;
    prediction.finding = {.finding = std::move(*finding), .witness = std::move(witness.text)};
    return true;
  };
  const sim::Buffering buffering = deadlock ? sim::Buffering::kNone : sim::Buffering::kUnlimited;
  const SearchResult result = Search(Reordering(script, race, buffering), budget, is_goal);
  prediction.states += budget.states;
  return result == SearchResult::kExhausted && unconfirmed ? SearchResult::kGaveUp : result;
}

Gap GapFor(const Candidate& candidate) {
  const std::string fault =
      IsDeadlock(candidate) ? "a deadlock" : "a race with " + candidate.race->later.place.name();
  return {.what = "the search ran out of budget before it could show or rule out " + fault +
                  " under another schedule",
          .place = IsDeadlock(candidate) ? candidate.first : candidate.race->earlier.access.place,
          .fatal = true};
}

}  // namespace

SliceRequest SearchRequest(const Candidate& candidate, std::int64_t events) {
  SliceRequest request{.end = events, .for_search = true};
  if (!IsDeadlock(candidate)) request.race = &*candidate.race;
  if (events <= kWholeRun) return request;
  request.begin = std::max<std::int64_t>(0, candidate.first.serial - kCallsBefore);
  request.end = std::min(candidate.found_at + kCallsAfter, request.begin + kLongestSlice);
  for (const sim::Location& location : candidate.finding.context)
    request.pinned.insert(location.place.serial);
  return request;
}

Prediction Predict(const PredictionInput& input, const Candidates& candidates,
                   std::span<const TraceSlice> slices) {
  Prediction prediction;
  const std::vector<Candidate>& kept = candidates.kept;
  const bool deadlock = IsDeadlock(kept.front());
  const bool whole = input.events <= kWholeRun;
  bool refuted = whole && candidates.count == std::ssize(kept);
  for (std::size_t number = 0; number < kept.size() && !prediction.finding; ++number) {
    const Race* race = kept[number].race ? &*kept[number].race : nullptr;
    if (race == nullptr && whole) continue;
    // The first gets most of the budget, since the later ones tend to be its repeats.
    const std::int64_t work =
        input.work / static_cast<std::int64_t>((deadlock ? 8 : 2) * (number + 1));
    refuted &= Try(input, kept[number], slices[number], race, work, prediction) ==
               SearchResult::kExhausted;
  }
  if (deadlock && whole && !prediction.finding) {
    refuted = Try(input, kept.front(), slices.front(), nullptr, input.work, prediction) ==
              SearchResult::kExhausted;
  }
  if (!prediction.finding && !refuted) prediction.gap = GapFor(kept.front());
  if (prediction.finding && !deadlock) prediction.finding->count = candidates.count;
  return prediction;
}

}  // namespace rmacheck
