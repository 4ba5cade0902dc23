#pragma once

#include <cstdint>
#include <functional>

namespace rmacheck::explore {

struct Progress {
  std::int64_t states = 0;
  std::int64_t moves = 0;
  std::int64_t bytes = 0;
  double seconds = 0;
};

struct Options {
  bool partial_order = true;
  bool symmetry = true;
  bool caching = true;
  bool fair = false;             // look for starvation
  bool strict = false;           // look for the warnings that are costly to find
  std::int64_t random_runs = 0;  // in place of an exhaustive search
  std::uint64_t seed = 1;
  double timeout_seconds = 0;                          // 0 is none
  std::int64_t most_bytes = 0;                         // 0 is most of what the machine has
  std::function<void(const Progress&)> show_progress;  // called a few times a second
};

}  // namespace rmacheck::explore
