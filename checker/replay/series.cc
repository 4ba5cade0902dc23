#include "checker/replay/series.h"

#include <algorithm>

#include "sim/rma/one_sided.h"
#include "traces/basic_type.h"

namespace rmacheck::replay {
namespace {

// The size of a call's data, if that is one run of bytes at both ends, and otherwise 0.
std::int64_t PlainSize(const Process& process, const Event& call) {
  if (call.type != call.target_type || call.count != call.target_count) return 0;
  const Datatype& type = IsBasicType(call.type) ? PredefinedDatatype(call.type)
                                                : *process.handles.live.at(call.type).datatype;
  const ByteSet bytes = type.Select(0, call.count);
  return bytes.contiguous() && bytes.begin() == 0 ? bytes.end() : 0;
}

// The addresses around `address` where a buffer is in one live block, or in none.
ByteRange SoundAround(const Memory& memory, std::int64_t address) {
  if (const auto* entry = memory.BlockAt(address)) {
    const auto& [begin, block] = *entry;
    return block.freed ? ByteRange{} : ByteRange{begin, begin + block.size};
  }
  const auto next = memory.blocks.upper_bound(address);
  ByteRange gap{0, next != memory.blocks.end() ? next->first : kLargestOffset};
  if (next != memory.blocks.begin())
    gap.begin = std::prev(next)->first + std::max<std::int64_t>(std::prev(next)->second.size, 1);
  return gap;
}

// A write to a window's memory is remembered, for MPI_MODE_NOSTORE.
ByteRange WithoutWindows(const Memory& memory, ByteRange range, std::int64_t address) {
  for (const Loan& loan : memory.loans) {
    if (loan.range.end <= address) {
      range.begin = std::max(range.begin, loan.range.end);
    } else {
      range.end = std::min(range.end, loan.range.begin);
    }
  }
  return range;
}

// Whether all that lies within the target's window is alike to the machine.
bool IsUniform(const Replayer& machine, const Window& window, const WindowMember& target) {
  return window.flavour != Op::kWinCreateDynamic && target.unit > 0 && target.revoked.empty() &&
         machine.state().processes[target.rank].memory.aliases.empty() &&
         !machine.evidence().values.contains(target.rank);
}

}  // namespace

bool FindSeries(const Replayer& machine, const Event& model, std::span<const Event> following,
                Series& series) {
  const State& state = machine.state();
  const RankState& self = state.ranks[model.rank];
  const Process& process = state.ProcessOf(model.rank);
  if (!IsAnyOf(model.op, {Op::kPut, Op::kGet}) || model.form != Form::kPlain || model.flags != 0 ||
      model.entered != 0 || model.peer < 0 || self.refused || self.backlog != 0 ||
      process.threaded || !process.memory.aliases.empty() || state.separate ||
      !state.pools.empty()) {
    return false;
  }
  const auto [id, member] = process.handles.MembershipIn(model.object);
  const Window& window = state.windows.at(id);
  const WindowMember& side = window.sides[member];
  const WindowMember& target = window.sides[model.peer];
  const std::int64_t size = PlainSize(process, model);
  if (size == 0 || size > target.size || !state.processes[target.rank].memory.blank.empty() ||
      side.passive() || &side == &target || !IsUniform(machine, window, target) ||
      (side.access && !target.exposure)) {
    return false;
  }
  if (((side.access ? target.exposure->asserts : target.fence_asserts) & flag::kNoPut) != 0)
    return false;

  ByteRange sound = SoundAround(process.memory, model.address);
  if (model.op == Op::kGet) sound = WithoutWindows(process.memory, sound, model.address);
  const std::int64_t last_displacement = (target.size - size) / target.unit;
  const auto fits = [&](const Event& call) {
    return call.address >= sound.begin && call.address <= sound.end - size && call.offset >= 0 &&
           call.offset <= last_displacement;
  };
  if (!fits(model)) return false;
  series.origins.resize(following.size());
  series.targets.resize(following.size());
  std::size_t count = 0;
  for (const Event& next : following) {
    if (!Repeats(next, model) || !fits(next)) break;
    series.origins[count] = next.address;
    series.targets[count++] = target.base + next.offset * target.unit;
  }
  series.origins.resize(count);
  series.targets.resize(count);

  const CallInstance& opened = side.access ? side.access->opened : side.latest_fence;
  const bool gets = model.op == Op::kGet;
  series.target = series.origin = {.place = self.place,
                                   .bytes = {model.address, model.address + size},
                                   .space = process.rank,
                                   .kind = {.role = Role::kBuffer, .writes = gets},
                                   .start = EnterTick(self.place.index),
                                   .completion = side.outgoing,
                                   .epoch = {opened.site, opened.op}};
  series.target.space = target.rank;
  series.target.kind = AccessKindOf(model, id, side, kNullHandle);
  series.target.completion = target.incoming;
  series.target.early_completion = gets ? side.outgoing : kNoCompletion;
  series.gate = side.access ? &target.exposure->clock : &target.fence_clock;
  return series.size() > 0;
}

}  // namespace rmacheck::replay
