// A result, with all that it takes to put it into words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "checker/result.h"
#include "report/sources.h"
#include "report/triage.h"
#include "traces/printable.h"
#include "traces/trace.h"

namespace rmacheck {

struct Report {
  const TraceInfo& info;
  const Result& result;
  bool strict = false;
  std::vector<std::string> witness_files;  // by finding; empty where none was written
  Triage triage;
  Sources sources;

  [[nodiscard]] Verdict verdict() const { return result.verdict(strict); }
  [[nodiscard]] const Frame& FrameOf(const sim::CallInstance& place) const {
    return UserFrame(info.sites[place.site]);
  }

  [[nodiscard]] std::string Where(const sim::CallInstance& place) const {
    return sources.Where(FrameOf(place));
  }
  // Why the run cannot be called clean, whatever was found.
  [[nodiscard]] std::vector<std::string> Obstacles() const;
  // What no verdict on this run covers.
  [[nodiscard]] std::vector<std::string> Limits() const;
  // Both of those.
  [[nodiscard]] std::vector<std::string> Unchecked() const;
  [[nodiscard]] std::vector<std::string> Notes(const ReportedFinding& reported) const;
  // What the user could do to learn more.
  [[nodiscard]] std::vector<std::string> Hints() const;
};

std::string_view Name(Verdict verdict);

// "1 rank", "2 ranks".
std::string Count(std::int64_t count, std::string_view noun, std::string_view plural_ending = "s");

}  // namespace rmacheck
