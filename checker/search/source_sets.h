// Source-set dynamic partial-order reduction with sleep sets (Abdulla, Aronis, Jonsson and Sagonas,
// POPL 2014). It finishes exactly one run of each Mazurkiewicz trace. Each move counts as a process
// of its own. A move that another disables is tried too, and the sleep sets keep the count exact.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "checker/search/dependence.h"

namespace rmacheck::search {

// Finding the races of a run takes time and memory as the square of its length.
inline constexpr std::size_t kLongestReducedRun = 20'000;

enum class Mark : std::uint8_t { kUnwanted, kWanted, kDone };

// Wants the first of these moves, and returns it, unless one of them is wanted or done already.
std::optional<std::size_t> WantOneOf(std::span<const std::size_t> moves, std::vector<Mark>& marks);

// The reduction along one run. A level is a state of the run, and a move is given by its position
// among the level's. Its owner keeps the marks, and decides which wanted move is tried next.
class SourceSets {
 public:
  // Some run has to make one of the moves at that level.
  using Backtrack = std::function<void(std::size_t level, std::span<const std::size_t> any_of)>;
  explicit SourceSets(Backtrack backtrack) : backtrack_(std::move(backtrack)) {}

  Dependence& dependence() { return dependence_; }
  [[nodiscard]] const std::vector<Move>& MovesAt(std::size_t level) const {
    return levels_[level].moves;
  }

  // The run has come to a new level, or goes back to an old one.
  void Open(std::vector<Move> moves);
  void BackTo(std::size_t level);
  // At the latest level: a move that is asleep leads only to what other runs cover.
  void Sleep(const Move& move, const Footprints& footprints);
  [[nodiscard]] bool IsAsleep(const Move& move) const;
  // Ends the dependence's step, and returns the earlier ones that it races with.
  std::vector<std::size_t> EndStep(const sim::State& state, bool wakes_all = false);

  // Asks for a run with the latest step before the earlier one. False if no move there leads to it.
  bool Reverse(std::size_t earlier) const;
  void WantAll(std::size_t level) const;
  // Asks for each move of the level that `now` lacks, unless is_covered(move).
  void WantDisabled(std::size_t level, const std::vector<Move>& now,
                    const std::function<bool(const Move&)>& is_covered) const;

 private:
  struct Sleeper {
    Move move;
    Footprints footprints;
  };
  struct Level {
    std::vector<Move> moves;
    std::vector<Sleeper> asleep;
  };

  Backtrack backtrack_;
  Dependence dependence_;
  std::vector<Level> levels_;
  std::vector<Sleeper> still_asleep_;  // after the latest step
};

}  // namespace rmacheck::search
