// The lives of blocks. A freed block keeps its slot while anything points to it, so that a stale
// pointer never meets a new block.
#include <fmt/core.h>

#include <algorithm>

#include "models/interpreter/model_state.h"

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

}  // namespace

void World::Birth(Rank arena, int index) {
  const Variable& variable = program().variables[index];
  Block& block = actors_[arena].blocks[variable.slot];
  block.state = Block::State::kLive;
  block.contents = NewBlock(*context_, variable.size,
                            Cell{0, variable.holds_mutex ? Tag::kPlain : Tag::kUnwritten});
}

// The memory of a variable that ends is used for other things at once.
void World::Death(int variable) {
  const Pointer pointer = AddressOf(variable);
  const Span all{pointer, Scalar::kByte, BlockOf(pointer).size};
  NeedsStep(all, true);
  Access(all, true);
  Block& block = BlockOf(pointer);
  block.state = Block::State::kAbsent;
  block.contents.reset();
}

Value World::Allocate(int variable, std::int64_t size) {
  Actor& actor = self();
  const auto first_heap_slot = program().slots[static_cast<int>(
      current_ < program().info.ranks ? Storage::kRank : Storage::kThread)];
  const auto vacancy = [&] {
    return std::ranges::find(actor.blocks.begin() + first_heap_slot, actor.blocks.end(),
                             Block::State::kAbsent, &Block::state) -
           actor.blocks.begin();
  };
  auto slot = static_cast<std::size_t>(vacancy());
  if (slot == actor.blocks.size() && slot >= actor.collect_at) {
    Collect();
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
  actor.blocks[slot] = {.contents = NewBlock(*context_, size),
                        .address = actor.next_address,
                        .size = static_cast<std::int32_t>(size),
                        .variable = variable,
                        .state = Block::State::kLive};
  Event event = NewEvent(Op::kMalloc);
  event.address = actor.next_address;
  event.size = size;
  actor.next_address += (size / kAlignment + 2) * kAlignment;
  Call(event);
  const Value pointer = Pointer{current_, static_cast<std::int32_t>(slot)}.value();
  if (const int window = program().variables[variable].window; window >= 0)
    Attach(pointer, window, true);
  return pointer;
}

void World::Free(Value value) {
  if (value.bits == 0) return;
  const Pointer pointer = PointerIn(value);
  Block& block = BlockOf(pointer);
  const Variable& variable = program().variables[block.variable];
  if ((variable.storage != Storage::kHeap && !variable.owned) || pointer.offset != 0 ||
      block.state == Block::State::kAbsent) {
    Fail(Kind::kInvalidFree,
         fmt::format("what is freed is not the start of an allocated block, but lies in `{}`",
                     variable.name),
         "free only what `alloc` returned, or a window variable that is `owned`");
  }
  const Rank owner = ProcessOf(pointer.arena);
  const bool local = owner == ProcessOf(current_);
  if (local) {
    NeedsStep({pointer}, true);
  } else {
    assumptions().NoteUse(block.variable, use::kOtherWrite);
  }
  if (in_step_) Depend({pointer.arena, pointer.slot, {0, block.size}, true});
  // Memory that `attach` lent has to be detached by hand.
  Event event = NewEvent(local && variable.window < 0 ? Op::kFree : Op::kReclaim);
  event.address = block.address;
  if (event.op == Op::kReclaim) event.peer = owner;
  watched_.push_back({owner, block.address + block.size, WatchOf(pointer)});
  block.state = Block::State::kFreed;
  block.contents.reset();
  block.attached &= event.op == Op::kFree;
  Call(event);
}

void World::Attach(Value value, int window, bool attach) {
  const Pointer pointer = PointerIn(value);
  const Span all{{pointer.arena, pointer.slot}, Scalar::kByte, BlockOf(pointer).size};
  RequireInside(all);
  NoteBuffer(all, true);
  Block& block = BlockOf(pointer);
  Event event = NewEvent(attach ? Op::kWinAttach : Op::kWinDetach);
  event.object = WindowHandle(attach || block.window < 0 ? window : block.window);
  event.address = block.address;
  if (attach) {
    event.size = block.size;
    block.window = static_cast<std::int16_t>(window);
  }
  block.attached = attach;
  Call(event);
}

// Reports the live blocks that nothing leads to, and clears their slots and those of freed ones.
void World::Collect() {
  std::vector<std::vector<char>> reached;
  for (const Actor& actor : actors_) reached.emplace_back(actor.blocks.size());
  std::vector<const Contents*> unscanned;
  const auto reach = [&](Value value) {
    const Pointer pointer = Pointer::From(value.bits);
    if (value.tag != Tag::kPointer || pointer.arena < 0 || pointer.arena > director() ||
        pointer.slot >= std::ssize(reached[pointer.arena]))
      return;
    if (std::exchange(reached[pointer.arena][pointer.slot], 1) == 0)
      unscanned.push_back(BlockOf(pointer).contents.get());
  };
  for (Rank number = 0; number <= director(); ++number) {
    const Actor& actor = actors_[number];
    if (IsActive(number)) {
      for (const Register live : program().live[number == current_ ? label_ : actor.pc])
        reach(actor.registers[live]);
    }
    const Storage storage = number == director()            ? Storage::kGlobal
                            : number < program().info.ranks ? Storage::kRank
                                                            : Storage::kThread;
    for (std::int32_t slot = 0; slot < program().slots[static_cast<int>(storage)]; ++slot)
      reach(Pointer{number, slot}.value());
  }
  for (const Pending& pending : pending_) {
    reach(pending.target.start.value());
    reach(pending.destination.start.value());
    unscanned.insert(unscanned.end(), {pending.data.get(), pending.comparand.get()});
  }
  for (const Gathering& gathering : gatherings_) {
    for (const Parcel& part : gathering.parts) unscanned.push_back(part.get());
  }
  while (!unscanned.empty()) {
    const Contents* contents = unscanned.back();
    unscanned.pop_back();
    if (contents == nullptr) continue;
    context_->Work(contents->size());
    for (const auto& reference : contents->Summarise(program().info.big_endian).references)
      reach(reference.value);
  }
  for (std::int32_t slot = 0; slot < std::ssize(self().blocks); ++slot) {
    Block& block = self().blocks[slot];
    if (reached[current_][slot] != 0 || block.state == Block::State::kAbsent) continue;
    if (block.state == Block::State::kLive) ReportLeak(current_, block);
    machine_.ForgetBlock(ProcessOf(current_), block.address);
    monitor_->Forget(current_, slot);
    block = {};
  }
}

void World::ReportLeak(Rank arena, const Block& block) {
  const Loss loss{block.variable, {0, block.size}};
  Report({.kind = Kind::kLeak,
          .message = fmt::format("a block of {} bytes is never freed", block.size),
          .advice = "give the block one owner, and let that free it on every path",
          .sides = {Declaration(block, arena)}},
         &loss);
}

}  // namespace rmacheck::model
