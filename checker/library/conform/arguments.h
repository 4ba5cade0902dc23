// The arguments of the player's calls.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "launch/player/script.h"

namespace rmacheck::conform {

using player::Argument;
using Arguments = std::vector<Argument>;
using Numbers = std::vector<std::int64_t>;

inline Argument Number(std::int64_t number) { return {.number = number}; }
inline Argument Constant(std::string_view name) {
  return {Argument::Kind::kConstant, 0, std::string(name)};
}
inline Argument String(std::string_view text) {
  return {Argument::Kind::kString, 0, std::string(text)};
}

inline Argument Array(const char* type, const Numbers& numbers) {
  Argument array{Argument::Kind::kArray, 0, type};
  for (const std::int64_t number : numbers) array.items.push_back(Number(number));
  return array;
}

}  // namespace rmacheck::conform
