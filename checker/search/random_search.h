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

// Each move gets a random priority when it appears, and keeps it until it is made. One that waits
// through k others has a chance of 1 / (k + 1), so stalls of every length occur (basic POS: Yuan,
// Yang and Gu, CAV 2018).
class PosScheduler {
 public:
  explicit PosScheduler(std::uint64_t seed) : random_(seed) {}

  const Move& Pick(const std::vector<Move>& moves) {
    std::vector<Waiting> waiting;
    for (const Move& move : moves) {
      const auto known = std::ranges::find(waiting_, move, &Waiting::move);
      waiting.push_back({move, known != waiting_.end() ? known->priority : random_()});
    }
    waiting_ = std::move(waiting);
    const auto highest = std::ranges::max_element(waiting_, {}, &Waiting::priority);
    const Move& picked = moves[highest - waiting_.begin()];
    waiting_.erase(highest);
    return picked;
  }

 private:
  struct Waiting {
    Move move;
    std::uint64_t priority;
  };

  std::mt19937_64 random_;
  std::vector<Waiting> waiting_;
};

// One actor after another makes a burst of moves. Half of the bursts are one move long, and one in
// six goes on until the actor has to wait, so a run can mix fine steps with long stalls.
class BurstScheduler {
 public:
  explicit BurstScheduler(std::uint64_t seed) : random_(seed) {}

  const Move& Pick(const std::vector<Move>& moves) {
    const Move* picked = left_ > 0 ? PickOne(moves, /*of_actor=*/true) : nullptr;
    if (picked == nullptr) {
      constexpr std::int64_t kLengths[] = {1, 1, 1, 1, 1, 1, 2, 2, 3, 5, INT64_MAX, INT64_MAX};
      left_ = kLengths[random_() % std::size(kLengths)];
      picked = PickOne(moves, /*of_actor=*/false);
      if (picked == nullptr) picked = PickOne(moves, /*of_actor=*/true);
      actor_ = picked->actor;
    }
    --left_;
    return *picked;
  }

 private:
  // Null if there is none.
  const Move* PickOne(const std::vector<Move>& moves, bool of_actor) {
    const Move* picked = nullptr;
    std::uint64_t seen = 0;
    for (const Move& move : moves) {
      if ((move.actor == actor_) == of_actor && random_() % ++seen == 0) picked = &move;
    }
    return picked;
  }

  std::mt19937_64 random_;
  Rank actor_ = -1;
  std::int64_t left_ = 0;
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
