// The lives of blocks. A freed block keeps its slot while anything points to it, so that a stale
// pointer never meets a new block.
#include <fmt/core.h>

#include <algorithm>

#include "models/interpreter/calls.h"
#include "models/interpreter/faults.h"
#include "models/interpreter/memory.h"
#include "models/interpreter/moves.h"

namespace rmacheck::model {
namespace {

using sim::Kind;

constexpr std::int64_t kAlignment = 16;
constexpr std::size_t kSlack = 4;
constexpr std::size_t kMostBlocks = (1 << Pointer::kSlotBits) - 1;

// A few instructions can ask for more memory than the machine has.
std::shared_ptr<Contents> NewBlock(Context& context, std::int64_t size, Cell filler = {}) {
  context.Work(size);
  return std::make_shared<Contents>(size, filler);
}

Footprint PoolOf(Rank arena) { return {.arena = arena, .slot = -1}; }

std::vector<std::int32_t> RecyclableSlots(Interpreter& vm, int variable, std::int64_t size) {
  std::vector<std::int32_t> slots;
  for (std::int32_t slot = 0; slot < std::ssize(vm.self().blocks); ++slot) {
    const Block& block = vm.self().blocks[slot];
    if (block.state == Block::State::kRecyclable && block.size == size &&
        block.window == vm.program.variables[variable].window)
      slots.push_back(slot);
  }
  return slots;
}

// Reports the live blocks that nothing leads to, and clears their slots and those of freed ones.
void Collect(Interpreter& vm) {
  std::vector<std::vector<char>> reached;
  for (const Actor& actor : vm.actors) reached.emplace_back(actor.blocks.size());
  std::vector<const Contents*> unscanned;
  const auto reach = [&](Value value) {
    const Pointer pointer = Pointer::From(value.bits);
    if (value.tag != Tag::kPointer || pointer.arena < 0 || pointer.arena > vm.director ||
        pointer.slot >= std::ssize(reached[pointer.arena]))
      return;
    if (std::exchange(reached[pointer.arena][pointer.slot], 1) == 0)
      unscanned.push_back(vm.BlockOf(pointer).contents.get());
  };
  for (Rank number = 0; number <= vm.director; ++number) {
    const Actor& actor = vm.actors[number];
    if (vm.model.IsActive(number)) {
      for (const Register live : vm.program.live[number == vm.current ? vm.label : actor.pc])
        reach(actor.registers[live]);
    }
    const Storage storage = number == vm.director            ? Storage::kGlobal
                            : number < vm.program.info.ranks ? Storage::kRank
                                                             : Storage::kThread;
    for (std::int32_t slot = 0; slot < vm.program.slots[static_cast<int>(storage)]; ++slot)
      reach(Pointer{number, slot}.value());
    for (std::int32_t slot = 0; slot < std::ssize(actor.blocks); ++slot) {
      if (actor.blocks[slot].state == Block::State::kRecyclable)
        reach(Pointer{number, slot}.value());
    }
  }
  for (const Pending& pending : vm.pending) {
    reach(pending.target.start.value());
    reach(pending.destination.start.value());
    unscanned.insert(unscanned.end(), {pending.data.get(), pending.comparand.get()});
  }
  for (const CollectiveData& collective : vm.model.collectives) {
    for (const SharedBytes& part : collective.parts) unscanned.push_back(part.get());
  }
  while (!unscanned.empty()) {
    const Contents* contents = unscanned.back();
    unscanned.pop_back();
    if (contents == nullptr) continue;
    vm.context.Work(contents->size());
    for (const auto& reference : contents->Summarise(vm.program.info.big_endian).references)
      reach(reference.value);
  }
  for (std::int32_t slot = 0; slot < std::ssize(vm.self().blocks); ++slot) {
    Block& block = vm.self().blocks[slot];
    if (reached[vm.current][slot] != 0 || block.state == Block::State::kAbsent) continue;
    if (block.state == Block::State::kLive && !vm.model.crashed) ReportLeak(vm, vm.current, block);
    vm.machine.ForgetBlock(vm.ProcessOf(vm.current), block.address);
    vm.monitor.Forget(vm.current, slot);
    block = {};
  }
}

}  // namespace

void EnterScope(Interpreter& vm, Rank arena, int index) {
  const Variable& variable = vm.program.variables[index];
  Block& block = vm.actors[arena].blocks[variable.slot];
  block.state = Block::State::kLive;
  block.contents = NewBlock(vm.context, variable.size,
                            Cell{0, variable.holds_mutex ? Tag::kPlain : Tag::kUnwritten});
}

// The memory of a variable that ends is used for other things at once.
void LeaveScope(Interpreter& vm, int variable) {
  const Pointer pointer = AddressOf(vm, variable);
  const Span all{pointer, Scalar::kByte, vm.BlockOf(pointer).size};
  NeedsStep(vm, all, true);
  Access(vm, all, true);
  Block& block = vm.BlockOf(pointer);
  block.state = Block::State::kAbsent;
  block.contents.reset();
}

Value Allocate(Interpreter& vm, int variable, std::int64_t size) {
  Actor& actor = vm.self();
  const auto first_heap_slot = vm.program.slots[static_cast<int>(
      vm.current < vm.program.info.ranks ? Storage::kRank : Storage::kThread)];
  const auto vacancy = [&] {
    return std::ranges::find(actor.blocks.begin() + first_heap_slot, actor.blocks.end(),
                             Block::State::kAbsent, &Block::state) -
           actor.blocks.begin();
  };
  auto slot = static_cast<std::size_t>(vacancy());
  if (slot == actor.blocks.size() && slot >= actor.collect_at) {
    Collect(vm);
    const auto kept = static_cast<std::size_t>(
        std::count_if(actor.blocks.begin() + first_heap_slot, actor.blocks.end(),
                      [](const Block& block) { return block.state != Block::State::kAbsent; }));
    actor.collect_at = first_heap_slot + 2 * kept + kSlack;
    slot = vacancy();
    if (actor.blocks.size() < actor.collect_at) actor.blocks.resize(actor.collect_at);
  }
  if (slot >= kMostBlocks)
    throw Overrun{fmt::format("a rank has more than {} blocks", kMostBlocks)};
  if (slot == actor.blocks.size()) actor.blocks.emplace_back();
  actor.blocks[slot] = {.contents = NewBlock(vm.context, size),
                        .address = actor.next_address,
                        .size = static_cast<std::int32_t>(size),
                        .variable = variable,
                        .state = Block::State::kLive};
  Event event = NewEvent(vm, Op::kMalloc);
  event.address = actor.next_address;
  event.size = size;
  actor.next_address += (size / kAlignment + 2) * kAlignment;
  Call(vm, event);
  const Value pointer = Pointer{vm.current, static_cast<std::int32_t>(slot)}.value();
  if (const int window = vm.program.variables[variable].window; window >= 0)
    Attach(vm, pointer, window, true);
  return pointer;
}

std::int64_t CountRecyclable(Interpreter& vm, int variable, std::int64_t size) {
  Depend(vm, PoolOf(vm.current));
  return std::max<std::int64_t>(std::ssize(RecyclableSlots(vm, variable, size)), 1);
}

Value Recycle(Interpreter& vm, int variable, std::int64_t size, std::int64_t choice) {
  const std::vector<std::int32_t> slots = RecyclableSlots(vm, variable, size);
  if (slots.empty()) return Allocate(vm, variable, size);
  vm.self().blocks[slots[choice]].state = Block::State::kLive;
  Remark(vm, "alloc gives a freed block out again");
  return Pointer{vm.current, slots[choice]}.value();
}

bool Free(Interpreter& vm, Value value) {
  if (value.bits == 0) return true;
  const Pointer pointer = PointerIn(vm, value);
  Block& block = vm.BlockOf(pointer);
  const Variable& variable = vm.program.variables[block.variable];
  if ((variable.storage != Storage::kHeap && !variable.owned) || pointer.offset != 0 ||
      block.state == Block::State::kAbsent) {
    Fail(vm, Kind::kInvalidFree,
         fmt::format("what is freed is not the start of an allocated block, but lies in `{}`",
                     variable.name),
         "free only what `alloc` returned, or a window variable that is `owned`");
  }
  if (variable.recycled) {
    if (!TakeStep(vm)) return false;
    Depend(vm, PoolOf(pointer.arena));
    Remark(vm, fmt::format("frees `{}`", variable.name));
    if (std::exchange(block.state, Block::State::kRecyclable) == Block::State::kRecyclable)
      Fail(vm, Kind::kDoubleFree, "a block is freed twice", "give the block one owner");
    return true;
  }
  const Rank owner = vm.ProcessOf(pointer.arena);
  const bool local = owner == vm.ProcessOf(vm.current);
  if (local) {
    NeedsStep(vm, {pointer}, true);
  } else {
    vm.assumptions.NoteUse(block.variable, use::kOtherWrite);
  }
  if (vm.in_step) Depend(vm, {pointer.arena, pointer.slot, {0, block.size}, true});
  // Memory that `attach` lent has to be detached by hand.
  Event event = NewEvent(vm, local && variable.window < 0 ? Op::kFree : Op::kReclaim);
  event.address = block.address;
  if (event.op == Op::kReclaim) event.peer = owner;
  vm.watched.push_back({owner, block.address + block.size, WatchOf(vm, pointer)});
  block.state = Block::State::kFreed;
  block.contents.reset();
  block.attached &= event.op == Op::kFree;
  Call(vm, event);
  return true;
}

void Attach(Interpreter& vm, Value value, int window, bool attach) {
  const Pointer pointer = PointerIn(vm, value);
  const Span all{{pointer.arena, pointer.slot}, Scalar::kByte, vm.BlockOf(pointer).size};
  RequireInside(vm, all);
  NoteBuffer(vm, all, true);
  Block& block = vm.BlockOf(pointer);
  Event event = NewEvent(vm, attach ? Op::kWinAttach : Op::kWinDetach);
  event.object = WindowHandle(attach || block.window < 0 ? window : block.window);
  event.address = block.address;
  if (attach) {
    event.size = block.size;
    block.window = static_cast<std::int16_t>(window);
  }
  block.attached = attach;
  Call(vm, event);
}

void ReportLeak(Interpreter& vm, Rank arena, const Block& block) {
  const Loss loss{block.variable, {0, block.size}};
  Report(vm,
         {.kind = Kind::kLeak,
          .message = fmt::format("a block of {} bytes is never freed", block.size),
          .advice = "give the block one owner, and let that free it on every path",
          .sides = {Declaration(vm, block, arena)}},
         &loss);
}

}  // namespace rmacheck::model
