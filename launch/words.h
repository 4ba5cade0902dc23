#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace rmacheck {

// As exec takes them.
inline std::vector<char*> NullTerminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::transform(words.begin(), words.end(), pointers.begin(),
                 [](auto& word) { return word.data(); });
  return pointers;
}

}  // namespace rmacheck
