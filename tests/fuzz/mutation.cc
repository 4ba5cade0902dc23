#include "tests/fuzz/mutation.h"

#include <algorithm>
#include <cstdint>
#include <random>

namespace rmacheck::fuzz {
namespace {

using Random = std::mt19937;

std::size_t StartOfSomeLine(const std::string& text, Random& random) {
  return text.rfind('\n', random() % (text.size() + 1)) + 1;
}

std::string LineAt(const std::string& text, std::size_t start) {
  return text.substr(start, text.find('\n', start) - start) + '\n';
}

std::int64_t SomeNumber(Random& random) {
  constexpr int kBits[] = {7, 8, 16, 20, 31, 32, 38, 40, 47, 56, 59, 60, 61, 62, 63};
  if (random() % 3 == 0) return static_cast<int>(random() % 10) - 1;
  const std::uint64_t number =
      (std::uint64_t{1} << kBits[random() % std::size(kBits)]) - random() % 2;
  return static_cast<std::int64_t>(random() % 5 == 0 ? -number : number);
}

}  // namespace

std::string MutateText(std::string text, unsigned seed) {
  Random random(seed);
  const std::size_t start = StartOfSomeLine(text, random);
  const std::string line = LineAt(text, start);
  switch (random() % 6) {
    case 0:
      return text.erase(start, line.size());
    case 1:
      text.erase(start, line.size());
      [[fallthrough]];
    case 2:
      return text.insert(StartOfSomeLine(text, random), line);
    default:
      break;
  }
  // Not the rank that a line begins with.
  const std::size_t first = text.find_first_of("0123456789", start + 2 + random() % line.size());
  if (first == text.npos) return text;
  const std::size_t begin = text.find_last_not_of("0123456789abcdefx", first) + 1;
  const std::size_t end = text.find_first_not_of("0123456789abcdefx", first);
  return text.replace(begin, end - begin, std::to_string(SomeNumber(random)));
}

std::string CrossTexts(std::string text, const std::string& other, unsigned seed) {
  Random random(seed);
  std::string lines;
  const std::size_t start = StartOfSomeLine(other, random);
  for (std::size_t left = 1 + random() % 3; left > 0 && start + lines.size() < other.size(); --left)
    lines += LineAt(other, start + lines.size());
  return text.insert(StartOfSomeLine(text, random), lines);
}

}  // namespace rmacheck::fuzz
