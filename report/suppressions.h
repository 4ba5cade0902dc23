// Findings that the user has chosen not to hear of. docs/ci.md has the format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "checker/result.h"

namespace rmacheck {

struct Suppression {
  std::string where;  // "FILE:LINE"
  // Patterns. An empty one matches anything.
  std::string kind;
  std::string function;
  std::string file;
  std::string library;
  // Patterns of a function or a place.
  std::string at;                    // of the user's line
  std::vector<std::string> callers;  // of that line, from the inside out
  std::vector<std::string> others;   // of the call paths of the other sides

  [[nodiscard]] bool Matches(const TraceInfo& info, const sim::Finding& finding) const;
};

// Throws InputError.
std::vector<Suppression> ParseSuppressions(std::string_view text, const std::string& name);

// `existing`, followed by an entry for each finding that it does not match. Throws InputError.
std::string ExtendSuppressions(std::string existing, const std::string& name, const TraceInfo& info,
                               const Result& result);

}  // namespace rmacheck
