#include "sim/calls/entry.h"

#include <algorithm>
#include <cstdint>
#include <span>

namespace rmacheck::sim {
namespace {

// MPI_PROC_NULL stands for the first member that has any memory.
std::span<const WindowMember> CandidatesOf(const Window& window, const Event& query) {
  const std::span<const WindowMember> sides = window.sides;
  return query.peer == kProcNull ? sides : sides.subspan(query.peer, 1);
}

void Touch(Step& step, std::int64_t address, std::int64_t count, Handle type, bool writes) {
  if (count == 0) return;
  TouchBuffer(step, SelectBytes(UseDatatype(step, type), address, count), writes,
              step.CallCompletion());
}

}  // namespace

void EnterLocalCall(Step& step) {
  const Event& event = step.event;
  if (event.op == Op::kWinSharedQuery) {
    const WindowView view = UseWindow(step);
    if (event.peer != kProcNull) TargetOf(step, view);
  } else if (!event.Has(flag::kFailed)) {
    Touch(step, event.address, event.count, event.type, false);
    Touch(step, event.result_address, event.result_count, event.result_type, true);
  }
}

// The answer shows that the target has its part of the window. That orders nothing.
void WaitForSharedQuery(const State& state, const Event& event, Wait& wait) {
  const ContextId id = state.ProcessOf(event.rank).handles.MembershipIn(event.object).context;
  for (const WindowMember& side : CandidatesOf(state.windows.at(id), event)) {
    if (!side.created) wait.For(side.rank);
  }
}

void LeaveSharedQuery(Step& step) {
  const Event& event = step.event;
  const WindowView view = UseWindow(step);
  const std::span<const WindowMember> candidates = CandidatesOf(view.window, event);
  const auto target =
      std::ranges::find_if(candidates, [](const WindowMember& side) { return side.size > 0; });
  if (target == candidates.end() || view.window.shared()) return;
  const ByteRange seen = CheckedRange(event.address, std::min(event.size, target->size));
  Access memory{.bytes = {target->base, target->base + target->size}};
  step.state.processes[target->rank].memory.Locate(target->rank, memory);
  const std::int64_t shift = memory.bytes.begin() - seen.begin;
  if (seen.begin == seen.end || (memory.space == step.process.rank && shift == 0)) return;
  const Alias alias{seen.end, memory.space, shift};
  if (step.process.memory.aliases.try_emplace(seen.begin, alias).second)
    UseObject(step, event.object, HandleKind::kWindow).queried.push_back(seen.begin);
}

void ForgetQueriedMemory(Step& step) {
  for (const std::int64_t address : UseObject(step, step.event.object, HandleKind::kWindow).queried)
    step.process.memory.aliases.erase(address);
}

}  // namespace rmacheck::sim
