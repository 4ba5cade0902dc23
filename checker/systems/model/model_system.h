// A model as a search::TransitionSystem. It keeps what the search finds.
#pragma once

#include "checker/systems/model/execution.h"
#include "checker/systems/model/search.h"

namespace rmacheck::explore {

// One thread uses it. Its methods throw model::Restart and model::Overrun.
class ModelSystem {
 public:
  using State = Execution;

  ModelSystem(const Problem& problem, const model::Assumptions& assumptions);
  ModelSystem(const ModelSystem&) = delete;

  Execution Start(search::Dependence* dependence = nullptr);
  bool ListMoves(Execution& state, const Path& path, std::vector<sim::Move>& moves);
  void Make(Execution& state, const Path& path);
  std::optional<std::uint64_t> Fingerprint(Execution& state) { return state.Fingerprint(hasher_); }

  // Returns whether `search` has to start again. An Overrun becomes the outcome's obstacle.
  bool Guard(const std::function<void()>& search);
  void RequireAssumptions() const {
    if (context_.assumptions.refuted()) throw model::Restart();
  }
  // After an error a search goes on for a while, to find what else is wrong.
  bool HasWorkLeft();

  [[nodiscard]] const model::Context& context() const { return context_; }
  [[nodiscard]] const Outcome& outcome() const { return outcome_; }
  [[nodiscard]] Outcome TakeOutcome();

 protected:
  const Problem& problem_;
  model::Context context_;
  Outcome outcome_;
  SearchCallbacks callbacks_;
  sim::SymmetricHash hasher_;

 private:
  const Path* path_ = nullptr;
  std::int64_t last_work_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace rmacheck::explore
