// A witness is one schedule, written as a text trace, that shows a finding without any search.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "checker/folding.h"
#include "checker/witness/trace_slice.h"

namespace rmacheck {

// The end of a run, which need not be the recorded one.
struct Schedule {
  std::vector<RecordedCall> calls;       // in the order that they return
  std::vector<RecordedCall> unfinished;  // entered and not left
  std::vector<bool> ended;               // by rank
};

Schedule RecordedSchedule(const TraceSlice& slice);

struct Witness {
  std::string text;
  bool reproduces = false;
};

// What a witness keeps of the header of its trace.
TraceInfo WitnessHeader(const TraceInfo& info);
// The comment at its top.
std::string Headline(const sim::Finding& finding);

// All of a trace, with its times.
std::string TimedWitness(const Trace& trace, const std::string& headline);
// A witness that only states the finding, for one that no short schedule shows.
std::string StateFinding(const TraceInfo& info, const sim::Finding& finding);

// `minimised` says that `prologue` stands for more calls than it holds.
Witness WriteWitness(const TraceInfo& info, const Lines& lines, const sim::Finding& finding,
                     std::span<const Event> prologue, bool minimised, const Schedule& schedule);

}  // namespace rmacheck
