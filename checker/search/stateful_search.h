// Visits each state once, depth first, and stores only its fingerprint (hash compaction: Wolper and
// Leroy, CAV 1993).
#pragma once

#include <memory>
#include <span>

#include "checker/search/livelock.h"
#include "checker/search/system.h"
#include "checker/search/visited.h"

namespace rmacheck::search {

// Moves that are left to be tried from the state that `path` leads to.
struct Branch {
  Path path;
  std::vector<Move> moves;
};

template <TransitionSystem System>
class StatefulSearch {
 public:
  using State = typename System::State;

  // Threads that share `visited` share the work. `graph`, if given, gets the moves that are made.
  StatefulSearch(System& system, Visited& visited, StateGraph* graph = nullptr)
      : system_(system), visited_(visited), graph_(graph), frames_(1) {}

  void Start(const State& root) {
    Assign(root);
    Arrive(nullptr);
  }

  void StartAt(const State& root, const Branch& branch) {
    State& state = Assign(root);
    path_.clear();
    for (const Move& move : branch.path) {
      path_.push_back(move);
      system_.Make(state, path_);
    }
    Top().fingerprint = system_.Fingerprint(state).value_or(0);
    Top().moves = branch.moves;
    Push();
  }

  // Makes one move. False if there is none left.
  bool Step() {
    if (depth_ == 0) return false;
    Frame& parent = frames_[depth_ - 1];
    const std::uint64_t from = parent.fingerprint;
    path_.resize(parent.path_length);
    path_.push_back(parent.moves[parent.next++]);
    // The last move needs no copy.
    if (parent.next == parent.moves.size()) {
      --depth_;
    } else {
      Assign(*parent.state);
    }
    system_.Make(*Top().state, path_);
    Arrive(path_.back().optional ? nullptr : &from);
    return true;
  }

  // Gives up some of the moves nearest the root, if there are any to spare.
  std::optional<Branch> Share() {
    for (Frame& frame : std::span(frames_).first(depth_)) {
      if (const std::size_t spare = (frame.moves.size() - frame.next) / 2)
        return Split(frame, spare);
    }
    if (depth_ < 2) return std::nullopt;
    Branch branch = Split(frames_.front(), 1);
    DropOldest();
    return branch;
  }

  // How many states have moves left, and forgetting the one nearest the root.
  [[nodiscard]] std::size_t depth() const { return depth_; }
  void DropOldest() {
    frames_.erase(frames_.begin());
    --depth_;
  }

 private:
  struct Frame {
    std::unique_ptr<State> state;
    std::vector<Move> moves;
    std::size_t next = 0;
    std::size_t path_length = 0;
    std::uint64_t fingerprint = 0;
  };

  Frame& Top() { return frames_[depth_]; }

  State& Assign(const State& state) {
    if (Top().state) return *Top().state = state;
    return *(Top().state = std::make_unique<State>(state));
  }

  void Push() {
    Top().next = 0;
    Top().path_length = path_.size();
    if (++depth_ == frames_.size()) frames_.emplace_back();
  }

  void Arrive(const std::uint64_t* from) {
    Frame& frame = Top();
    const std::optional<std::uint64_t> fingerprint = system_.Fingerprint(*frame.state);
    if (!fingerprint) return;
    frame.fingerprint = *fingerprint;
    if (graph_ != nullptr && from != nullptr) graph_->edges.emplace_back(*fingerprint, *from);
    if (!visited_.Insert(*fingerprint)) return;
    const bool ends = system_.ListMoves(*frame.state, path_, frame.moves);
    if (graph_ != nullptr && ends) graph_->ends.push_back(*fingerprint);
    if (!frame.moves.empty()) Push();
  }

  Branch Split(Frame& frame, std::size_t moves) {
    Branch branch{path_,
                  {frame.moves.end() - static_cast<std::ptrdiff_t>(moves), frame.moves.end()}};
    branch.path.resize(frame.path_length);
    frame.moves.resize(frame.moves.size() - moves);
    return branch;
  }

  System& system_;
  Visited& visited_;
  StateGraph* graph_;
  // Those below `depth_` have moves left. The others keep their storage for the next state.
  std::vector<Frame> frames_;
  std::size_t depth_ = 0;
  Path path_;
};

}  // namespace rmacheck::search
