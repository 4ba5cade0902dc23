// Whose turn it is, what time it is, and every other choice that the seed makes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <set>
#include <vector>

#include "traces/event.h"

namespace rmacheck::mpilib {

// Time passes in rounds, in each of which every rank has one turn.
class Scheduler {
 public:
  // Without a seed, the library makes no choice that it need not, as someone else steers it.
  Scheduler(Rank ranks, std::optional<std::uint64_t> seed);

  // Nothing once the job is over.
  std::optional<Rank> Next();
  void EndRound();
  // A rank has got past what it was waiting for.
  void NoteProgress() { still_rounds_ = 0; }
  // One that has `failed` takes the job with it, once the others have shown where they stand.
  void End(Rank rank, int status, bool failed);

  [[nodiscard]] Rank ranks() const { return static_cast<Rank>(ended_.size()); }
  [[nodiscard]] std::int64_t round() const { return round_; }
  [[nodiscard]] bool HasEnded(Rank rank) const { return ended_[rank]; }
  [[nodiscard]] bool HasSucceeded() const {
    return status_ == 0 && std::ranges::count(ended_, false) == 0;
  }
  [[nodiscard]] bool is_steered() const { return steered_; }
  // For a job that is over. It says so if the ranks were stuck.
  [[nodiscard]] int Conclude() const;

  bool Chance(std::uint64_t one_in) { return !steered_ && random_() % one_in == 0; }
  std::size_t Pick(std::size_t count) { return count > 1 ? random_() % count : 0; }
  // Whether a rank loses its turn at a call that it could go on from.
  bool Interrupts() {
    return Chance(std::min(calls_per_turn_ + ++calls_ / ranks() / 16, kLongestTurn));
  }

  // MPI lets many calls block that need not. Such a call blocks by chance, and only for a few
  // rounds: the check of the trace finds what could deadlock, and this way it sees the whole run.
  [[nodiscard]] std::int64_t ChoosePatience() {
    return round_ + (Chance(2) ? kRoundsOfPatience : 0);
  }
  [[nodiscard]] bool IsOver(std::int64_t patience) const { return round_ >= patience; }

  [[nodiscard]] double now() const { return now_; }
  void AdvanceTo(double time) { now_ = std::max(now_, time); }
  // When no rank can go on, time skips to the earliest of these.
  std::multiset<double> alarms;
  std::vector<void (*)()> at_end_of_round;

 private:
  static constexpr std::uint64_t kLongestTurn = 512;
  static constexpr std::int64_t kRoundsOfPatience = 4;

  std::mt19937_64 random_;
  bool steered_;
  std::uint64_t calls_per_turn_;
  std::uint64_t calls_ = 0;
  std::vector<bool> ended_;
  std::vector<Rank> order_;
  std::size_t position_ = 0;
  std::int64_t round_ = 0;
  std::int64_t still_rounds_ = 0;
  std::optional<std::int64_t> last_round_;
  double now_ = 0;
  int status_ = 0;
};

}  // namespace rmacheck::mpilib
