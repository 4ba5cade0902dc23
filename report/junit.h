#pragma once

#include <string>

#include "report/report.h"

namespace rmacheck {

// A test case for each finding, and one that says whether the check was complete.
std::string FormatJunitReport(const Report& report);

}  // namespace rmacheck
