// What each kind of finding means, for `explain` and for SARIF's rules.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/core/finding.h"

namespace rmacheck {

struct KindDescription {
  std::string_view summary;
  std::string_view meaning;
  std::string_view example;
  std::string_view cure;
};

const KindDescription& DescriptionOf(sim::Kind kind);

// In the order of sim::Kind.
std::vector<std::string> KindNames();

}  // namespace rmacheck
