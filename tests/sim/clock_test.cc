// Clocks that share their storage behave as plain vectors of ticks do, at any number of ranks.
#include "sim/order/clock.h"

#include <gtest/gtest.h>

#include <random>

namespace rmacheck::sim {
namespace {

using Plain = std::vector<Ticks>;

void Join(Plain& mine, const Plain& theirs, Order order) {
  for (std::size_t rank = 0; rank < mine.size(); ++rank) {
    if (order == Order::kForced)
      mine[rank].forced = std::max(mine[rank].forced, theirs[rank].forced);
    mine[rank].observed = std::max(mine[rank].observed, theirs[rank].observed);
  }
}

// A few ranks, spread over the job, and copies of their clocks.
class Job {
 public:
  static constexpr std::size_t kOwners = 6;
  static constexpr std::size_t kClocks = 10;

  Job(Rank ranks, unsigned seed) : ranks_(ranks), chance_(seed), plain_(kClocks, Plain(ranks)) {
    for (std::size_t owner = 0; owner < kOwners; ++owner) {
      owners_.push_back(static_cast<Rank>(owner * (ranks - 1) / (kOwners - 1)));
      clocks_.emplace_back(owners_.back());
    }
    clocks_.resize(kClocks);
  }

  void Step() {
    const std::size_t a = chance_() % kClocks;
    const std::size_t b = chance_() % kClocks;
    const unsigned action = chance_() % 8;
    if (action < 3 && a < kOwners) {
      Ticks& own = plain_[a][owners_[a]];
      own.observed = ++own.forced;
      clocks_[a].Advance(own.forced);
    } else if (action < 3) {
      clocks_[a] = clocks_[b];
      plain_[a] = plain_[b];
    } else if (action == 3) {
      Meet();
    } else if (a != b) {
      const Order order = action == 4 ? Order::kLucky : Order::kForced;
      clocks_[a].Join(clocks_[b], order);
      Join(plain_[a], plain_[b], order);
    }
  }

  void Compare() const {
    const std::vector<Tick> least =
        Clock::ForcedByAll({&clocks_[0], &clocks_[3], &clocks_[5]}, ranks_);
    for (const Rank owner : owners_) {
      for (const Rank rank : {owner, std::max(owner - 1, 0)}) {
        for (std::size_t clock = 0; clock < kClocks; ++clock) {
          ASSERT_EQ(clocks_[clock].Forced(rank), plain_[clock][rank].forced);
          ASSERT_EQ(clocks_[clock].Observed(rank), plain_[clock][rank].observed);
        }
        ASSERT_EQ(least[rank], std::min({plain_[0][rank].forced, plain_[3][rank].forced,
                                         plain_[5][rank].forced}));
      }
    }
  }

 private:
  // The first three meet at a barrier.
  void Meet() {
    ClockUnion all;
    Plain total(ranks_);
    for (std::size_t owner = 0; owner < 3; ++owner) {
      all.Add(clocks_[owner]);
      Join(total, plain_[owner], Order::kForced);
    }
    for (std::size_t owner = 0; owner < 3; ++owner) {
      clocks_[owner].Adopt(all.clock());
      plain_[owner] = total;
    }
  }

  Rank ranks_;
  std::mt19937 chance_;
  std::vector<Rank> owners_;
  std::vector<Clock> clocks_;
  std::vector<Plain> plain_;
};

TEST(Clock, AgreesWithPlainVectors) {
  for (const Rank ranks : {6, 16, 17, 40, 300, 5000}) {
    for (unsigned seed = 1; seed <= 30; ++seed) {
      SCOPED_TRACE(testing::Message() << ranks << " ranks, seed " << seed);
      Job job(ranks, seed);
      for (int step = 0; step < 200; ++step) {
        job.Step();
        ASSERT_NO_FATAL_FAILURE(job.Compare());
      }
    }
  }
}

// Each rank in a ring meets the same nodes that its neighbour met a sweep earlier.
TEST(Clock, NewsMovesOneRankASweep) {
  constexpr Rank kRanks = 600;
  constexpr Tick kSweeps = 320;
  std::vector<Clock> clocks;
  clocks.reserve(kRanks);
  for (Rank rank = 0; rank < kRanks; ++rank) clocks.emplace_back(rank);
  for (Tick sweep = 1; sweep <= kSweeps; ++sweep) {
    for (Clock& clock : clocks) clock.Advance(sweep);
    const std::vector<Clock> sent = clocks;
    for (Rank rank = 0; rank < kRanks; ++rank) {
      clocks[rank].Join(sent[(rank + 1) % kRanks]);
      clocks[rank].Join(sent[(rank + kRanks - 1) % kRanks]);
    }
    const auto rank = static_cast<Rank>(sweep * 37 % kRanks);
    for (Rank other = 0; other < kRanks; ++other) {
      const Rank distance = std::min(std::abs(rank - other), kRanks - std::abs(rank - other));
      ASSERT_EQ(clocks[rank].Forced(other), std::clamp<Tick>(sweep + 1 - distance, 0, sweep))
          << "sweep " << sweep << ", rank " << other;
    }
  }
}

}  // namespace
}  // namespace rmacheck::sim
