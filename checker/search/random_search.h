#pragma once

#include <numeric>
#include <random>

#include "checker/search/system.h"

namespace rmacheck::search {

// Any of the moves of the actor with the highest priority.
inline const Move& PickHighest(const std::vector<Move>& moves, const Move& first,
                               const std::vector<std::uint64_t>& priorities,
                               std::mt19937_64& random) {
  const Move* picked = &first;
  std::uint64_t equals = 0;
  for (const Move& move : moves) {
    if (priorities[move.actor] > priorities[picked->actor]) equals = 0;
    if (priorities[move.actor] >= priorities[picked->actor] && random() % ++equals == 0)
      picked = &move;
  }
  return *picked;
}

// Uniform choice seldom keeps one actor waiting for long, which many bugs need. So most runs give
// the actors priorities, and now and then send the one that moved to the back (after PCT:
// Burckhardt, Kothari, Musuvathi and Nagarakatte, ASPLOS 2010).
class PriorityScheduler {
 public:
  PriorityScheduler(std::uint64_t seed, Rank actors) : random_(seed), priorities_(actors + 1) {
    for (std::uint64_t& priority : priorities_) priority = random_() >> 1;
    patience_ = 1 << (random_() % 7);
  }

  const Move& Pick(const std::vector<Move>& moves) {
    const Move* picked = &moves[random_() % moves.size()];
    if (patience_ == 1) return *picked;
    picked = &PickHighest(moves, *picked, priorities_, random_);
    if (random_() % patience_ == 0) priorities_[picked->actor] = random_() >> 1;
    return *picked;
  }

 private:
  std::mt19937_64 random_;
  std::vector<std::uint64_t> priorities_;
  std::uint64_t patience_;
};

// PCT itself. The actors have random priorities, and at `depth` - 1 random steps the one that moves
// drops below all others. A run of at most `steps` steps then meets a bug that needs `depth`
// orderings with a probability of at least 1 / (actors * steps^(depth - 1)).
class PctScheduler {
 public:
  PctScheduler(std::uint64_t seed, Rank actors, int depth, std::int64_t steps)
      : random_(seed), priorities_(actors) {
    std::iota(priorities_.begin(), priorities_.end(), depth);
    std::ranges::shuffle(priorities_, random_);
    for (int change = 1; change < depth; ++change) changes_.push_back(random_() % steps);
  }

  const Move& Pick(const std::vector<Move>& moves) {
    const Move* const picked = &PickHighest(moves, moves.front(), priorities_, random_);
    const auto change = std::ranges::find(changes_, step_++);
    if (change != changes_.end()) priorities_[picked->actor] = change - changes_.begin();
    return *picked;
  }

 private:
  std::mt19937_64 random_;
  std::vector<std::uint64_t> priorities_;
  std::vector<std::uint64_t> changes_;
  std::uint64_t step_ = 0;
};

// Makes the moves that pick(moves) chooses, until the run may end or `path` has `longest` moves.
template <TransitionSystem System, typename Pick>
void RunAtRandom(System& system, typename System::State& state, Path& path, std::size_t longest,
                 const Pick& pick) {
  for (std::vector<Move> moves; !system.ListMoves(state, path, moves) && path.size() < longest;) {
    path.push_back(pick(moves));
    system.Make(state, path);
  }
}

}  // namespace rmacheck::search
