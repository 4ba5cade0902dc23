#include "checker/systems/model/walker.h"

#include <algorithm>

namespace rmacheck::explore {
namespace {

constexpr std::int64_t kMovesBetweenReports = 64;

void Assign(std::unique_ptr<Execution>& to, const Execution& from) {
  if (to) {
    *to = from;
  } else {
    to = std::make_unique<Execution>(from);
  }
}

}  // namespace

Walker::Walker(const Problem& problem, const model::Assumptions& assumptions, Visited& visited)
    : problem_(problem),
      visited_(visited),
      context_(problem.NewContext(assumptions)),
      outcome_(assumptions),
      onlooker_{.found =
                    [this](const Sighting& sighting) {
                      outcome_.Note(problem_, sighting.finding, [this] { return path_; });
                    }},
      keeps_graph_(problem.program.can_cycle && !problem.program.endless_loop),
      frames_(1) {}

void Walker::RequireAssumptions() const {
  if (context_.assumptions.refuted()) throw model::Restart();
}

void Walker::StartAtRoot() {
  Top().state = std::make_unique<Execution>(context_);
  Top().state->Start(onlooker_);
  Arrive(nullptr);
}

void Walker::StartAt(Branch branch) {
  path_.clear();
  if (!root_) {
    root_ = std::make_unique<Execution>(context_);
    root_->Start(onlooker_);
  }
  Frame& frame = Top();
  Assign(frame.state, *root_);
  for (const model::Move& move : branch.path) {
    path_.push_back(move);
    frame.state->Make(move, onlooker_);
  }
  frame.fingerprint = frame.state->Fingerprint(sketch_);
  frame.moves = std::move(branch.moves);
  frame.next = 0;
  frame.path_length = path_.size();
  if (++depth_ == frames_.size()) frames_.emplace_back();
}

// Of actors that could swap names without changing the state, one's moves stand for all.
void Walker::DropTwinsMoves(std::vector<model::Move>& moves) {
  representatives_.clear();
  std::erase_if(moves, [&](const model::Move& move) {
    for (const Rank other : representatives_) {
      if (other == move.actor) return false;
      if (sketch_.AreTwins(other, move.actor)) return true;
    }
    representatives_.push_back(move.actor);
    return false;
  });
}

// The state is in the top frame.
void Walker::Arrive(const std::uint64_t* from) {
  RequireAssumptions();
  Frame& frame = Top();
  Execution& state = *frame.state;
  frame.fingerprint = state.Fingerprint(sketch_);
  if (keeps_graph_ && from != nullptr) graph_.edges.emplace_back(frame.fingerprint, *from);
  if (!visited_.Insert(frame.fingerprint)) return;
  ++outcome_.coverage.states;
  ++unreported_states_;
  outcome_.coverage.executions += state.finished() ? 1 : 0;
  state.ListMoves(frame.moves);
  RequireAssumptions();
  const bool stuck = state.IsStuck(frame.moves);
  if (stuck) state.ReportDeadlock(false, onlooker_);
  if (keeps_graph_ && (stuck || frame.moves.empty() || state.world().pruned()))
    graph_.ends.push_back(frame.fingerprint);
  if (trap_ && trap_->contains(frame.fingerprint)) {
    outcome_.leads.clear();
    state.ReportDeadlock(true, onlooker_);
    outcome_.leads.back().trap = trap_;
    depth_ = 0;
    return;
  }
  if (frame.moves.empty()) return;
  DropTwinsMoves(frame.moves);
  frame.next = 0;
  frame.path_length = path_.size();
  if (++depth_ == frames_.size()) frames_.emplace_back();
}

bool Walker::Step() {
  if (depth_ == 0) return false;
  Frame& parent = frames_[depth_ - 1];
  const model::Move move = parent.moves[parent.next++];
  const std::uint64_t from = parent.fingerprint;
  path_.resize(parent.path_length);
  path_.push_back(move);
  // The last move needs no copy.
  if (parent.next == parent.moves.size()) {
    --depth_;
  } else {
    Assign(Top().state, *parent.state);
  }
  Top().state->Make(move, onlooker_);
  Arrive(move.optional ? nullptr : &from);
  if (++outcome_.coverage.moves % kMovesBetweenReports == 0) {
    problem_.budget.Spend(std::exchange(unreported_states_, 0), kMovesBetweenReports);
  }
  return true;
}

std::optional<Branch> Walker::Share() {
  for (Frame& frame : std::span(frames_).first(depth_)) {
    const auto spare = static_cast<std::ptrdiff_t>((frame.moves.size() - frame.next) / 2);
    if (spare == 0) continue;
    Branch branch{{path_.begin(), path_.begin() + static_cast<std::ptrdiff_t>(frame.path_length)},
                  {frame.moves.end() - spare, frame.moves.end()}};
    frame.moves.resize(frame.moves.size() - spare);
    return branch;
  }
  if (depth_ < 2) return std::nullopt;
  Frame& oldest = frames_.front();
  Branch branch{{path_.begin(), path_.begin() + static_cast<std::ptrdiff_t>(oldest.path_length)},
                {oldest.moves.back()}};
  std::rotate(frames_.begin(), frames_.begin() + 1, frames_.end());
  --depth_;
  return branch;
}

Outcome Walker::TakeOutcome() {
  outcome_.assumptions = context_.assumptions;
  outcome_.coverage.Add(context_);
  return std::move(outcome_);
}

}  // namespace rmacheck::explore
