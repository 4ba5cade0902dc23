#pragma once

#include <string>

#include "report/report.h"

namespace rmacheck {

// SARIF 2.1.0.
std::string FormatSarifReport(const Report& report);

}  // namespace rmacheck
