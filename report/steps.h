// A replay, for people.
#pragma once

#include <iosfwd>
#include <map>

#include "checker/stepper.h"
#include "report/sources.h"

namespace rmacheck {

// As in a text trace, but with only the first of its bytes.
std::string FormatBriefly(Event event);

void WriteStep(const TraceInfo& info, const Sources& sources, const ReplayStep& step,
               std::ostream& out);
// One line for each step of a model or a steered program, in its own words.
class BriefSteps {
 public:
  BriefSteps(const TraceInfo& info, const Sources& sources) : info_(info), sources_(sources) {}
  void Write(const ReplayStep& step, std::ostream& out);
  void Finish(const ReplayEnd& end, std::ostream& out) const;

 private:
  const TraceInfo& info_;
  const Sources& sources_;
  std::map<Rank, Event> latest_;
};

void WriteReplayEnd(const TraceInfo& info, const Sources& sources, const ReplayEnd& end,
                    std::ostream& out);

void WriteSnapshot(const bytes::Snapshot& snapshot, std::ostream& out);

}  // namespace rmacheck
