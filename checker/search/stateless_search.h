// Takes the wanted moves of source_sets.h depth first, for a system that has snapshots. One that
// has to be run again from its start takes them from a ScheduleTree.
#pragma once

#include <deque>

#include "checker/search/source_sets.h"
#include "checker/search/system.h"

namespace rmacheck::search {

struct StatelessOptions {
  bool reduces = true;
  bool tries_all = false;  // so that only the sleep sets save work
  bool may_cycle = false;
};

// Its State also has finished() and machine_state(), and its Make fills the dependence.
template <TransitionSystem System>
class StatelessSearch {
 public:
  using State = typename System::State;

  StatelessSearch(System& system, StatelessOptions options)
      : system_(system),
        options_(options),
        reduction_([this](std::size_t level, std::span<const std::size_t> any_of) {
          WantOneOf(any_of, nodes_[level].marks);
        }) {}

  Dependence* dependence() { return options_.reduces ? &reduction_.dependence() : nullptr; }
  [[nodiscard]] std::size_t depth() const { return path_.size(); }
  // Whether a run came back to a state of its own, and was cut there.
  [[nodiscard]] bool has_cycled() const { return has_cycled_; }

  void Start(State root) {
    nodes_.push_back({std::move(root)});
    Open();
  }

  // Makes one move. False if there is none left.
  bool Step() {
    while (std::ranges::count(nodes_[depth()].marks, Mark::kWanted) == 0) {
      if (path_.empty()) return false;
      path_.pop_back();
    }
    const std::size_t level = depth();
    Node& parent = nodes_[level];
    const auto mark = std::ranges::find(parent.marks, Mark::kWanted);
    *mark = Mark::kDone;
    reduction_.BackTo(level);
    const Move move = path_.emplace_back(reduction_.MovesAt(level)[mark - parent.marks.begin()]);
    if (depth() == nodes_.size()) {
      nodes_.push_back({parent.state});
    } else {
      nodes_[depth()].state = parent.state;
    }
    system_.Make(nodes_[depth()].state, path_);
    if (options_.reduces) ReverseRaces(move);
    Open();
    if (move.kind == Move::Kind::kChoose || move.kind == Move::Kind::kMatch ||
        move.kind == Move::Kind::kPoll)
      reduction_.WantAll(level);
    reduction_.WantDisabled(level, reduction_.MovesAt(depth()), [](const Move&) { return false; });
    return true;
  }

 private:
  struct Node {
    State state;
    std::vector<Mark> marks;
    std::optional<std::uint64_t> fingerprint;
  };

  void ReverseRaces(const Move& move) {
    for (const std::size_t earlier : reduction_.EndStep(nodes_[depth()].state.machine_state())) {
      if (move.awaited || !reduction_.Reverse(earlier)) reduction_.WantAll(earlier);
    }
  }

  void Open() {
    Node& node = nodes_[depth()];
    std::vector<Move> moves;
    system_.ListMoves(node.state, path_, moves);
    reduction_.Open(std::move(moves));
    node.marks.clear();
    for (const Move& move : reduction_.MovesAt(depth()))
      node.marks.push_back(reduction_.IsAsleep(move) ? Mark::kDone : Mark::kUnwanted);
    const auto awake = std::ranges::find(node.marks, Mark::kUnwanted);
    if (awake != node.marks.end()) *awake = Mark::kWanted;
    if (!options_.reduces || options_.tries_all) reduction_.WantAll(depth());
    if (node.marks.empty() && !node.state.finished()) CutRun();
    if (!options_.may_cycle) return;
    node.fingerprint = system_.Fingerprint(node.state);
    for (std::size_t level = 0; level < depth(); ++level) {
      if (nodes_[level].fingerprint != node.fingerprint) continue;
      has_cycled_ = true;
      CutRun();
    }
  }

  // Moves that the run never made cannot show what they race with.
  void CutRun() {
    std::ranges::fill(nodes_[depth()].marks, Mark::kDone);
    for (std::size_t level = 0; level < depth(); ++level) reduction_.WantAll(level);
  }

  System& system_;
  StatelessOptions options_;
  SourceSets reduction_;
  std::deque<Node> nodes_;  // one for each level, and spare ones that keep their storage
  Path path_;
  bool has_cycled_ = false;
};

}  // namespace rmacheck::search
