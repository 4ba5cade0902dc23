// A model's state together with what the search for races needs of its past. A copy is a snapshot.
#pragma once

#include <functional>
#include <vector>

#include "checker/search/dependence.h"
#include "checker/systems/model/open_accesses.h"
#include "models/interpreter/faults.h"
#include "models/interpreter/model_state.h"

namespace rmacheck::explore {

// A finding at the moment that a run makes it.
struct FindingEvent {
  const sim::Finding& finding;
  bool stated = false;  // no call shows it
  const model::Loss* loss = nullptr;
  const Race* race = nullptr;
  sim::Clock before_race;  // what precedes its two accesses, in a run with a Dependence
};

struct SearchCallbacks {
  std::function<void(const FindingEvent&)> found;
  // Without one, a move counts as coming after all earlier ones. That needs no record of them, but
  // finds every race only in a search that tries all orders of moves.
  search::Dependence* dependence = nullptr;
};

class Execution final : model::Monitor {
 public:
  explicit Execution(model::Context& context) : model_(context) {}

  // These throw model::Restart and model::Overrun.
  void Start(const SearchCallbacks& callbacks);
  void ListMoves(std::vector<sim::Move>& moves);
  void Make(const sim::Move& move, const SearchCallbacks& callbacks);

  [[nodiscard]] const model::ModelState& snapshot() const { return model_; }
  [[nodiscard]] const sim::State& machine_state() const { return model_.state(); }
  [[nodiscard]] bool finished() const { return model_.outcome == model::Outcome::kFinished; }
  // Whether ranks are left that only MPI's goodwill could help, given the moves that there are.
  [[nodiscard]] bool IsStuck(const std::vector<sim::Move>& moves) const;
  void ReportDeadlock(bool spinning, const SearchCallbacks& callbacks);
  void ReportLasso(const model::Lasso& lasso, const SearchCallbacks& callbacks);

  std::uint64_t Fingerprint(sim::SymmetricHash& hasher);

 private:
  void Began(const sim::Access& access, const sim::StartClocks& past,
             const model::Watch& watch) override;
  void Completed(sim::CompletionGroup completion, sim::Stamp when) override {
    accesses_.Completed(completion, when);
  }
  void Flushed(const sim::RankState& thread, sim::LockName target, bool remotely) override {
    accesses_.Flushed(thread, target, remotely);
  }
  void Forget(Rank arena, std::int32_t slot) override { accesses_.Forget(arena, slot); }
  void Stepped(const sim::Clock& clock) override;
  void TookAlong(const sim::Clock& clock) override;
  void Delivered(const sim::Access& write, model::Precedence follows, std::int64_t bytes) override {
    accesses_.Delivered(model_.program(), write, follows, bytes);
  }
  const sim::Clock* Touched(const sim::Footprint& footprint) override;
  void Found(const sim::Finding& finding, bool stated, const model::Loss* loss) override;

  sim::Finding Describe(const Race& race, const model::Watch& watch) const;

  model::ModelState model_;
  OpenAccesses accesses_;

  const SearchCallbacks* callbacks_ = nullptr;
};

}  // namespace rmacheck::explore
