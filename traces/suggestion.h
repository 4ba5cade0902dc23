// What a mistyped word was meant to be.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rmacheck {

inline std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

// Null if none is close. The words are compared as `simplify` gives them.
template <typename Simplify = std::identity>
const std::string* FindClosest(const std::string& word, std::span<const std::string> known,
                               Simplify simplify = {}) {
  const auto& simple = simplify(word);
  const std::string* closest = nullptr;
  std::size_t least = 2 + simple.size() / 4;
  for (const std::string& candidate : known) {
    const std::size_t distance = EditDistance(simple, simplify(candidate));
    if (distance >= least) continue;
    least = distance;
    closest = &candidate;
  }
  return closest;
}

}  // namespace rmacheck
