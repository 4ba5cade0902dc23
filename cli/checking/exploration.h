// Reruns a program until every class of its schedules has been run, or a budget is spent.
#pragma once

#include "cli/checking/steered_launch.h"
#include "cli/checking/verdict.h"

namespace rmacheck {

struct ExploreOptions : ProgramOptions, ReportOptions {
  std::int64_t bound = 0;
  bool has_bound = false;
  std::int64_t random_runs = 0;
  std::int64_t runs = 0;  // 0 for no limit
  bool fail = false;
  bool resume = false;
};

// It goes on past the findings that `reporter` sets aside. `program` is the first word of the
// user's own command.
Account Explore(const ExploreOptions& options, const std::string& program,
                const Reporter& reporter);

}  // namespace rmacheck
