// The causes of a report's findings, as every format shows them.
#pragma once

#include <string>
#include <vector>

#include "report/report.h"

namespace rmacheck {

struct CauseOfFindings {
  Cause cause;
  std::vector<std::size_t> findings;  // their positions in the result
};

// In the order of their first findings.
std::vector<CauseOfFindings> ListCauses(const Result& result);
// "app.c:19: use MPI_Win_flush in place of MPI_Win_flush_local".
std::string DescribeCause(const Report& report, const Cause& cause);
// How the change was tried, and what came of that.
std::string DescribeProof(const Report& report, const CauseOfFindings& each);

}  // namespace rmacheck
