#include "sim/memory/unwritten.h"

#include <fmt/format.h>

#include "sim/core/step.h"

namespace rmacheck::sim {

void ReportUnwritten(Step& step) {
  const Event& event = step.event;
  const ByteRange range = CheckedRange(event.address, event.size);
  const std::string call = event.more().text.empty() ? "a call" : event.more().text;
  const bool loads = call == "load";
  Finding finding{
      .kind = Kind::kUninitialisedRead,
      .severity = Severity::kWarning,
      .message = fmt::format("{}'s {} {} bytes that nothing wrote", step.place().who(), call,
                             loads ? "reads" : "sends"),
      .advice = loads ? "fill the whole buffer first, or read only the part that a call has filled"
                      : "fill the whole buffer first, or send only the part that is filled",
      .sides = {{step.place(), fmt::format("reads {} such bytes at {:#x}", event.size, range.begin),
                 call}}};
  if (const auto* entry = step.process.memory.BlockAt(range.begin)) {
    finding.sides[0].detail =
        fmt::format("reads {} of the block",
                    DescribeBytes(range.begin - entry->first, range.end - entry->first));
    finding.context.push_back({entry->second.allocated, "allocated it"});
  }
  step.observer.Found(finding);
}

void DeclareBlankBytes(Step& step) {
  const ByteRange range = CheckedRange(step.event.address, step.event.size);
  Memory& memory = step.process.memory;
  Fill(memory, range);
  if (step.event.op == Op::kBlank && range.begin < range.end) memory.blank[range.begin] = range.end;
}

void Fill(Memory& memory, ByteRange range) {
  auto& blank = memory.blank;
  for (auto next = blank.lower_bound(range.end);
       next != blank.begin() && std::prev(next)->second > range.begin;) {
    const auto last = std::prev(next);
    if (last->second > range.end) next = blank.emplace_hint(next, range.end, last->second);
    if (last->first < range.begin) {
      last->second = range.begin;
    } else {
      blank.erase(last);
    }
  }
}

void ReachBlankBytes(Step& step, Memory& memory, const Access& access) {
  // To copy such bytes is no use of them.
  if (!access.kind.writes) return;
  const ByteSet& bytes = access.bytes;
  for (auto next = memory.blank.lower_bound(bytes.end());
       access.kind.reduction != Reduction::kReplace && next != memory.blank.begin() &&
       (--next)->second > bytes.begin();) {
    if (!FindOverlap(bytes, {next->first, next->second})) continue;
    Finding finding{.kind = Kind::kUninitialisedRead,
                    .severity = Severity::kWarning,
                    .message = fmt::format("{}'s {} updates window memory that nothing wrote",
                                           access.place.who(), access.place.name()),
                    .advice = "let the target set those bytes before the epoch begins",
                    .sides = {{access.place, "combines its operand with them"}}};
    if (const auto* entry = memory.BlockAt(next->first))
      finding.context = {Allocation(entry->second)};
    step.observer.Found(finding);
    break;
  }
  Fill(memory, {bytes.begin(), bytes.end()});
}

}  // namespace rmacheck::sim
