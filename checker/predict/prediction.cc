#include "checker/predict/prediction.h"

#include <algorithm>

#include "checker/systems/trace/trace_system.h"

namespace rmacheck {
namespace {

// A run of up to this many calls is searched whole, so that finding nothing is a proof.
constexpr std::int64_t kWholeRun = 10'000;
constexpr std::int64_t kCallsBefore = 256;
constexpr std::int64_t kCallsAfter = 2048;
constexpr std::int64_t kLongestSlice = 500'000;

bool IsDeadlock(const Candidate& candidate) {
  return !candidate.race || candidate.race->conflict.kind == sim::Kind::kDeadlock;
}

class Predictor {
 public:
  Predictor(const PredictionInput& input, const Candidates& candidates)
      : input_(input), candidates_(candidates) {}

  // `race` guides the search, if given.
  SearchResult Try(const Candidate& candidate, const TraceSlice& slice, const Race* race,
                   std::int64_t work) {
    const bool deadlock = IsDeadlock(candidate);
    const Script script(slice, input_.outcomes);
    // A state costs more to copy and to examine with more ranks.
    Budget budget{.work = work / (1 + input_.info.ranks / 16), .deadline = input_.deadline};
    bool unconfirmed = false;
    const auto is_goal = [&](const Reordering& state) {
      std::optional<sim::Finding> finding = deadlock ? state.Deadlock() : std::nullopt;
      if (!deadlock && state.ShowsRace()) finding = candidate.finding;
      if (!finding) return false;
      finding->certainty = sim::Certainty::kPredicted;
      Witness witness = WriteWitness(input_.info, input_.lines, *finding, slice.prologue,
                                     slice.start->state().calls > 0, state.ToSchedule());
      budget.work -= 4 * std::ssize(slice.calls);
      unconfirmed |= !witness.reproduces;
      if (!witness.reproduces) return false;
      prediction_.finding = {.finding = std::move(*finding),
                             .count = deadlock ? 1 : candidates_.count,
                             .witness = std::move(witness.text)};
      return true;
    };
    const sim::Buffering buffering = deadlock ? sim::Buffering::kNone : sim::Buffering::kUnlimited;
    const SearchResult result = Search(Reordering(script, race, buffering), budget, is_goal);
    prediction_.states += budget.states;
    return result == SearchResult::kExhausted && unconfirmed ? SearchResult::kGaveUp : result;
  }

  Prediction Run(std::span<const TraceSlice> slices) && {
    const std::vector<Candidate>& kept = candidates_.kept;
    const bool deadlock = IsDeadlock(kept.front());
    const bool whole = input_.events <= kWholeRun;
    bool refuted = whole && candidates_.count == std::ssize(kept);
    for (std::size_t number = 0; number < kept.size() && !prediction_.finding; ++number) {
      const Race* race = kept[number].race ? &*kept[number].race : nullptr;
      if (race == nullptr && whole) continue;
      // The first gets most of the budget, since the later ones tend to be its repeats.
      const std::int64_t work =
          input_.work / static_cast<std::int64_t>((deadlock ? 8 : 2) * (number + 1));
      refuted &= Try(kept[number], slices[number], race, work) == SearchResult::kExhausted;
    }
    if (deadlock && whole && !prediction_.finding) {
      refuted = Try(kept.front(), slices.front(), nullptr, input_.work) == SearchResult::kExhausted;
    }
    if (!prediction_.finding && !refuted) prediction_.gap = GapFor(kept.front());
    return std::move(prediction_);
  }

 private:
  static Gap GapFor(const Candidate& candidate) {
    const std::string fault =
        IsDeadlock(candidate) ? "a deadlock" : "a race with " + candidate.race->later.place.name();
    return {.what = "the search ran out of budget before it could show or rule out " + fault +
                    " under another schedule",
            .place = IsDeadlock(candidate) ? candidate.first : candidate.race->earlier.access.place,
            .fatal = true};
  }

  const PredictionInput& input_;
  const Candidates& candidates_;
  Prediction prediction_;
};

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
  return Predictor(input, candidates).Run(slices);
}

}  // namespace rmacheck
