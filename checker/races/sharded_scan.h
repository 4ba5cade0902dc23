// A survey by several threads or processes. Each follows all the calls, but keeps only the accesses
// to its share. Where the others find races, the first surveys those stripes again, so the result
// is that of a survey by one.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "checker/races/race_scan.h"

namespace rmacheck {

// What the survey of a share has to tell.
struct Screening {
  bool finished = false;
  std::int64_t events = 0;
  Contests contests;
};

Screening Screen(const Trace& trace, const Share& share, const Deadline& deadline);

// Those who screen the shares from 1 on.
struct Helpers {
  int count = 0;
  std::function<std::vector<Screening>()> collect;  // waits for them all
};

// Without helpers it uses threads, where that pays.
Survey SurveyInShares(const Trace& trace, const Lines& lines, const Deadline& deadline,
                      const Helpers& helpers);

}  // namespace rmacheck
