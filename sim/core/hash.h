#pragma once

#include <cstdint>
#include <initializer_list>

namespace rmacheck::sim {

// Hashes a sequence of integers, with SplitMix64's finaliser.
template <typename... Integers>
constexpr std::uint64_t Hash(Integers... values) {
  std::uint64_t hash = 0;
  for (const std::uint64_t value : {static_cast<std::uint64_t>(values)...}) {
    hash += value + 0x9e3779b97f4a7c15;
    hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ (hash >> 27)) * 0x94d049bb133111eb;
    hash ^= hash >> 31;
  }
  return hash;
}

// Hashes a few integers, at one multiplication each.
template <typename... Integers>
constexpr std::uint64_t Mix(std::uint64_t hash, Integers... values) {
  __extension__ using Wide = unsigned __int128;
  const auto step = [](std::uint64_t sum, std::uint64_t value) {
    const Wide product = Wide{sum ^ 0xa0761d6478bd642f} * (value ^ 0xe7037ed1a0b428db);
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  };
  ((hash = step(hash, static_cast<std::uint64_t>(values))), ...);
  return hash;
}

}  // namespace rmacheck::sim
