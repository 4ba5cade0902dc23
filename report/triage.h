// Sets aside the findings that suppressions or a baseline cover.
#pragma once

#include <string>
#include <vector>

#include "report/baseline.h"
#include "report/suppressions.h"

namespace rmacheck {

struct Triage {
  struct SetAside {
    ReportedFinding reported;
    std::string by;  // the suppression's place, or the baseline's name
  };

  std::vector<SetAside> suppressed;
  std::vector<SetAside> known;
  std::vector<std::string> unused;  // the places of suppressions
  int gone = 0;                     // findings that only the baseline has

  void Suppress(const std::vector<Suppression>& entries, const TraceInfo& info, Result& result);
  void Subtract(const Baseline& baseline, const std::string& name, const TraceInfo& info,
                Result& result);
};

}  // namespace rmacheck
