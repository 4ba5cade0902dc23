#pragma once

#include <iosfwd>

#include "report/report.h"

namespace rmacheck {

// The report for people.
void WriteTextReport(const Report& report, bool colour, std::ostream& out);

// Its parts, without colour.
void WriteFinding(const Report& report, std::size_t number, std::ostream& out);
void WriteSummary(const Report& report, std::ostream& out);
// How the finding came to light, and how to see it again.
std::string DescribeEvidence(const Report& report, std::size_t number);

}  // namespace rmacheck
