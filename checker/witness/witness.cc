#include "checker/witness/witness.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "checker/races/race_scan.h"
#include "traces/printable.h"
#include "traces/text/text.h"

namespace rmacheck {
namespace {

bool IsNamed(const sim::Finding& finding, const sim::CallInstance& place) {
  const auto names = [&](const sim::Location& location) { return location.place.SameCall(place); };
  return std::ranges::any_of(finding.sides, names) || std::ranges::any_of(finding.context, names);
}

std::vector<Event> Assemble(const sim::Finding& finding, std::span<const Event> prologue,
                            const Schedule& schedule, bool without_bystanders) {
  std::vector<Event> events(prologue.begin(), prologue.end());
  for (const RecordedCall& call : schedule.calls) {
    const bool plain_transfer =
        FamilyOf(call.event.op) == Family::kOneSided && call.event.form != Form::kRequest;
    if (!without_bystanders || !plain_transfer || IsNamed(finding, call.place))
      events.push_back(call.event);
  }
  std::vector<bool> accounted_for = schedule.ended;
  for (const RecordedCall& call : schedule.unfinished) {
    events.push_back(call.event);
    events.back().flags |= flag::kUnfinished;
    accounted_for[call.event.rank] = true;
  }
  for (Rank rank = 0; rank < std::ssize(accounted_for); ++rank) {
    if (!accounted_for[rank]) events.push_back(CutEvent(rank, "the witness ends here"));
  }
  for (Event& event : events) {
    event.entered = event.returned = 0;
    // The writes that explained these values may be among the calls left out.
    if (without_bystanders && FamilyOf(event.op) == Family::kOneSided)
      event.flags &= ~flag::kHasFetched;
  }
  return events;
}

}  // namespace

Schedule RecordedSchedule(const TraceSlice& slice) {
  return {{slice.calls.begin(), slice.calls.end()}, slice.unfinished, slice.ended};
}

TraceInfo WitnessHeader(const TraceInfo& info) {
  return {.ranks = info.ranks,
          .threads = info.threads,
          .has_accesses = info.has_accesses,
          .instrumented = info.instrumented,
          .separate = info.separate,
          .file_model = info.file_model,
          .library = info.library,
          .command = info.command,
          .big_endian = info.big_endian,
          .sites = info.sites};
}

std::string Headline(const sim::Finding& finding) {
  return fmt::format("{}: {}", sim::Name(finding.kind), finding.message);
}

std::string TimedWitness(const Trace& trace, const std::string& headline) {
  std::ostringstream text;
  WriteText(trace, text);
  // The headline tells a witness from a dump, which must not be removed as one.
  std::string whole = std::move(text).str();
  return whole.insert(whole.find('\n') + 1, "# " + Printable(headline) + '\n');
}

std::string StateFinding(const TraceInfo& info, const sim::Finding& finding) {
  std::vector<Event> events;
  const auto add = [&](Op op, const sim::CallInstance& place, std::string text) {
    events.push_back({.op = op,
                      .rank = place.rank,
                      .site = place.site,
                      .details = std::make_shared<Details>(Details{.text = std::move(text)})});
  };
  const sim::CallInstance& first = finding.sides.front().place;
  for (const sim::Location& side : finding.sides)
    add(Op::kNote, side.place, side.name() + " " + side.detail);
  for (const sim::Note& note : finding.notes) add(Op::kNote, first, note.before);
  add(Op::kFault, first, Headline(finding));
  return FormatSchedule(WitnessHeader(info), events, "It takes the whole recording to show this.");
}

Witness WriteWitness(const TraceInfo& info, const Lines& lines, const sim::Finding& finding,
                     std::span<const Event> prologue, bool minimised, const Schedule& schedule) {
  TraceInfo header = WitnessHeader(info);
  if (finding.kind == sim::Kind::kAssertion) header.death = info.death;
  // Only what came of it, past the witness's end, makes such a race an error.
  if (std::ranges::any_of(finding.sides,
                          [](const auto& side) { return side.place.op == Op::kStat; }))
    header.failure = "the run goes wrong after a test for a file";
  const auto reproduces = [&](const std::vector<Event>& events) {
    return ScanTrace(*MakeTrace(header, events), lines, {})
        .findings.Covers(lines.KeyOf(finding), finding.severity);
  };
  std::vector<Event> events = Assemble(finding, prologue, schedule, minimised);
  Witness witness{.reproduces = reproduces(events)};
  if (!witness.reproduces && minimised) {
    events = Assemble(finding, prologue, schedule, false);
    witness.reproduces = reproduces(events);
  }
  std::string comment = Headline(finding);
  if (minimised)
    comment += "\nThe run was long. Calls that had no bearing on the finding are left out.";
  witness.text = FormatSchedule(header, events, comment);
  return witness;
}

}  // namespace rmacheck
