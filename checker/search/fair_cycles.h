// Cycles that a run can go round for ever, although every task that stays enabled is taken (weak
// fairness), and so is every strong task that is enabled again and again.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace rmacheck::search {

// An edge of the graph of states, whose root is state 0.
struct Transition {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  std::int32_t task = 0;
  std::int32_t strong_task = -1;
  bool is_optional = false;    // it may be taken, but fairness does not ask for it
  std::uint64_t progress = 0;  // for the caller

  bool operator==(const Transition&) const = default;
};

struct Lasso {
  std::vector<Transition> stem;
  std::vector<Transition> cycle;
};

class FairCycles {
 public:
  using Filter = std::function<bool(const Transition&)>;

  explicit FairCycles(std::vector<Transition> transitions);

  // One whose cycle has only transitions that pass. With `is_trap`, so has all that can follow it
  // without an optional one.
  [[nodiscard]] std::optional<Lasso> Find(const Filter& passes, bool is_trap) const;

 private:
  using Edges = std::vector<const Transition*>;

  // Calls visit(transition) for those that are enabled in a state.
  template <typename Visit>
  void ForEachEnabled(std::uint32_t state, const Visit& visit) const;
  [[nodiscard]] bool Enables(std::uint32_t state, std::int32_t task) const;
  [[nodiscard]] bool IsClosed(const Edges& component) const;
  [[nodiscard]] std::optional<Edges> FairPartOf(const Edges& component) const;
  [[nodiscard]] Lasso LassoIn(const Edges& component) const;

  std::vector<Transition> transitions_;  // by `from`
  Edges on_cycles_;
};

}  // namespace rmacheck::search
