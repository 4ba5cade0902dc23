// What the comparison of bytes has come to so far.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "checker/library/data/corruption.h"

namespace rmacheck::bytes {

struct Tally {
  std::function<void(Corruption)> report;
  std::int64_t compared = 0;  // operations, of which some bytes were judged
  std::set<std::string> spent_budgets;

  void Count(DataAccess& access) {
    const Family family = FamilyOf(access.place.op);
    const bool moves_data = family == Family::kOneSided || family == Family::kFileAccess;
    compared += !std::exchange(access.compared, true) && moves_data ? 1 : 0;
  }

  void AddTo(Sweep& sweep, DataAccess& access) {
    if (!sweep.Add(access)) spent_budgets.insert("the bytes of a call that has millions of blocks");
  }
};

}  // namespace rmacheck::bytes
