#pragma once

#include <random>

#include "checker/search/system.h"

namespace rmacheck::search {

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
    std::uint64_t equals = 0;
    for (const Move& move : moves) {
      if (priorities_[move.actor] > priorities_[picked->actor]) equals = 0;
      if (priorities_[move.actor] >= priorities_[picked->actor] && random_() % ++equals == 0)
        picked = &move;
    }
    if (random_() % patience_ == 0) priorities_[picked->actor] = random_() >> 1;
    return *picked;
  }

 private:
  std::mt19937_64 random_;
  std::vector<std::uint64_t> priorities_;
  std::uint64_t patience_;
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
