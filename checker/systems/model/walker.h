// One thread's depth-first walk over states that it has not seen.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "checker/search/visited.h"
#include "checker/systems/model/livelock.h"
#include "checker/systems/model/search.h"

namespace rmacheck::explore {

// Moves that are left to be tried from the state that `path` leads to.
struct Branch {
  Path path;
  std::vector<model::Move> moves;
};

class Walker {
 public:
  Walker(const Problem& problem, const model::Assumptions& assumptions, Visited& visited);
  Walker(const Walker&) = delete;

  // These three throw model::Restart, also when an assumption is refuted, and model::Overrun.
  void StartAtRoot();
  void StartAt(Branch branch);
  // Makes one move. False if there is none left.
  bool Step();

  // Gives up some of the moves nearest the root, if there are any to spare.
  std::optional<Branch> Share();
  // Notes a livelock on coming to one of these states.
  void Seek(std::shared_ptr<const StateSet> trap) { trap_ = std::move(trap); }

  [[nodiscard]] const model::Context& context() const { return context_; }
  [[nodiscard]] const Outcome& outcome() const { return outcome_; }
  [[nodiscard]] Outcome TakeOutcome();
  StateGraph& graph() { return graph_; }

 private:
  struct Frame {
    std::unique_ptr<Execution> state;
    std::vector<model::Move> moves;
    std::size_t next = 0;
    std::size_t path_length = 0;
    std::uint64_t fingerprint = 0;
  };

  Frame& Top() { return frames_[depth_]; }
  void Arrive(const std::uint64_t* from);
  void DropTwinsMoves(std::vector<model::Move>& moves);
  void RequireAssumptions() const;

  const Problem& problem_;
  Visited& visited_;
  model::Context context_;
  Outcome outcome_;
  Onlooker onlooker_;
  bool keeps_graph_;
  StateGraph graph_;
  std::shared_ptr<const StateSet> trap_;
  sim::Sketch sketch_;
  std::unique_ptr<Execution> root_;
  // Those below `depth_` have moves left. The others keep their storage for the next state.
  std::vector<Frame> frames_;
  std::size_t depth_ = 0;
  Path path_;
  std::vector<Rank> representatives_;
  std::int64_t unreported_states_ = 0;
};

}  // namespace rmacheck::explore
