#include "sim/calls/entry.h"
#include "sim/memory/unwritten.h"

#include <fmt/core.h>

namespace rmacheck::sim {
namespace {

// The text is "KIND: MESSAGE", or only the message of an assertion.
void ReportFault(Step& step) {
  std::string message = step.event.more().text;
  Kind kind = Kind::kAssertion;
  for (int number = 0; number < kKindCount; ++number) {
    const std::string prefix = std::string(Name(static_cast<Kind>(number))) + ": ";
    if (!message.starts_with(prefix)) continue;
    kind = static_cast<Kind>(number);
    message.erase(0, prefix.size());
    break;
  }
  step.Report(kind, std::move(message),
              "the trace states this fault; check the model or recording that it came from to find "
              "it anew");
}

}  // namespace

void EnterProgramCall(Step& step) {
  const Event& event = step.event;
  auto& signals = step.state.signals;
  if (event.op == Op::kRelease) {
    signals[event.address].Join(step.self.clock);
  } else if (event.op == Op::kAcquire) {
    if (const auto signal = signals.find(event.address); signal != signals.end()) {
      step.self.clock.Join(signal->second);
    }
  } else if (event.op == Op::kFault) {
    ReportFault(step);
  } else if (event.op == Op::kUnwritten) {
    ReportUnwritten(step);
  } else if (event.op == Op::kOmitted) {
    step.observer.Unchecked(step.place(), event.more().text, true);
  } else if (event.op == Op::kUnreadable) {
    step.observer.Unchecked(step.place(),
                            "the values in memory that the host cannot read, such as a device's: "
                            "its buffers are checked by address alone",
                            false);
  } else if (event.op == Op::kPread || event.op == Op::kPwrite) {
    const ByteRange buffer = CheckedRange(event.address, event.size);
    TouchBuffer(step, {buffer.begin, buffer.end}, event.op == Op::kPread, step.CallCompletion());
  }
}

}  // namespace rmacheck::sim
