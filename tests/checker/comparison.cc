#include "tests/checker/comparison.h"

#include <fmt/core.h>

#include <algorithm>

#include "tests/checker/findings.h"
#include "tests/checker/recording.h"
#include "traces/text/text.h"

namespace rmacheck::oracle {
namespace {

// Whether the gap is that of a race between these two lines.
bool NamesPair(const Trace& trace, const Gap& gap, int first, int second) {
  if (!gap.place || !gap.what.starts_with("a possible ")) return false;
  const int line = UserFrame(trace.info().sites[gap.place->site]).line;
  return (line == first || line == second) &&
         gap.what.find(fmt::format(" at p.c:{}:", first + second - line)) != std::string::npos;
}

// Unless the trace is `watched`, a load or store may rule a fault out, so a gap may stand for it.
void Judge(const std::string& text, const Recording& recording, bool watched,
           Comparison& comparison) {
  const Faults& faults = comparison.faults;
  const std::unique_ptr<Trace> trace = ParseText(text, "p.rmt");
  const Result result = Check(*trace);
  std::string unsound;
  std::set<std::set<int>> races;
  bool deadlock = false;
  bool observed = false;
  for (const ReportedFinding& reported : result.findings) {
    const sim::Finding& finding = reported.finding;
    const std::string label = Label(*trace, finding);
    if (!WitnessReproduces(*trace, reported)) unsound += "bad witness: " + label + "\n";
    if (finding.severity != sim::Severity::kError) continue;
    const bool is_race =
        finding.kind == sim::Kind::kRmaRace || finding.kind == sim::Kind::kBufferRace;
    const bool is_deadlock = finding.kind == sim::Kind::kDeadlock;
    if (!(is_race && !faults.races.empty()) && !(is_deadlock && faults.any()))
      unsound += fmt::format("false alarm: {} {}\n", sim::Name(finding.certainty), label);
    if (is_race) races.insert(LinesOf(*trace, finding));
    deadlock |= is_deadlock;
    observed |= finding.certainty == sim::Certainty::kObserved;
  }
  for (const Gap& gap : result.gaps) {
    if (gap.fatal && (watched || !faults.any() || !gap.what.starts_with("a possible ")))
      unsound += "inconclusive: " + gap.what + "\n";
    deadlock |= gap.what.starts_with("a possible deadlock");
  }
  std::string missed = faults.deadlock && !deadlock ? "missed deadlock\n" : "";
  for (const CallPair& pair : faults.races) {
    const int first = pair.first + 1;
    const int second = pair.second + 1;
    const auto names_it = [&](const Gap& gap) { return NamesPair(*trace, gap, first, second); };
    const bool found = recording.corrupted ? result.verdict(false) != Verdict::kClean
                                           : races.contains({first, second}) ||
                                                 std::ranges::any_of(result.gaps, names_it);
    if (!found) missed += fmt::format("missed race: {} {}\n", first, second);
  }
  if (!missed.empty()) comparison.missed += missed + text;
  if (!unsound.empty()) comparison.unsound += unsound + text;
  comparison.only_predicted = result.verdict(false) == Verdict::kFindings && !observed;
}

}  // namespace

Comparison Compare(std::uint64_t seed, Operands operands, bool timed) {
  for (Dice dice(seed);;) {
    const Program program = Generate(dice, operands);
    const std::optional<Recording> recording = Record(program, dice);
    if (!recording) continue;
    Comparison comparison{Enumerate(program, *recording)};
    for (const bool watched : {false, true})
      Judge(ToText(program, *recording, timed, watched), *recording, watched, comparison);
    return comparison;
  }
}

}  // namespace rmacheck::oracle
