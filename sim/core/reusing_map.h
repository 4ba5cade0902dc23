// Maps whose assignment assigns to the values that both sides have. The standard ones build every
// value anew, which is most of the cost of restoring a snapshot.
#pragma once

#include <map>

namespace rmacheck::sim {

template <typename Key, typename Value>
struct ReusingMap : std::map<Key, Value> {
  ReusingMap() = default;
  ReusingMap(const ReusingMap&) = default;
  ReusingMap(ReusingMap&&) noexcept = default;
  ReusingMap& operator=(ReusingMap&&) noexcept = default;

  ReusingMap& operator=(const ReusingMap& other) {
    if (this == &other) return *this;
    auto mine = this->begin();
    for (const auto& entry : other) {
      while (mine != this->end() && mine->first < entry.first) mine = this->erase(mine);
      if (mine != this->end() && mine->first == entry.first) {
        (mine++)->second = entry.second;
      } else {
        this->insert(mine, entry);
      }
    }
    this->erase(mine, this->end());
    return *this;
  }
};

}  // namespace rmacheck::sim
