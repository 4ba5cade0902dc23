#include "models/interpreter/calls.h"
#include "models/interpreter/eager_atomics.h"
#include "models/interpreter/faults.h"
#include "models/interpreter/memory.h"
#include "models/interpreter/messages.h"
#include "models/interpreter/moves.h"

#include <fmt/core.h>
#include <algorithm>
#include <bit>

namespace rmacheck::model {
namespace {

constexpr std::size_t kFirstCollection = 4;
// Each thread has handles of its own, from its number times this.
constexpr std::int64_t kHandlesOfAThread = 1'000'000'000;

bool Advance(Interpreter& vm, Rank number) {
  Actor& actor = vm.actors[number];
  bool moved = false;
  for (;; moved = true) {
    if (actor.status == Status::kRunning) {
      Run(vm, number);
    } else if (actor.status == Status::kInCall && vm.context.partial_order &&
               CanReturn(vm, number, actor.call, CautiousBuffering(vm, actor.call))) {
      Return(vm, number);
    } else {
      return moved;
    }
  }
}

// Going on early loses nothing but deadlocks, which a thorough search then looks for.
bool LeaveBufferedCalls(Interpreter& vm) {
  if (vm.context.thorough) return false;
  bool moved = false;
  for (Rank number = 0; number < vm.director; ++number) {
    const Actor& actor = vm.actors[number];
    if (actor.status != Status::kInCall || actor.blocked_by != 0) continue;
    if (!CanReturn(vm, number, actor.call, sim::Buffering::kUnlimited)) continue;
    vm.context.relied_on_buffering = moved = true;
    Return(vm, number);
  }
  return moved;
}

void CallOnAllRanks(Interpreter& vm, const std::function<std::optional<Event>(Rank)>& make) {
  std::vector<Event> events;
  for (Rank rank = 0; rank < vm.program.info.ranks; ++rank) {
    std::optional<Event> event = make(rank);
    if (!event) continue;
    event->rank = rank;
    Enter(vm, events.emplace_back(std::move(*event)));
  }
  for (const Event& event : events) Leave(vm, event);
}

void OpenEverything(Interpreter& vm) {
  for (int index = 0; index < std::ssize(vm.program.windows); ++index) {
    const Window& window = vm.program.windows[index];
    if (window.site == 0) continue;
    CallOnAllRanks(vm, [&](Rank) {
      return Event{.op = window.dynamic ? Op::kWinCreateDynamic : Op::kWinCreate,
                   .site = window.site,
                   .object = kCommWorld,
                   .created = WindowHandle(index),
                   .address = window.dynamic ? 0 : window.base,
                   .size = window.dynamic ? 0 : window.size,
                   .unit = 1};
    });
    if (!vm.assumptions.contended(index)) vm.machine.PromiseSharedLocks(WindowHandle(index));
  }
  for (const Variable& variable : vm.program.variables) {
    if (variable.storage != Storage::kRank || variable.window < 0 ||
        !vm.program.windows[variable.window].dynamic)
      continue;
    for (const Op op : {Op::kMalloc, Op::kWinAttach}) {
      CallOnAllRanks(vm, [&](Rank rank) -> std::optional<Event> {
        Block& block = vm.actors[rank].blocks[variable.slot];
        if (block.state != Block::State::kLive || (op == Op::kMalloc && !variable.owned)) return {};
        block.attached = true;
        return Event{.op = op,
                     .site = variable.site,
                     .object = op == Op::kMalloc ? kNullHandle : WindowHandle(variable.window),
                     .address = variable.address,
                     .size = variable.size};
      });
    }
  }
  for (int index = 1; index < std::ssize(vm.program.communicators); ++index) {
    const Communicator& communicator = vm.program.communicators[index];
    vm.assumptions.NoteUse(communicator.colour, use::kSeenByOthers);
    const auto colour = [&](Rank rank) {
      return Peek(vm, {{rank, vm.program.variables[communicator.colour].slot}, Scalar::kLong, 8})
          .bits;
    };
    CallOnAllRanks(vm, [&](Rank rank) {
      auto details = std::make_shared<Details>();
      for (Rank other = 0; other < vm.program.info.ranks; ++other) {
        if (colour(other) == colour(rank)) details->group.push_back(other);
      }
      return Event{.op = Op::kCommSplit,
                   .site = communicator.site,
                   .object = kCommWorld,
                   .created = CommunicatorHandle(vm.program, index),
                   .details = std::move(details)};
    });
  }
  for (int index = 0; index < std::ssize(vm.program.files); ++index) {
    const Variable& file = vm.program.variables[vm.program.files[index]];
    CallOnAllRanks(vm, [&](Rank) {
      return Event{.op = Op::kFileOpen,
                   .site = file.site,
                   .object = kCommWorld,
                   .created = FileHandle(vm.program, index),
                   .size = vm.actors.back().blocks[file.slot].size,
                   .details = std::make_shared<Details>(Details{.text = file.name})};
    });
  }
  CallOnAllRanks(
      vm, [&](Rank) { return Event{.op = Op::kBarrier, .site = vm.site(), .object = kCommWorld}; });
}

void CloseEverything(Interpreter& vm) {
  const SiteId end =
      vm.program.code[vm.program.entries[static_cast<int>(Stage::kClosing)] - 1].site;
  const auto close = [&](Op op, Handle handle) {
    CallOnAllRanks(vm, [&](Rank rank) -> std::optional<Event> {
      if (!vm.state.processes[rank].handles.live.contains(handle)) return {};
      return Event{.op = op, .site = end, .object = op == Op::kFinalize ? kNullHandle : handle};
    });
  };
  for (int index = 0; index < std::ssize(vm.program.windows); ++index)
    close(Op::kWinFree, WindowHandle(index));
  for (int index = 0; index < std::ssize(vm.program.files); ++index)
    close(Op::kFileClose, FileHandle(vm.program, index));
  for (int index = 1; index < std::ssize(vm.program.communicators); ++index)
    close(Op::kCommFree, CommunicatorHandle(vm.program, index));
  close(Op::kFinalize, kCommWorld);
  for (Rank rank = 0; rank < vm.program.info.ranks; ++rank) vm.machine.Finish(rank, vm);
}

void CheckProperties(Interpreter& vm, bool at_end) {
  vm.in_property = true;
  RunAside(vm, vm.program.properties.value_or(0));
  vm.in_property = false;
  if (!at_end || vm.model.owed == 0) return;
  const Claim& claim = vm.program.claims[std::countr_zero(vm.model.owed)];
  vm.Focus(vm.director, claim.label);
  Fail(vm, sim::Kind::kAssertion,
       fmt::format("{} has held, but the run ends without {}", claim.cause, claim.effect),
       "the witness shows the run");
}

void NextStage(Interpreter& vm) {
  if (vm.model.stage == Stage::kFinally) {
    for (Rank arena = 0; arena < vm.director; ++arena) {
      for (const Block& block : vm.actors[arena].blocks) {
        const Variable& variable = vm.program.variables[block.variable];
        if (block.state == Block::State::kLive && !vm.model.crashed &&
            (variable.owned || variable.storage == Storage::kHeap)) {
          ReportLeak(vm, arena, block);
        }
      }
    }
    vm.model.outcome = Outcome::kFinished;
    return;
  }
  vm.model.stage = static_cast<Stage>(static_cast<int>(vm.model.stage) + 1);
  const Label entry = vm.program.entries[static_cast<int>(vm.model.stage)];
  vm.Focus(vm.director, entry);
  if (vm.model.stage == Stage::kBodies) OpenEverything(vm);
  if (vm.model.stage == Stage::kClosing) {
    // Closing is collective.
    if (!vm.model.crashed) CloseEverything(vm);
    return;
  }
  const bool by_ranks = vm.model.stage == Stage::kRankVariables || vm.model.stage == Stage::kBodies;
  for (Actor& actor : by_ranks ? std::span(vm.actors).first(vm.program.info.ranks)
                               : std::span(vm.actors).last(1)) {
    actor.status = Status::kRunning;
    actor.pc = entry;
  }
}

}  // namespace

void Start(Interpreter& vm) {
  for (Rank number = 0; number <= vm.director; ++number) {
    const bool is_thread = number >= vm.program.info.ranks && number < vm.director;
    const Storage storage = is_thread               ? Storage::kThread
                            : number == vm.director ? Storage::kGlobal
                                                    : Storage::kRank;
    const std::int64_t thread = is_thread ? vm.state.ranks[number].place.thread + 1 : 0;
    Actor& actor = vm.actors[number];
    actor.registers.resize(vm.program.registers);
    actor.blocks.resize(vm.program.slots[static_cast<int>(storage)]);
    actor.collect_at = actor.blocks.size() + kFirstCollection;
    actor.next_address = vm.program.heap_address + thread * kAddressesOfAThread;
    actor.next_handle = FileHandle(vm.program, static_cast<int>(vm.program.files.size())) +
                        thread * kHandlesOfAThread;
    for (int index = 0; index < std::ssize(vm.program.variables); ++index) {
      const Variable& variable = vm.program.variables[index];
      if (variable.storage != storage) continue;
      Block& block = actor.blocks[variable.slot];
      block = {.address = is_thread ? actor.next_address : variable.address,
               .size = static_cast<std::int32_t>(variable.size),
               .variable = index,
               .window = static_cast<std::int16_t>(variable.window)};
      if (is_thread) actor.next_address += (variable.size + 31) / 16 * 16;
      if (!variable.is_local && (variable.home < 0 || variable.home == number))
        EnterScope(vm, number, index);
    }
  }
  for (const int file : vm.program.files) {
    std::ranges::fill(Change(vm, vm.actors.back().blocks[vm.program.variables[file].slot]),
                      Cell{0, Tag::kPlain});
  }
  vm.actors.back().status = Status::kRunning;
  vm.actors.back().pc = vm.program.entries[0];
  Make(vm, {.actor = -1});
}

void Settle(Interpreter& vm) {
  while (vm.model.outcome == Outcome::kRunning) {
    bool moved = false;
    bool busy = false;
    for (Rank actor = 0; actor <= vm.director; ++actor) {
      if (vm.actors[actor].blocked_by == 0) moved |= Advance(vm, actor);
      busy |= vm.model.IsActive(actor);
    }
    if (moved || PairForcedMessages(vm) || LandEagerly(vm) || LeaveBufferedCalls(vm)) continue;
    if (vm.program.properties && vm.model.in_bodies()) CheckProperties(vm, !busy);
    if (busy) return;
    NextStage(vm);
  }
}

}  // namespace rmacheck::model
