#include "sim/calls/failures.h"

#include <fmt/core.h>

#include <optional>
#include <string>

#include "sim/files/file_legality.h"

namespace rmacheck::sim {
namespace {

// Where one operation stands for several functions, the event names the real one.
std::string NameOf(const Step& step) {
  const Family family = FamilyOf(step.event.op);
  const bool named =
      family == Family::kHandle || family == Family::kCommunicator || family == Family::kLocal;
  return named && !step.event.more().text.empty() ? step.event.more().text : step.place().name();
}

// " of PATH", or nothing.
std::string OfFile(const Step& step) {
  const std::string path = PathOf(step);
  return path.empty() ? "" : " of " + path;
}

// ": TEXT", or nothing.
std::string Cause(const Event& event) {
  return event.more().error.empty() ? "" : ": " + event.more().error;
}

std::optional<HandleKind> WhatItCreates(Op op) {
  if (op == Op::kFileOpen) return HandleKind::kFile;
  if (FamilyOf(op) == Family::kDatatype) return HandleKind::kDatatype;
  if (FamilyOf(op) == Family::kCommunicator && op != Op::kCommFree)
    return HandleKind::kCommunicator;
  if (CreatesWindow(op)) return HandleKind::kWindow;
  return std::nullopt;
}

// A library checks the arguments before it does anything else.
bool OthersMayNotice(const Step& step) {
  const Event& event = step.event;
  const Family family = FamilyOf(event.op);
  if (event.Has(flag::kRejected) || !step.process.handles.live.contains(event.object)) return false;
  if (family == Family::kMessage) return !DidNothing(event);
  return family == Family::kCollective || family == Family::kFile ||
         (IsCollectiveAccess(event.op) && event.form == Form::kPlain) || WhatItCreates(event.op);
}

}  // namespace

bool DidNothing(const Event& failed) {
  const Family family = FamilyOf(failed.op);
  if (family == Family::kMessage) return !failed.Has(flag::kHasSize | flag::kHasMatch);
  if (failed.op == Op::kWinAttach) return true;
  return (family == Family::kEpoch || family == Family::kOneSided) && failed.Has(flag::kRejected);
}

void NoteFailure(Step& step) {
  if (step.event.Has(flag::kErrorExpected) && !OthersMayNotice(step)) {
    ReportFailure(step);
    throw CallRefused();
  }
  if (const std::optional<HandleKind> kind = WhatItCreates(step.event.op)) {
    const std::string what = *kind == HandleKind::kFile ? "open " + PathOf(step)
                                                        : fmt::format("create a {}", Name(*kind));
    step.process.handles.failed_creations[*kind] =
        step.Here("failed to " + what + Cause(step.event));
  }
}

void ReportFailure(Step& step) {
  const Event& event = step.event;
  const std::string name = NameOf(step);
  const bool expected = event.Has(flag::kErrorExpected);
  if (event.Has(flag::kRejected) && !expected) {
    if (step.process.handles.explained_site == event.site) return;
    return step.observer.Found(
        {.kind = Kind::kArgumentMisuse,
         .message = fmt::format("the library rejects an argument of {}{}{}", name, OfFile(step),
                                Cause(event)),
         .advice = "check the arguments, or call rmacheck_expect_errors first if this is a test",
         .sides = {{step.place(), {}, name}}});
  }
  step.observer.Unchecked(step.place(),
                          fmt::format("{}{}, which failed{}{}", name, OfFile(step),
                                      expected ? " as expected" : "", Cause(event)),
                          false);
}

}  // namespace rmacheck::sim
