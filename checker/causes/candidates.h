// The changes that might remove a finding, the cheapest first.
#pragma once

#include <vector>

#include "checker/causes/repair.h"
#include "checker/causes/surroundings.h"

namespace rmacheck::causes {

// Whether it is about two calls that more order would keep apart.
bool IsOfOrder(const sim::Finding& finding);

// For such a finding.
std::vector<Repair> CandidatesFor(const TraceInfo& info, const Surroundings& a,
                                  const Surroundings& b);

// For any finding of a subject that can be run again, since a change may then alter its values.
// `run` shows the finding, whose sites are those of `of_finding`.
std::vector<Repair> CandidatesForRerun(const Trace& run, const TraceInfo& of_finding,
                                       const sim::Finding& finding);

}  // namespace rmacheck::causes
