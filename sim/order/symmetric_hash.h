// A state as a set of facts about actors, hashed so that renaming interchangeable actors does not
// change the hash.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/core/hash.h"
#include "sim/order/clock.h"

namespace rmacheck::sim {

inline constexpr Rank kNobody = -1;

class SymmetricHash {
 public:
  // Starts afresh. Actors of one colour are interchangeable; colour 0 is for those with no equal.
  void Reset(std::span<const std::uint64_t> colours);

  // The order of facts does not count. `what` must not depend on any actor's number.
  void Add(std::uint64_t what, Rank actor) {
    if (IsFixed(actor)) {
      total_ += Mix(what, actor, 0);
    } else {
      colours_[actor] += Mix(what, 1, 1);
    }
  }
  void Add(std::uint64_t what, Rank first, Rank second, Rank third = kNobody);

  // Raw clocks would keep all states apart. What counts of one is which marked moments it has
  // observed. All marks come before any clock or ordinal.
  void Mark(Stamp moment);
  [[nodiscard]] bool has_marks() const { return !marks_.empty(); }
  // How many of its actor's marks lie at or before `moment`.
  [[nodiscard]] std::int64_t OrdinalOf(Stamp moment) const;
  void AddClock(std::uint64_t what, const Clock& clock, Rank first, Rank second = kNobody) {
    if (has_marks()) AddMarksObserved(what, clock, first, second);
  }

  // Equal for equal states under a renaming, except for rare regular shapes that it keeps apart.
  std::uint64_t Digest();
  // After Digest: whether swapping the two leaves the state as it is. It may miss that.
  [[nodiscard]] bool AreInterchangeable(Rank a, Rank b) const {
    return !IsFixed(a) && !IsFixed(b) && !is_linked_[a] && !is_linked_[b] &&
           colours_[a] == colours_[b];
  }

 private:
  struct Edge {
    std::uint64_t what = 0;
    Rank ends[3] = {kNobody, kNobody, kNobody};
  };

  [[nodiscard]] bool IsFixed(Rank actor) const {
    return static_cast<std::size_t>(actor) >= classes_.size() || classes_[actor] == 0;
  }
  void AddMarksObserved(std::uint64_t what, const Clock& clock, Rank first, Rank second);
  std::uint64_t Refine();
  std::size_t CountColours();

  std::span<const std::uint64_t> classes_;
  std::vector<std::uint64_t> colours_;
  std::vector<std::uint64_t> scratch_;
  std::vector<Edge> edges_;
  std::vector<char> is_linked_;
  std::vector<Rank> linked_;
  std::vector<Stamp> marks_;  // sorted
  std::uint64_t total_ = 0;
};

}  // namespace rmacheck::sim
