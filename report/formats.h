// The forms that a report can take, each written by the file of its name.
#pragma once

#include <iosfwd>

#include <string>
#include "report/causes.h"
#include "report/report.h"

namespace rmacheck {

// The report for people.
void WriteTextReport(const Report& report, bool colour, std::ostream& out);

// Its parts, without colour.
void WriteOverview(const Report& report, std::ostream& out);  // of a suite
void WriteCause(const Report& report, const CauseOfFindings& each, std::ostream& out);
void WriteFinding(const Report& report, std::size_t number, std::ostream& out);
void WriteSummary(const Report& report, std::ostream& out);
// Without what a terminal would act on.
void WriteLine(std::ostream& out, std::string line);
// How the finding came to light, and how to see it again.
std::string DescribeEvidence(const Report& report, std::size_t number);

// One page that needs nothing else. report/page/ draws it from the data that this embeds.
std::string FormatHtmlReport(const Report& report);

// The report for programs, which docs/reports.md describes.
std::string FormatJsonReport(const Report& report);

// A test case for each finding, and one that says whether the check was complete.
std::string FormatJunitReport(const Report& report);

// SARIF 2.1.0.
std::string FormatSarifReport(const Report& report);

}  // namespace rmacheck
