#include "cli/checking/sweep.h"

#include <fmt/core.h>
#include <iostream>

#include "checker/deadline.h"
#include "checker/merge.h"
#include "cli/recording/own_mpi.h"
#include "launch/interrupts.h"

namespace rmacheck {

Account SweepRanks(LaunchOptions& options, const Reporter& reporter,
                   const std::function<Account()>& check) {
  const std::vector<Rank> counts = CountsOfRanks(options);
  const LaunchOptions given = options;
  if (counts.size() == 1) options.launcher = OnOwnMpi(given, counts.front());
  if (counts.size() <= 1) return check();
  Account total;
  for (const Rank ranks : counts) {
    options.launcher = OnOwnMpi(given, ranks);
    Account account = check();
    const bool fails = reporter.HasNewError(account);
    const bool complete = std::ranges::none_of(account.result.gaps, &Gap::fatal);
    std::cerr << fmt::format("rmacheck: -n {}: {}\n", ranks,
                             fails      ? "fails"
                             : complete ? "no error"
                                        : "inconclusive");
    if (fails) {
      for (ReportedFinding& reported : account.result.findings) {
        if (IsError(reported))
          reported.finding.notes.push_back({fmt::format(
              "{} is the smallest of the counts of ranks {} that fails", ranks, given.ranks)});
      }
      return account;
    }
    for (Gap& gap : account.result.gaps) {
      if (gap.fatal) gap.what = fmt::format("with -n {}: {}", ranks, gap.what);
    }
    total.result.exploration = account.result.exploration;
    total.result.seconds += account.result.seconds;
    Merge(std::move(account), total);
    if (ranks != counts.back() && (Deadline::interrupted || InterruptRelay::Latest() != 0)) {
      total.result.gaps.push_back(
          {.what = "the larger counts of ranks, as it was interrupted", .fatal = true});
      break;
    }
  }
  return total;
}

}  // namespace rmacheck
