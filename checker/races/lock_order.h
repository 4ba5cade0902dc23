// Which locks are held while waiting for what. Most nestings can be ruled out as deadlocks by that.
#pragma once

#include <optional>
#include <set>
#include <utility>

#include "sim/core/access.h"

namespace rmacheck {

class LockOrder {
 public:
  // `wanted` is empty for a wait on another rank.
  void Add(sim::LockName held, std::optional<sim::LockName> wanted) {
    edges_.emplace(held, wanted);
  }

  // The locks, as they were held, whose holder may wait for something that leads back to them.
  [[nodiscard]] std::set<sim::LockName> Risky() const;

 private:
  std::set<std::pair<sim::LockName, std::optional<sim::LockName>>> edges_;
};

}  // namespace rmacheck
