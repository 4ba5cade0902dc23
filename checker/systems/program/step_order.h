// Tells the search which steps of a steered run depend on which, where the clocks do not show it.
#pragma once

#include <memory>
#include <set>

#include "checker/search/dependence.h"
#include "checker/systems/program/options.h"

namespace rmacheck::steering {

// A step on a file's name counts its rank's such steps in its option. Where that is negative, it is
// a test for the file that gets the other answer.
inline bool IsOnFileName(const Move& move) {
  return move.kind == Move::Kind::kStep && move.option != 0;
}
inline bool HasOtherAnswer(const Move& move) { return IsOnFileName(move) && move.option < 0; }

// A match or poll that has been made, and what it could find then.
struct OpenQuery {
  std::size_t step = 0;
  std::optional<sim::Envelope> pattern;
  std::shared_ptr<const Message> poll;  // if there is no pattern
  std::set<std::int64_t> known;
};

// Without a dependence, all of its methods do nothing.
class StepOrder {
 public:
  StepOrder(const ShadowMachine& shadow, Remarks& remarks)
      : shadow_(shadow), remarks_(remarks), ranks_(shadow.state().ranks.size()) {}

  void Begin(const Move& move, search::Dependence* dependence);
  [[nodiscard]] std::optional<std::size_t> CurrentStep() const;
  // What the current step comes after, and what it does.
  void Follow(const sim::Clock& cause);
  void FollowAll();
  void Landing(const Transfer& transfer);
  void Matching(Rank rank, Handle request);
  void Ask(OpenQuery query);
  void Touch(Rank rank, const sim::Footprints& footprints);

  // What the ranks do between steps.
  void Looked(Rank rank) { ranks_[rank].has_looked = true; }
  void Sent(const sim::Send& send);
  void ReopenQueries();
  void Leaving(const Event& call);

  // The earlier matches and polls that could have found something that came of the current step.
  std::vector<std::size_t> TakeReopened() { return std::exchange(reopened_, {}); }
  std::vector<std::size_t> TakeOvertakenTests() { return std::exchange(overtaken_tests_, {}); }

 private:
  // A step that the rank will be known to come after, once a call completes this.
  struct DeferredEdge {
    std::size_t step = 0;
    std::optional<Transfer> transfer;
    Handle request = kNullHandle;
  };
  // A collective that the rank was held in, although it needs nothing from the others there. The
  // rank could have overtaken the steps from `first` up to `end`.
  struct NeedlessWait {
    Event call;
    std::size_t first = 0;
    std::size_t end = 0;
  };
  struct Actor {
    std::vector<DeferredEdge> deferred_edges;
    std::size_t steps_heard_of = 0;  // at most: all before its latest call that may bring order
    bool has_looked = false;         // at memory, since then
    std::optional<NeedlessWait> needless_wait;
  };

  void AddDeferredEdges(Rank rank);
  [[nodiscard]] bool MayOvertake(Rank rank, std::size_t step) const;
  void CheckOvertaking(Rank rank, std::size_t step);

  const ShadowMachine& shadow_;
  Remarks& remarks_;
  search::Dependence* dependence_ = nullptr;
  std::vector<Actor> ranks_;
  std::vector<OpenQuery> queries_;
  std::vector<std::size_t> reopened_;
  std::vector<std::size_t> overtaken_tests_;
};

}  // namespace rmacheck::steering
