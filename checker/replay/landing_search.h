// Which of the transfers in flight a fetch saw, judged by the value that it recorded.
#pragma once

#include <vector>

#include "checker/replay/values.h"

namespace rmacheck::replay {

bool Overlap(const Transfer& a, const Transfer& b);
bool SameOrigin(const Transfer& a, const Transfer& b);
// By one origin, to some of the same bytes. A replay tries that order first, whatever the hints
// allow, as libraries keep it. No happens-before edge comes of that.
bool IssuedBefore(const Transfer& a, const Transfer& b);
bool IsCompareAndSwap(const Transfer& transfer);
// What the transfer's bytes hold once it has landed.
Value After(const Transfer& transfer, const Value& before, bool big_endian);

// Searches for the transfers in flight that, landed in some order, lead to the value fetched.
class LandingSearch {
 public:
  LandingSearch(const Values& values, const Transfer& fetch, bool big_endian);

  bool Search(const Value& current);
  // Whether one step explains it, and another would as well.
  [[nodiscard]] bool Ambiguous(const Value& current);

  [[nodiscard]] bool gave_up() const { return budget_ < 0; }
  [[nodiscard]] const std::vector<const Transfer*>& path() const { return path_; }
  [[nodiscard]] const std::vector<const Transfer*>& candidates() const { return candidates_; }

 private:
  [[nodiscard]] bool Taken(const Transfer* transfer) const;
  [[nodiscard]] bool CanLand(const Transfer& transfer, const Value& current) const;

  const Transfer& fetch_;
  bool big_endian_;
  std::vector<const Transfer*> candidates_;
  std::vector<const Transfer*> path_;
  int budget_ = 256;
};

}  // namespace rmacheck::replay
