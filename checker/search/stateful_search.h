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
    path_.clear();
    trail_.clear();
    Arrive();
  }

  void StartAt(const State& root, const Branch& branch) {
    State& state = Assign(root);
    path_.clear();
    for (const Move& move : branch.path) {
      path_.push_back(move);
      system_.Make(state, path_);
    }
    trail_.assign(path_.size(), std::nullopt);
    trail_.push_back(system_.Fingerprint(state));
    Top().moves = branch.moves;
    Push();
  }

  // Makes one move. False if there is none left.
  bool Step() {
    if (depth_ == 0) return false;
    Frame& parent = frames_[depth_ - 1];
    trail_.resize(parent.path_length + 1);
    path_.resize(parent.path_length);
    path_.push_back(parent.moves[parent.next++]);
    // The last move needs no copy.
    if (parent.next == parent.moves.size()) {
      --depth_;
    } else {
      Assign(*parent.state);
    }
    system_.Make(*Top().state, path_);
    Arrive();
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

  void Arrive() {
    Frame& frame = Top();
    const std::optional<std::uint64_t> fingerprint = system_.Fingerprint(*frame.state);
    if (!fingerprint) return;
    const Visited::Seen seen = visited_.Insert(*fingerprint);
    if (graph_ != nullptr && !path_.empty() && !path_.back().optional && trail_.back())
      graph_->edges.emplace_back(*fingerprint, trail_.back().value_or(0));
    trail_.push_back(fingerprint);
    const bool is_new = seen == Visited::Seen::kNever;
    const bool can_end = is_new ? system_.ListMoves(*frame.state, path_, frame.moves)
                                : seen == Visited::Seen::kAndCanEnd;
    if (graph_ != nullptr && can_end) MarkTrail();
    if (is_new && !frame.moves.empty()) Push();
  }

  // The states on the way to one that can end can end too, so their edges are of no more use.
  void MarkTrail() {
    for (std::size_t length = trail_.size(); length-- > 0 && trail_[length];) {
      const std::uint64_t state = std::exchange(trail_[length], std::nullopt).value_or(0);
      visited_.Insert(state, true);
      while (!graph_->edges.empty() && graph_->edges.back().second == state)
        graph_->edges.pop_back();
      if (length > 0 && path_[length - 1].optional) return;
    }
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
  // The state before each move of the path and after the last, unless it is known to be able to
  // end.
  std::vector<std::optional<std::uint64_t>> trail_;
};

}  // namespace rmacheck::search
