// The findings that were there before, so that only new ones fail. docs/ci.md has the format.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "checker/result.h"

namespace rmacheck {

enum class Callers : std::uint8_t { kWithout, kWith };

// The same wherever the lines move: the kind and severity, and each side's call, function and file,
// and the function and file of each of its callers.
std::string FingerprintOf(const TraceInfo& info, const sim::Finding& finding,
                          Callers callers = Callers::kWith);

// How many findings had each fingerprint.
using Baseline = std::map<std::string, int>;

Baseline TakeBaseline(const TraceInfo& info, const Result& result);
std::string FormatBaseline(const Baseline& baseline);
// Throws InputError.
Baseline ParseBaseline(std::string_view text, const std::string& name);

}  // namespace rmacheck
