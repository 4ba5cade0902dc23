#include "report/baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "report/kinds.h"
#include "traces/text/line.h"
#include "traces/text/vocabulary.h"

namespace rmacheck {
namespace {

constexpr std::string_view kBaselineMark = "rmacheck-baseline";

// A side's own frame, and then its callers.
using SideFrames = std::vector<std::string>;

std::string Spell(std::string_view severity, std::string_view kind,
                  const std::vector<SideFrames>& sides) {
  std::string line = fmt::format("{} {}", severity, kind);
  for (const SideFrames& side : std::set(sides.begin(), sides.end())) {
    for (const std::string& frame : side)
      line += (&frame == side.data() ? " side=" : " from=") + text::Quote(frame);
  }
  return line;
}

}  // namespace

std::string FingerprintOf(const TraceInfo& info, const sim::Finding& finding, Callers callers) {
  std::vector<SideFrames> sides;
  for (const sim::Location& location : finding.sides) {
    SideFrames& side = sides.emplace_back();
    for (const Frame& frame : CallPath(info.sites[location.place.site])) {
      side.push_back(fmt::format("{}@{}", frame.function,
                                 BaseName(frame.file.empty() ? frame.module : frame.file)));
    }
    side.front().insert(0, location.name() + '@');
    if (callers == Callers::kWithout) side.resize(1);
  }
  return Spell(sim::Name(finding.severity), sim::Name(finding.kind), sides);
}

Baseline TakeBaseline(const TraceInfo& info, const Result& result) {
  Baseline baseline;
  for (const ReportedFinding& reported : result.findings)
    ++baseline[FingerprintOf(info, reported.finding)];
  return baseline;
}

std::string FormatBaseline(const Baseline& baseline) {
  std::string text = fmt::format("{} 1\n", kBaselineMark);
  for (const auto& [fingerprint, count] : baseline) {
    for (int copy = 0; copy < count; ++copy) text += fingerprint + '\n';
  }
  return text;
}

Baseline ParseBaseline(std::string_view text, const std::string& name) {
  Baseline baseline;
  const std::vector<std::string> kinds = KindNames();
  const auto add = [&](const text::Line& line, const std::vector<text::Word>& words) {
    const text::Piece& severity = words[0].name;
    if (words.size() < 3 || (severity.text != "error" && severity.text != "warning"))
      line.Fail(severity.offset, "expected a line that --write-baseline has written");
    if (std::ranges::count(kinds, words[1].name.text) == 0)
      line.FailUnknown(words[1].name, "a kind of finding", kinds);
    std::vector<SideFrames> sides;
    for (const text::Word& word : std::span(words).subspan(2)) {
      if (word.name.text == "side") {
        sides.emplace_back();
      } else if (word.name.text != "from" || sides.empty()) {
        line.Fail(word.name.offset,
                  "expected side=CALL@FUNCTION@FILE, or from=FUNCTION@FILE after it");
      }
      sides.back().push_back(word.value.text);
    }
    ++baseline[Spell(severity.text, words[1].name.text, sides)];
  };
  text::ForEachEntry(text, name, kBaselineMark, add);
  return baseline;
}

}  // namespace rmacheck
