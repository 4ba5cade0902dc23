#include "checker/systems/model/contrast.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "checker/search/contrast.h"
#include "checker/systems/model/execution.h"
#include "models/interpreter/faults.h"

namespace rmacheck::explore {
namespace {

using search::Turn;
using sim::Move;

constexpr std::int64_t kWork = 2'000'000;
constexpr std::size_t kMostMoves = 5'000;

// One run, which knows each of its moves by its line.
class NamedRun {
 public:
  NamedRun(const Problem& problem, const model::Assumptions& assumptions, bool thorough)
      : context_(problem.NewContext(assumptions)), state_(Prepared(problem, thorough)) {
    state_.Start(callbacks_);
    state_.ListMoves(moves_);
  }

  [[nodiscard]] const std::vector<Move>& moves() const { return moves_; }
  [[nodiscard]] const std::vector<Turn>& turns() const { return turns_; }
  [[nodiscard]] const std::string& NameOf(std::size_t turn) const { return names_[turn]; }
  [[nodiscard]] bool is_over() const {
    return failed_ || state_.finished() || state_.IsStuck(moves_) || moves_.empty() ||
           turns_.size() > kMostMoves;
  }
  [[nodiscard]] bool passes() const { return !failed_ && state_.finished(); }
  [[nodiscard]] std::int64_t work() const { return WorkOf(context_); }

  [[nodiscard]] Turn::Key KeyOf(const Move& move) const {
    Turn::Key key{static_cast<int>(move.kind), move.actor, SiteOf(move), 0};
    const auto earlier = counts_.find(key);
    key.back() = earlier != counts_.end() ? earlier->second : 0;
    return key;
  }

  void Make(Move move) {
    Turn::Key key = KeyOf(move);
    turns_.push_back({move, key});
    names_.push_back(Name(move));
    key.back() = 0;
    ++counts_[key];
    state_.Make(move, callbacks_);
    const sim::Footprints& touched = dependence_.steps().back().footprints;
    turns_.back().footprints.assign(touched.begin(), touched.end());
    state_.ListMoves(moves_);
  }

 private:
  model::Context& Prepared(const Problem& problem, bool thorough) {
    context_.assumptions.symmetry = model::Symmetry(problem.program, false);
    context_.thorough |= thorough;
    context_.out_of_time = [&problem] { return problem.budget.overdue(); };
    return context_;
  }

  [[nodiscard]] const model::Pending* PendingOf(const Move& move) const {
    const std::vector<model::Pending>& all = state_.snapshot().pending;
    const auto found = std::ranges::find_if(all, [&](const model::Pending& each) {
      return move.kind != Move::Kind::kGrant && !IsInProgramOrder(move) &&
             each.origin() == move.actor && each.serial == move.which;
    });
    return found != all.end() ? &*found : nullptr;
  }

  [[nodiscard]] SiteId SiteOf(const Move& move) const {
    const model::ModelState& now = state_.snapshot();
    const model::Pending* const pending = PendingOf(move);
    return now.program().code[pending != nullptr ? pending->label : now.actors[move.actor].pc].site;
  }

  [[nodiscard]] std::string Name(const Move& move) const {
    const model::ModelState& now = state_.snapshot();
    const model::Program& program = now.program();
    std::string what = "step";
    if (const model::Pending* const pending = PendingOf(move)) {
      what = ProgramName(pending->call->op, pending->call->form);
      const model::Pointer start = pending->target.start;
      if (pending->target.exists()) {
        what += fmt::format(" on `{}`",
                            NameBytes(program, now.actors[start.arena].blocks[start.slot].variable,
                                      {start.offset, start.offset + pending->target.size}));
      }
    }
    const std::string who =
        move.actor == now.director() ? "the model" : "rank " + program.info.Label(move.actor);
    return fmt::format("{}'s {} at {}", who, what,
                       DescribeBriefly(UserFrame(program.info.sites[SiteOf(move)])));
  }

  model::Context context_;
  search::Dependence dependence_;
  bool failed_ = false;
  const SearchCallbacks callbacks_{.found =
                                       [this](const FindingEvent& found) {
                                         failed_ |= found.finding.severity == sim::Severity::kError;
                                       },
                                   .dependence = &dependence_};
  Execution state_;
  std::vector<Move> moves_;
  std::vector<Turn> turns_;
  std::vector<std::string> names_;
  std::map<Turn::Key, std::int64_t> counts_;
};

// It keeps to the order of `failing` where it can, and else lets the actors take turns.
void Finish(NamedRun& run, const std::vector<Turn>& failing) {
  std::map<Turn::Key, std::size_t> positions;
  for (std::size_t position = 0; position < failing.size(); ++position)
    positions[failing[position].key] = position;
  while (!run.is_over()) {
    const Rank latest = run.turns().empty() ? -1 : run.turns().back().move.actor;
    run.Make(std::ranges::min(run.moves(), {}, [&](const Move& move) {
      const auto known = positions.find(run.KeyOf(move));
      const bool is_known = known != positions.end();
      return std::tuple(is_known ? known->second : failing.size(),
                        is_known && failing[known->second].move.option != move.option,
                        move.actor <= latest, move.actor);
    }));
  }
}

}  // namespace

std::vector<std::string> WhatMattered(const Problem& problem, const model::Assumptions& assumptions,
                                      const Counterexample& example) {
  try {
    NamedRun failing(problem, assumptions, example.thorough);
    std::vector<std::vector<Move>> alternatives;
    for (const Move& move : example.path) {
      if (std::ranges::count(failing.moves(), move) == 0) break;
      std::erase(alternatives.emplace_back(failing.moves()), move);
      failing.Make(move);
    }
    // The later they part, the less they differ.
    std::int64_t work = 0;
    for (std::size_t depth = alternatives.size(); depth-- > 0 && work < kWork;) {
      for (const Move& other : alternatives[depth]) {
        NamedRun run(problem, assumptions, example.thorough);
        for (const Move& move : std::span(example.path).first(depth)) run.Make(move);
        run.Make(other);
        Finish(run, failing.turns());
        work += run.work();
        if (work >= kWork) break;
        if (!run.passes()) continue;
        std::vector<search::Contrast> contrasts = search::Contrasts(failing.turns(), run.turns());
        if (contrasts.empty()) continue;
        return DescribeContrasts(failing.turns(), contrasts,
                                 [&](std::size_t turn) { return failing.NameOf(turn); });
      }
    }
  } catch (const model::Restart&) {
    return {};
  } catch (const model::Overrun&) {
    return {};
  }
  return {};
}

}  // namespace rmacheck::explore
