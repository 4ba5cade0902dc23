#include "checker/systems/model/counterexample.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>

#include "checker/systems/model/transcript.h"
#include "models/interpreter/faults.h"

namespace rmacheck::explore {
namespace {

constexpr int kMostMovesToFinish = 100'000;
constexpr std::size_t kMostChoicesNamed = 40;
constexpr std::size_t kMostRanksNamed = 8;

// What one rank loses, or reads unwritten, at one line.
struct Tally {
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  ByteRange extent;  // of the bytes read; for a leak, the least and the greatest size
  std::map<model::Label, std::int64_t> bytes_by_loop;
  int variable = 0;
  sim::Location location;
};

class Explainer {
 public:
  Explainer(const Problem& problem, const model::Assumptions& assumptions,
            const Counterexample& example)
      : problem_(problem),
        example_(example),
        context_(problem.NewContext(assumptions)),
        transcript_(problem.program),
        state_(Prepared()) {}

  // Nothing if the finding does not come.
  std::vector<ReportedFinding> Run(bool with_dependence) {
    const SearchCallbacks callbacks{
        .found = [this](const FindingEvent& found_now) { Consider(found_now); },
        .dependence = with_dependence ? &dependence_ : nullptr};
    try {
      state_.Start(callbacks);
      std::vector<sim::Move> moves;
      for (const sim::Move& move : example_.path) {
        if (example_.lasso && &move == &example_.path[example_.lasso->stem]) MarkCycle(move.actor);
        if (state_.snapshot().outcome == model::Outcome::kRunning) state_.Make(move, callbacks);
      }
      state_.ListMoves(moves);
      if (example_.lasso) state_.ReportLasso(*example_.lasso, callbacks);
      if (!reported_ && (example_.trap || state_.IsStuck(moves)))
        state_.ReportDeadlock(example_.trap != nullptr, callbacks);
      if (GoesOn()) Finish();
    } catch (const model::Restart&) {
      finished_ = false;
    } catch (const model::Overrun&) {
      finished_ = false;
    }
    if (!reported_) return {};
    const bool leaks = example_.key.kind == sim::Kind::kLeak && !tallies_.empty();
    if (!leaks) AddTotals();
    // What comes of the fault is past the end of the witness.
    if (GoesOn()) {
      for (const std::string& note : transcript_.later_notes())
        reported_->finding.notes.push_back({"later: " + note});
    }
    if (leaks) return Leaks();
    return {std::move(*reported_)};
  }

 private:
  model::Context& Prepared() {
    context_.assumptions.symmetry = model::Symmetry(problem_.program, false);
    context_.thorough |= example_.thorough;
    // The search has come as far as the finding within its limits, so this run does too.
    context_.out_of_time = [this] { return reported_ && problem_.budget.overdue(); };
    context_.journal = &transcript_;
    return context_;
  }

  void MarkCycle(Rank actor) {
    transcript_.Remark({.op = Op::kNote,
                        .rank = actor,
                        .details = std::make_shared<Details>(
                            Details{.text = "all that follows can repeat for ever"})},
                       state_.machine_state().ranks[actor].place);
  }

  // How much is lost, and on which ranks, is known only at the end.
  [[nodiscard]] bool GoesOn() const { return !tallies_.empty() || !freeing_twice_.empty(); }

  void Finish() {
    const SearchCallbacks callbacks{
        .found = [this](const FindingEvent& found_now) { Consider(found_now); }};
    std::mt19937_64 random(1);
    std::vector<sim::Move> moves;
    state_.ListMoves(moves);
    for (int made = 0; !moves.empty() && made < kMostMovesToFinish; ++made) {
      state_.Make(moves[random() % moves.size()], callbacks);
      state_.ListMoves(moves);
    }
    finished_ = state_.finished();
  }

  void AddTotals() {
    for (const auto& [rank, tally] : tallies_) {
      if (tally.count < 2 || reported_->finding.notes.size() > kMostRanksNamed) continue;
      reported_->finding.notes.push_back({fmt::format(
          "rank {} reads {} never-written bytes here, within `{}`", rank, tally.bytes,
          model::NameBytes(state_.snapshot().program(), tally.variable, tally.extent))});
    }
    if (freeing_twice_.size() < 2) return;
    reported_->finding.notes.push_back(
        {std::ssize(freeing_twice_) == problem_.program.info.ranks
             ? "every rank does so in this run"
             : fmt::format("{} ranks do so in this run", freeing_twice_.size())});
  }

  void Consider(const FindingEvent& found_now) {
    const sim::Finding& finding = found_now.finding;
    if (finding.kind != example_.key.kind || finding.severity != example_.severity ||
        problem_.lines.KeyOf(finding) != example_.key)
      return;
    if (found_now.loss != nullptr) Count(finding, *found_now.loss);
    if (finding.kind == sim::Kind::kDoubleFree)
      freeing_twice_.insert(finding.sides.back().place.process);
    if (reported_) {
      ++reported_->count;
      return;
    }
    ReportedFinding& reported = reported_.emplace(ReportedFinding{.finding = finding});
    reported.finding.certainty = sim::Certainty::kPredicted;
    for (const sim::Note& note : finding.notes)
      reported.note_places.push_back(transcript_.PlaceAt(note.moment));
    std::string comment = fmt::format("{}: {}\nA run of {}", sim::Name(finding.kind),
                                      finding.message, problem_.program.name);
    if (!problem_.program.parameters.empty())
      comment += " with " + DescribeParameters(problem_.program);
    std::vector<std::string> choices = transcript_.Choices();
    if (choices.size() > kMostChoicesNamed) {
      choices.resize(kMostChoicesNamed);
      choices.emplace_back("...");
    }
    if (!choices.empty()) {
      reported.finding.notes.push_back({fmt::format("chosen: {}", fmt::join(choices, ", "))});
      comment += "\n" + reported.finding.notes.back().before;
    }
    reported.witness = transcript_.Witness(found_now, state_.snapshot(), comment);
    transcript_.Close();
  }

  void Count(const sim::Finding& finding, const model::Loss& loss) {
    const ByteRange range =
        finding.kind == sim::Kind::kLeak ? ByteRange{loss.bytes.end, loss.bytes.end} : loss.bytes;
    Tally& tally = tallies_[finding.sides[0].place.process];
    if (tally.count++ == 0)
      tally = {
          .count = 1, .extent = range, .variable = loss.variable, .location = finding.sides[0]};
    tally.bytes += loss.bytes.end - loss.bytes.begin;
    tally.extent = {std::min(tally.extent.begin, range.begin),
                    std::max(tally.extent.end, range.end)};
    tally.bytes_by_loop[problem_.program.variables[loss.variable].loop] +=
        loss.bytes.end - loss.bytes.begin;
  }

  [[nodiscard]] std::string Figures(Rank rank, const Tally& tally) const {
    const auto [least, most] = tally.extent;
    std::string text =
        fmt::format("{}{} block{} of {} bytes", finished_ ? "" : "at least ", tally.count,
                    tally.count == 1 ? "" : "s",
                    least == most ? std::to_string(most) : fmt::format("{} to {}", least, most));
    if (tally.count > 1) text += fmt::format(", {} bytes in all", tally.bytes);
    const auto [loop, bytes] = *std::ranges::max_element(
        tally.bytes_by_loop, {}, &std::pair<const model::Label, std::int64_t>::second);
    if (const std::int64_t iterations = transcript_.Iterations(rank, loop);
        iterations > 1 && tally.count > 1 && finished_) {
      text +=
          fmt::format("; {:g} bytes for each iteration of the loop on line {}",
                      static_cast<double>(bytes) / static_cast<double>(iterations),
                      problem_.program.info.sites[problem_.program.code[loop].site].frames[0].line);
    }
    return text;
  }

  // Ranks that lose the same share a finding.
  std::vector<ReportedFinding> Leaks() {
    std::vector<std::pair<std::string, std::vector<Rank>>> groups;
    for (const auto& [rank, tally] : tallies_) {
      const std::string figures = Figures(rank, tally);
      auto group = std::ranges::find(groups, figures, &decltype(groups)::value_type::first);
      if (group == groups.end()) group = groups.insert(group, {figures, {}});
      group->second.push_back(rank);
    }
    std::vector<ReportedFinding> findings;
    for (const auto& [figures, ranks] : groups) {
      ReportedFinding& reported = findings.emplace_back(*reported_);
      reported.count = tallies_[ranks[0]].count * std::ssize(ranks);
      reported.finding.message =
          ranks.size() == 1 ? fmt::format("rank {} never frees {}", ranks[0], figures)
                            : fmt::format("each of {} ranks never frees {}", ranks.size(), figures);
      reported.finding.sides.clear();
      for (const Rank rank : std::span(ranks).first(std::min(ranks.size(), kMostRanksNamed)))
        reported.finding.sides.push_back(tallies_[rank].location);
    }
    return findings;
  }

  const Problem& problem_;
  const Counterexample& example_;
  model::Context context_;
  Transcript transcript_;
  search::Dependence dependence_;
  std::optional<ReportedFinding> reported_;
  Execution state_;
  std::map<Rank, Tally> tallies_;
  std::set<Rank> freeing_twice_;
  bool finished_ = false;
};

}  // namespace

std::vector<ReportedFinding> Explain(const Problem& problem, const model::Assumptions& assumptions,
                                     const Counterexample& example) {
  // Knowing which moves depend on which makes a shorter witness, but may meet another fault first.
  for (const bool with_dependence : {true, false}) {
    std::vector<ReportedFinding> findings =
        Explainer(problem, assumptions, example).Run(with_dependence);
    if (!findings.empty()) return findings;
  }
  throw std::logic_error("a finding did not recur when its schedule was run again");
}

std::string DescribeParameters(const model::Program& program) {
  std::string text;
  for (const model::Parameter& parameter : program.parameters) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", parameter.name, parameter.value);
  }
  return text;
}

}  // namespace rmacheck::explore
