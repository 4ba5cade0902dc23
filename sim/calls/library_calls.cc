#include "sim/calls/library_calls.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/core/library_exemptions.h"
#include "sim/core/step.h"

namespace rmacheck::sim {
namespace {

using Collective = LibraryCalls::Collective;

Location SideOf(const Collective& made, std::string detail) {
  return {made.place, std::move(detail), made.call ? made.call->text : ""};
}

// False if they differ.
bool Compare(Step& step, const Collective& first, const Collective& own) {
  Finding finding{.kind = Kind::kCollectiveMismatch};
  if (!first.call && !own.call) return true;
  if (!first.call || !own.call || first.call->text != own.call->text) {
    const Collective& made = first.call ? first : own;
    const Collective& other = first.call ? own : first;
    finding.message = fmt::format("{} calls {}, which is collective, but {} does not",
                                  made.place.who(), made.call->text, other.place.who());
    finding.advice = "make the call on every rank that has the file open, in the same order";
    finding.sides = {SideOf(made, ""), SideOf(other, other.call ? "comes in its place"
                                                                : "closes the file without it")};
  } else {
    const auto [theirs, ours] = std::ranges::mismatch(first.call->hints, own.call->hints);
    if (theirs == first.call->hints.end() || ours == own.call->hints.end()) return true;
    finding.message = fmt::format("{} is collective, but the ranks differ in its {}",
                                  own.call->text, ours->first);
    finding.advice =
        "give it the same arguments on every rank, also for an object that only one of them uses";
    finding.sides = {SideOf(first, "is given " + theirs->second),
                     SideOf(own, "is given " + ours->second)};
  }
  step.observer.Found(finding);
  return false;
}

void Join(Step& step, Membership file, std::shared_ptr<const Details> call) {
  auto& by_file = step.state.library_calls.by_file;
  LibraryCalls::OnFile& calls = by_file[file.context];
  const Collective own{step.place(), std::move(call)};
  const auto [entry, is_first] = calls.open.try_emplace(calls.made[file.member]++, own);
  // After one call is left out, all that follow would differ.
  if (!is_first && !calls.has_diverged) calls.has_diverged = !Compare(step, entry->second, own);
  if (++entry->second.entered < step.state.context(file.context).group->size()) return;
  calls.open.erase(entry);
  if (!own.call && calls.open.empty()) by_file.erase(file.context);
}

}  // namespace

void EnterLibraryCall(Step& step) {
  const Event& event = step.event;
  if (event.op == Op::kLibraryCall) {
    return Join(step, UseObject(step, event.object, HandleKind::kFile).membership,
                event.details ? event.details : std::make_shared<const Details>());
  }
  auto& pending = step.state.library_calls.pending;
  const std::pair request(step.process.rank, event.value);
  if (event.op == Op::kLibraryWait) {
    if (auto finished = pending.extract(request)) step.Close(finished.mapped());
    return;
  }
  const ByteRange buffer = CheckedRange(event.address, event.size);
  TouchBuffer(step, {buffer.begin, buffer.end}, event.op == Op::kNonblockingRead,
              step.Ensure(pending.try_emplace(request, kNoCompletion).first->second));
}

void EndLibraryCalls(Step& step) {
  if (!step.state.exemptions->FactsAt(step.event.site).name.empty())
    Join(step, UseObject(step, step.event.object, HandleKind::kFile).membership, nullptr);
}

}  // namespace rmacheck::sim
