#pragma once

#include <string>

#include "report/report.h"

namespace rmacheck {

// One page that needs nothing else. report/page/ draws it from the data that this embeds.
std::string FormatHtmlReport(const Report& report);

}  // namespace rmacheck
