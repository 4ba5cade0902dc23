// One rank's window memory as its latest look found it, and as the looks before that did.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checker/library/data/sparse_bytes.h"
#include "sim/order/clock.h"

namespace rmacheck::bytes {

class WindowImage {
 public:
  struct Change {
    sim::Tick when = 0;
    std::int64_t address = 0;
    std::string old;
  };

  // `looks` were taken together, and a region that they leave out is no longer watched.
  void Update(std::span<const Event> looks, sim::Tick when);
  void ForgetBefore(sim::Tick when);

  // The watched region that holds all of `range`.
  [[nodiscard]] std::optional<ByteRange> RegionOf(ByteRange range) const;
  // These are empty unless one region holds all the bytes.
  [[nodiscard]] std::string Now(ByteRange range) const;
  [[nodiscard]] std::string Now(const ByteSet& bytes) const;
  [[nodiscard]] std::string At(sim::Tick when, ByteRange range) const;

  [[nodiscard]] bool HasChangedSince(sim::Tick when, ByteRange range) const;
  // Oldest first. They may include bytes that stayed the same.
  [[nodiscard]] const std::deque<Change>& changes() const { return changes_; }

 private:
  // Calls visit(bytes) with the range as each look since `when` found it, latest first.
  template <typename Visit>
  void GoBack(sim::Tick when, ByteRange range, const Visit& visit) const;

  std::map<ByteRange, SparseBytes> regions_;
  std::vector<ByteRange> watched_;  // sorted
  std::deque<Change> changes_;
};

}  // namespace rmacheck::bytes
