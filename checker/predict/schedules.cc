#include "checker/predict/schedules.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <map>
#include <utility>

#include "checker/predict/prediction.h"
#include "checker/witness/witness.h"

namespace rmacheck {
namespace {

// A witness of up to this many calls starts where the run does.
constexpr std::int64_t kWholeWitness = 10'000;
constexpr std::int64_t kCallsOfContext = 16;
// Each takes a search of its own.
constexpr int kMostSuspectedInGroup = 100;

SliceRequest WitnessRequest(const FoldedFinding& folded) {
  SliceRequest request{.end = folded.found_at};
  if (request.end <= kWholeWitness) return request;
  std::int64_t first = request.end;
  for (const sim::Location& side : folded.finding.sides) {
    request.pinned.insert(side.place.serial);
    if (side.place.serial > request.end - kWholeWitness) first = std::min(first, side.place.serial);
  }
  for (const sim::Location& location : folded.finding.context)
    request.pinned.insert(location.place.serial);
  request.begin = std::max<std::int64_t>(1, first - kCallsOfContext);
  return request;
}

// Freeing a window's memory early is a warning only if no access can come after it (A10).
void DropSupersededWarnings(const Lines& lines, std::vector<ReportedFinding>& findings) {
  std::set<std::uint32_t> in_errors;
  const auto is = [](const ReportedFinding& reported, sim::Severity severity) {
    return reported.finding.kind == sim::Kind::kUseAfterFree &&
           reported.finding.severity == severity;
  };
  for (const ReportedFinding& reported : findings) {
    if (!is(reported, sim::Severity::kError)) continue;
    for (const sim::Location& side : reported.finding.sides) in_errors.insert(lines.Of(side.place));
  }
  std::erase_if(findings, [&](const ReportedFinding& reported) {
    return is(reported, sim::Severity::kWarning) &&
           in_errors.contains(lines.Of(reported.finding.sides[0].place));
  });
}

class Checker : ScheduleCheck {
 public:
  Checker(const ScheduleCheck& check, RaceScan scan)
      : ScheduleCheck(check), scan_(std::move(scan)) {
    for (const auto& [key, folded] : scan_.findings.all()) {
      if (!IsKnown(folded.finding)) observed_.push_back(&folded);
    }
    std::ranges::stable_sort(observed_, {}, &FoldedFinding::found_at);
    SetSurplusApart();
    if (work > 0 && scan_.finished) ChooseCandidates();
  }

  Result Run() && {
    Result result{.gaps = std::move(scan_.gaps), .coverage = scan_.coverage};
    if (observed_.empty() && suspected_.empty()) {
      AddGapsOfTheRun(result);
      return result;
    }
    const TraceSlices slices = TakeSlices(trace, scan_, Requests(), NotedCalls());
    result.findings.resize(observed_.size());
    ForEach(observed_.size(), [&](std::size_t number) {
      result.findings[number] = WithWitness(*observed_[number], slices.slices[number]);
    });
    for (const FoldedFinding* folded : surplus_) {
      result.findings.push_back({.finding = folded->finding,
                                 .count = folded->count,
                                 .witness = StateFinding(trace.info(), folded->finding)});
    }
    for (Prediction& prediction : PredictAll(slices)) {
      if (prediction.finding) result.findings.push_back(std::move(*prediction.finding));
      if (prediction.gap) result.gaps.push_back(std::move(*prediction.gap));
      result.states += prediction.states;
    }
    DropSupersededWarnings(lines, result.findings);
    for (ReportedFinding& reported : result.findings) PlaceNotes(slices, reported);
    AddGapsOfTheRun(result);
    return result;
  }

 private:
  [[nodiscard]] bool IsKnown(const sim::Finding& finding) const {
    return rerun != nullptr && rerun->is_known(finding);
  }

  void ForEach(std::size_t count, const std::function<void(std::size_t)>& work) const {
    if (rerun == nullptr) return tbb::parallel_for(std::size_t{0}, count, work);
    for (std::size_t number = 0; number < count; ++number) work(number);
  }

  // Those that a report will fold away get no schedule for a witness, which is slow to write.
  void SetSurplusApart() {
    PathQuota quota;
    for (const FoldedFinding* folded : std::exchange(observed_, {})) {
      (quota.Admit(lines.KeyOf(folded->finding)) ? observed_ : surplus_).push_back(folded);
      if (folded->has_other_paths) NoteOtherPaths(folded->finding);
    }
  }

  // If the findings that were told apart are set aside, the rest must not pass for clean.
  void NoteOtherPaths(const sim::Finding& finding) {
    scan_.gaps.push_back({.what = "further call paths to these lines: there are too many to tell "
                                  "their findings apart",
                          .place = finding.sides.front().place,
                          .fatal = finding.severity == sim::Severity::kError});
  }

  void ChooseCandidates() {
    std::map<FindingKey::Group, int> in_group;
    for (const auto& [key, candidates] : scan_.races) {
      const sim::Finding& finding = candidates.kept.front().finding;
      if (scan_.findings.Covers(key, finding.severity) || IsKnown(finding)) continue;
      const int number = ++in_group[key.group()];
      if (number <= kMostSuspectedInGroup) suspected_.push_back(&candidates);
      if (number == kMostSuspectedInGroup + 1) NoteOtherPaths(finding);
    }
    std::ranges::stable_sort(suspected_, {}, [](const Candidates* candidates) {
      return candidates->kept.front().found_at;
    });
    const bool deadlocked = std::ranges::any_of(observed_, [](const FoldedFinding* folded) {
      return folded->finding.kind == sim::Kind::kDeadlock;
    });
    if (!deadlocked && !scan_.deadlocks.kept.empty()) suspected_.push_back(&scan_.deadlocks);
  }

  [[nodiscard]] std::vector<SliceRequest> Requests() const {
    std::vector<SliceRequest> requests;
    for (const FoldedFinding* folded : observed_) requests.push_back(WitnessRequest(*folded));
    for (const Candidates* candidates : suspected_) {
      for (const Candidate& candidate : candidates->kept) {
        requests.push_back(SearchRequest(candidate, scan_.coverage.events));
      }
    }
    return requests;
  }

  [[nodiscard]] CallSet NotedCalls() const {
    CallSet calls;
    const auto add = [&](const sim::Finding& finding) {
      for (const sim::Note& note : finding.notes) {
        if (note.moment) calls.emplace(note.moment.rank, sim::IndexOfTick(note.moment.tick));
      }
    };
    for (const FoldedFinding* folded : observed_) add(folded->finding);
    for (const FoldedFinding* folded : surplus_) add(folded->finding);
    for (const Candidates* candidates : suspected_) {
      for (const Candidate& candidate : candidates->kept) add(candidate.finding);
    }
    return calls;
  }

  [[nodiscard]] ReportedFinding WithWitness(const FoldedFinding& folded,
                                            const TraceSlice& slice) const {
    Witness witness = WriteWitness(trace.info(), lines, folded.finding, slice.prologue,
                                   folded.found_at > kWholeWitness, RecordedSchedule(slice));
    if (!witness.reproduces && folded.found_at > kWholeWitness) {
      // It rests on something that minimising loses, such as where the shared file pointer stands.
      const SliceRequest whole{.end = folded.found_at};
      const TraceSlices again = TakeSlices(trace, scan_, {&whole, 1}, {});
      witness = WriteWitness(trace.info(), lines, folded.finding, {}, false,
                             RecordedSchedule(again.slices[0]));
    }
    return {.finding = folded.finding, .count = folded.count, .witness = std::move(witness.text)};
  }

  [[nodiscard]] std::vector<Prediction> PredictAll(const TraceSlices& slices) const {
    std::vector<std::span<const TraceSlice>> slices_of;
    std::span<const TraceSlice> rest = std::span(slices.slices).subspan(observed_.size());
    for (const Candidates* candidates : suspected_) {
      slices_of.push_back(rest.first(candidates->kept.size()));
      rest = rest.subspan(candidates->kept.size());
    }
    const PredictionInput input{*this, slices.outcomes, scan_.coverage.events};
    std::vector<Prediction> predictions(suspected_.size());
    ForEach(suspected_.size(), [&](std::size_t number) {
      predictions[number] = Predict(input, *suspected_[number], slices_of[number]);
    });
    return predictions;
  }

  static void PlaceNotes(const TraceSlices& slices, ReportedFinding& reported) {
    for (const sim::Note& note : reported.finding.notes) {
      const auto found = slices.places.find({note.moment.rank, sim::IndexOfTick(note.moment.tick)});
      const bool known = note.moment && found != slices.places.end();
      reported.note_places.push_back(known ? std::optional(found->second) : std::nullopt);
    }
  }

  void AddGapsOfTheRun(Result& result) const {
    std::vector<Gap> gaps;
    if (!trace.info().failure.empty())
      gaps.push_back({.what = trace.info().failure, .fatal = true});
    if (trace.info().separate && !trace.info().instrumented && !trace.info().has_accesses) {
      gaps.push_back({.what = "the separate model, which is about loads and stores: build the "
                              "program with rmacheck cc",
                      .fatal = true});
    }
    if (!scan_.finished)
      gaps.push_back({.what = "the time limit ran out before the end of the trace", .fatal = true});
    if (scan_.coverage.events == 0)
      gaps.push_back({.what = "the trace holds no calls", .fatal = true});
    result.gaps.insert(result.gaps.begin(), gaps.begin(), gaps.end());
  }

  RaceScan scan_;
  std::vector<const FoldedFinding*> observed_;
  std::vector<const FoldedFinding*> surplus_;
  std::vector<const Candidates*> suspected_;
};

}  // namespace

Result CheckSchedules(const ScheduleCheck& check, RaceScan scan) {
  return Checker(check, std::move(scan)).Run();
}

}  // namespace rmacheck
