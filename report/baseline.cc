#include "report/baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/kinds.h"
#include "traces/text/line.h"
#include "traces/text/vocabulary.h"

namespace rmacheck {
namespace {

constexpr std::string_view kBaselineMark = "rmacheck-baseline";

std::string Spell(std::string_view severity, std::string_view kind,
                  const std::set<std::string>& sides) {
  std::string line = fmt::format("{} {}", severity, kind);
  for (const std::string& side : sides) line += " side=" + text::Quote(side);
  return line;
}

}  // namespace

std::string FingerprintOf(const TraceInfo& info, const sim::Finding& finding) {
  std::set<std::string> sides;
  for (const sim::Location& side : finding.sides) {
    const Frame& frame = UserFrame(info.sites[side.place.site]);
    sides.insert(fmt::format("{}@{}@{}", side.name(), frame.function,
                             BaseName(frame.file.empty() ? frame.module : frame.file)));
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
    std::set<std::string> sides;
    for (const text::Word& word : std::span(words).subspan(2)) {
      if (word.name.text != "side") line.Fail(word.name.offset, "expected side=CALL@FUNCTION@FILE");
      sides.insert(word.value.text);
    }
    ++baseline[Spell(severity.text, words[1].name.text, sides)];
  };
  text::ForEachEntry(text, name, kBaselineMark, add);
  return baseline;
}

}  // namespace rmacheck
