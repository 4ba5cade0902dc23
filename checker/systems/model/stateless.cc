// Source-set dynamic partial-order reduction with sleep sets (Abdulla, Aronis, Jonsson and Sagonas,
// POPL 2014). It finishes exactly one run of each Mazurkiewicz trace. Each move counts as a process
// of its own. Where a move can be disabled, or has alternatives, all moves are tried, and the sleep
// sets keep the count exact.
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <limits>

#include "checker/systems/model/search.h"

namespace rmacheck::explore {
namespace {

using model::Move;

constexpr std::size_t kLongestRun = 20'000;

class ScheduleSearch {
 public:
  ScheduleSearch(const Problem& problem, const model::Assumptions& assumptions)
      : problem_(problem),
        context_(problem.NewContext(assumptions)),
        outcome_(assumptions),
        reduces_(problem.options.partial_order),
        onlooker_{.found =
                      [this](const Sighting& sighting) {
                        outcome_.Note(problem_, sighting.finding, [this] { return path_; });
                      },
                  .dependence = reduces_ ? &dependence_ : nullptr} {}

  // Nothing if `assumptions` have been weakened, and the search has to start again.
  std::optional<Outcome> Run(model::Assumptions& assumptions) {
    try {
      outcome_.exhaustive = Search();
    } catch (const model::Restart&) {
      assumptions = context_.assumptions;
      return std::nullopt;
    } catch (const model::Overrun& overrun) {
      outcome_.obstacle = overrun.reason;
    }
    outcome_.assumptions = context_.assumptions;
    outcome_.coverage.Add(context_);
    return std::move(outcome_);
  }

 private:
  enum class Mark : std::uint8_t { kUnwanted, kWanted, kDone };

  struct Sleeper {
    Move move;
    Footprints footprints;
  };

  struct Node {
    explicit Node(Execution state) : state(std::move(state)) {}

    Execution state;
    std::vector<Move> moves;
    std::vector<Mark> marks;
    std::vector<Sleeper> asleep;
    std::uint64_t fingerprint = 0;

    void Want(std::size_t move) { marks[move] = std::max(marks[move], Mark::kWanted); }
    void WantAll() {
      for (std::size_t move = 0; move < moves.size(); ++move) Want(move);
    }
  };

  bool Search() {
    nodes_.emplace_back(Execution(context_)).state.Start(onlooker_);
    Open(0);
    std::int64_t last_work = std::numeric_limits<std::int64_t>::max();
    for (std::size_t depth = 0;;) {
      const std::vector<Mark>& marks = nodes_[depth].marks;
      const auto next = std::ranges::find(marks, Mark::kWanted);
      if (next == marks.end()) {
        if (depth-- == 0) return true;
        continue;
      }
      if (outcome_.HasError())
        last_work = std::min(last_work, WorkOf(context_) + kWorkAfterAnError);
      if (WorkOf(context_) > last_work || !problem_.budget.Spend(0, 1)) return false;
      if (depth == kLongestRun)
        throw model::Overrun{fmt::format("a run has more than {} moves", kLongestRun)};
      Descend(depth, next - marks.begin());
      ++depth;
    }
  }

  void Descend(std::size_t depth, std::size_t choice) {
    Node& parent = nodes_[depth];
    const Move move = parent.moves[choice];
    parent.marks[choice] = Mark::kDone;
    if (depth + 1 == nodes_.size()) {
      nodes_.emplace_back(parent.state);
    } else {
      nodes_[depth + 1].state = parent.state;
    }
    Node& child = nodes_[depth + 1];
    path_.resize(depth);
    path_.push_back(move);
    if (reduces_) dependence_.Truncate(depth);
    // A run with such a move may pass by the state in which only they are left.
    context_.relied_on_buffering |= move.optional;
    child.state.Make(move, onlooker_);
    ++outcome_.coverage.moves;
    child.asleep.clear();
    if (reduces_) {
      for (const std::size_t earlier : dependence_.End(child.state.world().state()))
        Reverse(earlier);
      const Footprints& footprints = dependence_.steps().back().footprints;
      for (const Sleeper& sleeper : parent.asleep) {
        const bool alternative = sleeper.move.actor == move.actor && IsInProgramOrder(move) &&
                                 IsInProgramOrder(sleeper.move);
        if (!alternative && !Conflict(sleeper.footprints, footprints))
          child.asleep.push_back(sleeper);
      }
      parent.asleep.push_back({move, footprints});
    }
    Open(depth + 1);
    WantWhatTheMoveRulesOut(parent, move, child);
  }

  static void WantWhatTheMoveRulesOut(Node& parent, const Move& move, const Node& child) {
    const bool has_alternatives = move.kind == Move::Kind::kChoose ||
                                  move.kind == Move::Kind::kMatch || move.kind == Move::Kind::kPoll;
    if (has_alternatives) return parent.WantAll();
    for (std::size_t other = 0; other < parent.moves.size(); ++other) {
      if (std::ranges::find(child.moves, parent.moves[other]) == child.moves.end())
        parent.Want(other);
    }
  }

  void Open(std::size_t depth) {
    Node& node = nodes_[depth];
    node.state.ListMoves(node.moves);
    if (context_.assumptions.refuted()) throw model::Restart();
    outcome_.coverage.executions += node.state.finished() ? 1 : 0;
    if (node.state.IsStuck(node.moves)) node.state.ReportDeadlock(false, onlooker_);
    node.marks.assign(node.moves.size(), Mark::kUnwanted);
    for (std::size_t move = 0; move < node.moves.size(); ++move) {
      if (std::ranges::find(node.asleep, node.moves[move], &Sleeper::move) != node.asleep.end())
        node.marks[move] = Mark::kDone;
    }
    const auto awake = std::ranges::find(node.marks, Mark::kUnwanted);
    if (awake != node.marks.end()) *awake = Mark::kWanted;
    if (!reduces_ || context_.thorough) node.WantAll();
    if (node.moves.empty() && !node.state.finished()) WantAllBefore(depth);
    if (problem_.program.can_cycle) CutCycle(depth);
  }

  void CutCycle(std::size_t depth) {
    Node& node = nodes_[depth];
    node.fingerprint = node.state.Fingerprint(sketch_);
    for (std::size_t earlier = 0; earlier < depth; ++earlier) {
      if (nodes_[earlier].fingerprint != node.fingerprint) continue;
      WantAllBefore(depth);
      node.marks.assign(node.moves.size(), Mark::kDone);
      outcome_.obstacle =
          "a loop spins, and only a search that stores states can tell whether it always ends";
    }
  }

  // For a run that ends early: moves that were never made cannot show what they race with.
  void WantAllBefore(std::size_t end) {
    for (std::size_t depth = 0; depth < end; ++depth) nodes_[depth].WantAll();
  }

  // Makes sure that some run has the latest step before the earlier one.
  void Reverse(std::size_t earlier) {
    Node& node = nodes_[earlier];
    if (dependence_.steps().back().move.awaited) return node.WantAll();
    std::optional<std::size_t> candidate;
    for (const Move& initial : dependence_.Initials(earlier)) {
      const std::size_t move = std::ranges::find(node.moves, initial) - node.moves.begin();
      if (move == node.moves.size()) continue;
      if (node.marks[move] != Mark::kUnwanted) return;
      if (!candidate) candidate = move;
    }
    candidate ? node.Want(*candidate) : node.WantAll();
  }

  const Problem& problem_;
  model::Context context_;
  Outcome outcome_;
  bool reduces_;
  Dependence dependence_;
  Onlooker onlooker_;
  sim::Sketch sketch_;
  std::deque<Node> nodes_;
  Path path_;
};

}  // namespace

Outcome SearchSchedules(const Problem& problem, model::Assumptions assumptions) {
  for (std::uint64_t attempt = 0;; ++attempt) {
    LearnFromRuns(problem, assumptions, attempt);
    problem.budget.Reset();
    if (std::optional<Outcome> outcome = ScheduleSearch(problem, assumptions).Run(assumptions))
      return std::move(*outcome);
  }
}

}  // namespace rmacheck::explore
