// Joins the accounts of several runs: the schedules of one program, or the jobs of a suite.
#pragma once

#include <string>

#include "checker/result.h"

namespace rmacheck {

// The faults that happen are the same, in two accounts, if they have the same key.
std::string KeyOf(const TraceInfo& info, const sim::Finding& finding);

// The id of `site`, which is added if it is new.
SiteId Intern(Site site, std::vector<Site>& sites);

// Returns whether `total` has got a new finding or gap.
bool Merge(Account run, Account& total);

// Fills in the rest of `job` from `account`.
void AddJob(CheckedJob job, Account account, Account& suite);

void AddUp(const Coverage& run, Coverage& total);

}  // namespace rmacheck
