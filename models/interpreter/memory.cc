// Reading and writing blocks.
#include <fmt/core.h>

#include <algorithm>

#include "models/interpreter/calls.h"
#include "models/interpreter/eager_steps.h"
#include "models/interpreter/faults.h"
#include "models/interpreter/indexed_arrays.h"
#include "models/interpreter/memory.h"
#include "models/interpreter/moves.h"
#include "sim/rma/reduction.h"

namespace rmacheck::model {
namespace {

using sim::Kind;

constexpr std::int64_t kMostPieces = 1 << 20;

// Half of an actor's number or of a pointer can no longer be renamed.
void RequireWhole(Interpreter& vm, const Contents& contents, ByteRange range) {
  for (const std::int64_t edge : {range.begin, range.end}) {
    if (edge < contents.size() && contents.cells()[edge].tag == Tag::kTail)
      vm.symmetry.DissolveAll(vm.site());
  }
}

}  // namespace

Span Span::Element(std::int64_t index) const {
  Span element{start, scalar, SizeOf(scalar)};
  const std::int64_t wanted = index * element.size;
  ForEachPiece([&](ByteRange piece, std::int64_t position) {
    if (position <= wanted) element.start.offset = piece.begin + wanted - position;
  });
  return element;
}

Span Span::Elements(std::int64_t first, std::int64_t end) const {
  if (end == first + 1) return Element(first);
  const ByteRange wanted{first * SizeOf(scalar), end * SizeOf(scalar)};
  auto kept = std::make_shared<std::vector<ByteRange>>();
  ForEachPiece([&](ByteRange piece, std::int64_t position) {
    const std::int64_t from = std::max(wanted.begin, position);
    const std::int64_t to = std::min(wanted.end, position + piece.end - piece.begin);
    const std::int64_t shift = piece.begin - start.offset - position;
    if (from < to) kept->push_back({from + shift, to + shift});
  });
  return {start, scalar, wanted.end - wanted.begin, std::move(kept)};
}

bool Span::Overlaps(const Span& other) const {
  if (start.arena != other.start.arena || start.slot != other.start.slot) return false;
  bool found = false;
  ForEachPiece([&](ByteRange x, std::int64_t) {
    other.ForEachPiece([&](ByteRange y, std::int64_t) { found |= x.Overlaps(y); });
  });
  return found;
}

Pointer PointerIn(Interpreter& vm, Value value) {
  const Pointer pointer = Pointer::From(value.bits);
  if (value.tag == Tag::kPointer && pointer.arena >= 0 && pointer.arena <= vm.director &&
      pointer.slot < std::ssize(vm.actors[pointer.arena].blocks)) {
    return pointer;
  }
  Fail(vm, Kind::kOutOfBounds,
       value.bits == 0 ? "a null pointer is followed"
                       : "bytes that are no pointer are followed as one",
       "test the pointer first");
}

Pointer AddressOf(Interpreter& vm, int index) {
  const Variable& variable = vm.program.variables[index];
  const Rank arena = variable.storage == Storage::kGlobal   ? vm.director
                     : variable.storage == Storage::kThread ? vm.current
                     : variable.home >= 0                   ? variable.home
                                                            : vm.ProcessOf(vm.current);
  return {arena, variable.slot};
}

Rank RankIn(Interpreter& vm, Value value, std::int64_t ranks) {
  const std::int64_t rank = vm.symmetry.AsRank(value, vm.site());
  if (rank >= 0 && rank < ranks) return static_cast<Rank>(rank);
  Fail(vm, Kind::kOutOfBounds, fmt::format("there is no rank {}", rank),
       fmt::format("the ranks are 0 to {}", ranks - 1));
}

void RequireInside(Interpreter& vm, const Span& span, bool alike) {
  const Block& block = vm.BlockOf(span.start);
  const Variable& variable = vm.program.variables[block.variable];
  if (block.state == Block::State::kAbsent && variable.is_local) {
    Fail(vm, Kind::kUseAfterFree,
         fmt::format("`{}` is used after the end of its block", variable.name),
         "declare it further out");
  }
  if (block.state == Block::State::kAbsent) {
    Fail(vm, Kind::kOutOfBounds,
         fmt::format("rank {} has no `{}`", span.start.arena, variable.name),
         fmt::format("it is only on rank {}", variable.home));
  }
  span.ForEachPiece([&](ByteRange piece, std::int64_t) {
    RequireRenamable(vm, span.start, piece, alike);
    if (piece.begin >= 0 && piece.end <= block.size) return;
    Fail(vm, Kind::kOutOfBounds,
         fmt::format("`{}` has {} bytes, but {} of it are used", variable.name, block.size,
                     sim::DescribeBytes(piece.begin, piece.end)),
         "check the index, the count and the layout against its size");
  });
}

void RequireOwnMemory(Interpreter& vm, const Span& span, bool or_shared) {
  const Rank arena = span.start.arena;
  if (vm.current == vm.director || arena == vm.director ||
      vm.ProcessOf(arena) == vm.ProcessOf(vm.current) ||
      (or_shared && vm.program.variables[vm.BlockOf(span.start).variable].shared))
    return;
  Fail(vm, Kind::kOutOfBounds,
       fmt::format("rank {} directly uses `{}`, which is in rank {}'s memory",
                   vm.ProcessOf(vm.current),
                   vm.program.variables[vm.BlockOf(span.start).variable].name, vm.ProcessOf(arena)),
       "reach another rank's memory with get, put or an atomic such as fetch()");
}

Span ScalarAt(Interpreter& vm, Value pointer, Scalar scalar) {
  Span span{PointerIn(vm, pointer), scalar, SizeOf(scalar)};
  RequireInside(vm, span);
  RequireOwnMemory(vm, span);
  return span;
}

Span Resolve(Interpreter& vm, const Operand& operand, bool alike) {
  if (operand.kind != Operand::Kind::kMemory) return {.scalar = operand.scalar};
  const std::int64_t element = operand.scalars_per_element * SizeOf(operand.scalar);
  const std::int64_t count = operand.count == kNoRegister ? 1 : vm.Plain(operand.count);
  Span span{PointerIn(vm, vm.Get(operand.where)), operand.scalar};
  if (operand.layout == Operand::Layout::kContiguous) {
    span.size = count * element;
    RequireInside(vm, span, alike);
    return span;
  }
  const auto refuse = [&] {
    Fail(vm, Kind::kOutOfBounds,
         fmt::format("the layout of `{}` is negative or too large", operand.text),
         "its count and lengths must be 0 or more, and stay within the block");
  };
  if (count < 0 || count > kMostPieces) refuse();
  const auto shape = [&](int side, std::int64_t block) {
    if (operand.layout == Operand::Layout::kVector) return vm.Plain(operand.shape[side]);
    Value pointer = vm.Get(operand.shape[side]);
    if (Pointer::From(pointer.bits).by_actor) vm.symmetry.DissolveAll(vm.site());
    pointer.bits += block * SizeOf(operand.shape_scalars[side]);
    const Span place = ScalarAt(vm, pointer, operand.shape_scalars[side]);
    if (NeedsStep(vm, place, false) && place.start.arena == vm.director) {
      Fail(vm, Kind::kOutOfBounds, "a layout is read from a global that ranks change",
           "copy it to a `var` first");
    }
    Access(vm, place, false);
    return vm.symmetry.Plain(Checked(vm, Peek(vm, place), place), vm.site());
  };
  vm.context.Work(count);
  auto pieces = std::make_shared<std::vector<ByteRange>>();
  for (std::int64_t block = 0; block < count; ++block) {
    const std::int64_t length = shape(0, block);
    std::int64_t begin = shape(1, block);
    if (length < 0 || length > kLargestBlock || begin > kLargestBlock || begin < -kLargestBlock)
      refuse();
    if (operand.layout == Operand::Layout::kVector) begin *= block;
    if (begin > kLargestBlock || begin < -kLargestBlock ||
        (span.size += length * element) > kLargestBlock)
      refuse();
    if (length > 0) pieces->push_back({begin * element, (begin + length) * element});
  }
  span.pieces = std::move(pieces);
  RequireInside(vm, span);
  return span;
}

SharedBytes Read(Interpreter& vm, const Span& span) {
  vm.context.Work(span.size);
  SharedBytes data = std::make_shared<Contents>(span.size);
  const Contents* contents = vm.BlockOf(span.start).contents.get();
  if (contents == nullptr) return data;
  span.ForEachPiece([&](ByteRange piece, std::int64_t position) {
    RequireWhole(vm, *contents, piece);
    std::ranges::copy(contents->cells().subspan(piece.begin, piece.end - piece.begin),
                      data->Change().begin() + position);
  });
  return data;
}

// A lone value stands for `count` copies.
SharedBytes ReadSource(Interpreter& vm, const Operand& operand, const Span& span,
                       std::int64_t count) {
  if (operand.kind == Operand::Kind::kNone) return nullptr;
  if (operand.kind == Operand::Kind::kMemory) return Read(vm, span);
  if (operand.kind == Operand::Kind::kText) {
    SharedBytes data = std::make_shared<Contents>(std::ssize(operand.text));
    std::ranges::transform(operand.text, data->Change().begin(), [](char byte) {
      return Cell{static_cast<std::uint8_t>(byte), Tag::kPlain};
    });
    return data;
  }
  const int size = SizeOf(operand.scalar);
  vm.context.Work(count * size);
  SharedBytes data = std::make_shared<Contents>(count * size);
  for (std::int64_t element = 0; element < count; ++element) {
    EncodeInto(vm, vm.Get(operand.where), data->Change().subspan(element * size, size));
  }
  return data;
}

std::span<Cell> Change(Interpreter& vm, Block& block) {
  if (block.contents.use_count() > 1) {
    vm.context.Work(block.size);
    block.contents = std::make_shared<Contents>(*block.contents);
  }
  return block.contents->Change();
}

// As much of the data from `from` as there is room for.
void Write(Interpreter& vm, const Span& span, const Contents& data, std::int64_t from) {
  Block& block = vm.BlockOf(span.start);
  if (!block.contents) return;
  span.ForEachPiece([&](ByteRange piece, std::int64_t position) {
    const std::int64_t length = std::min(piece.end - piece.begin, data.size() - from - position);
    if (length <= 0) return;
    RequireWhole(vm, *block.contents, {piece.begin, piece.begin + length});
    RequireWhole(vm, data, {from + position, from + position + length});
    std::ranges::copy(data.cells().subspan(from + position, length),
                      Change(vm, block).begin() + piece.begin);
  });
}

void EncodeInto(Interpreter& vm, Value value, std::span<Cell> cells) {
  if (cells.size() == 1 && vm.director > UINT8_MAX) vm.symmetry.Plain(value, vm.site());
  Encode(value, cells, vm.program.info.big_endian);
}

Value Peek(Interpreter& vm, const Span& scalar) {
  const Contents* contents = vm.BlockOf(scalar.start).contents.get();
  if (contents == nullptr) return {0, Tag::kUnwritten};
  const std::int64_t offset = scalar.start.offset;
  RequireWhole(vm, *contents, {offset, offset + scalar.size});
  return Decode(contents->cells().subspan(offset, scalar.size), scalar.scalar,
                vm.program.info.big_endian);
}

// For a value that is about to be computed with.
Value Checked(Interpreter& vm, Value value, const Span& scalar) {
  if (value.tag != Tag::kUnwritten && value.tag != Tag::kTail) return value;
  if (value.tag == Tag::kUnwritten) ReportUnwritten(vm, scalar);
  if (value.tag == Tag::kTail) vm.symmetry.DissolveAll(vm.site());
  return {value.bits};
}

void Poke(Interpreter& vm, const Span& scalar, Value value) {
  Block& block = vm.BlockOf(scalar.start);
  if (!block.contents) return;
  RequireWhole(vm, *block.contents, {scalar.start.offset, scalar.start.offset + scalar.size});
  EncodeInto(vm, value, Change(vm, block).subspan(scalar.start.offset, scalar.size));
}

Watch WatchOf(Interpreter& vm, Pointer pointer) {
  const Block& block = vm.BlockOf(pointer);
  return {pointer.arena, pointer.slot, block.address, block.variable,
          vm.assumptions.of(block.variable).tracking};
}

// The call about to be entered reads or writes it.
void NoteBuffer(Interpreter& vm, const Span& span, bool writes) {
  RequireOwnMemory(vm, span, false);
  const Block& block = vm.BlockOf(span.start);
  if (const Treatment& treatment = vm.assumptions.of(block.variable);
      writes && treatment.torn && (treatment.in_property || !vm.program.orders_bytes)) {
    throw Overrun{fmt::format(
        "a call writes `{}` at a moment that is not explored, but a property or a racy get reads "
        "it; give the call another buffer, and copy from that",
        vm.program.variables[block.variable].name)};
  }
  if (span.start.arena == vm.director) {
    Fail(vm, Kind::kOutOfBounds,
         fmt::format("the global `{}` is no rank's memory",
                     vm.program.variables[block.variable].name),
         "copy between it and a `var`, and give the call the `var`");
  }
  const bool own = span.start.arena == vm.current;
  vm.assumptions.NoteUse(block.variable, writes ? (own ? use::kOwnDestination : use::kOtherWrite)
                                                : (own ? use::kOwnSource : use::kOtherRead));
  vm.watched.push_back(
      {vm.ProcessOf(vm.current), block.address + block.size, WatchOf(vm, span.start)});
}

void NotePoll(Interpreter& vm, const Span& span) {
  if (vm.BlockOf(span.start).window >= 0)
    vm.assumptions.NoteUse(vm.BlockOf(span.start).variable, use::kPoll, -1);
}

// Notes a direct access that is about to be made, and says whether its order among others matters.
bool NeedsStep(Interpreter& vm, const Span& span, bool writes) {
  const int variable = vm.BlockOf(span.start).variable;
  if (!vm.model.in_bodies()) {
    if (vm.model.stage == Stage::kFinally && span.start.arena != vm.director)
      vm.assumptions.NoteUse(variable, use::kSeenByOthers | (vm.in_property ? use::kProperty : 0),
                             -1);
    return false;
  }
  const bool own = span.start.arena == vm.current;
  const bool shared = vm.program.variables[variable].shared;
  const std::uint32_t seen = shared && !own ? use::kSeenByOthers : 0;
  vm.assumptions.NoteUse(
      variable,
      seen | (writes ? (own ? use::kOwnStore : use::kPeerStore)
                     : (own ? use::kOwnLoad : use::kPeerLoad)),
      (seen != 0 ? 0 : vm.self().mutexes) | (vm.self().atomic_depth > 0 ? kAtomicGuard : 0));
  const Treatment& treatment = vm.assumptions.of(variable);
  if (span.start.arena == vm.director) return treatment.written;
  return !vm.context.partial_order || (writes && (treatment.torn || (shared && treatment.polled)));
}

void Access(Interpreter& vm, const Span& span, bool writes, std::optional<Value> stored) {
  const Block& block = vm.BlockOf(span.start);
  const bool freed = block.state == Block::State::kFreed;
  if (!vm.model.in_bodies()) {
    if (!freed) return;
    Fail(vm, Kind::kUseAfterFree,
         fmt::format("`{}` is used after it was freed", vm.program.variables[block.variable].name),
         "check it before it is freed");
  }
  if (vm.in_step) CheckEagerSteps(vm, span, writes);
  const Watch watch = WatchOf(vm, span.start);
  const bool global = span.start.arena == vm.director;
  if (global && vm.in_step && vm.self().atomic_depth == 0) {
    RemarkOnOrder(vm, Op::kAcquire);
    RemarkOnOrder(vm, Op::kRelease);
  }
  span.ForEachPiece([&](ByteRange piece, std::int64_t) {
    if (vm.in_step) Depend(vm, {span.start.arena, span.start.slot, piece, writes});
    if (global || (watch.tracking == Tracking::kNone && !freed) || piece.begin == piece.end) return;
    Event event = NewEvent(vm, writes ? Op::kStore : Op::kLoad);
    event.address = watch.base + piece.begin;
    event.size = piece.end - piece.begin;
    GiveName(vm, span.start, piece, event);
    if (vm.instruction().code == Code::kLoad && vm.instruction().awaits)
      event.flags |= flag::kPolling;
    if (stored && !vm.program.info.big_endian) {
      event.flags |= flag::kHasValue;
      event.value = static_cast<std::int64_t>(sim::LowBytes(stored->bits, span.size));
    }
    vm.watched.push_back({vm.ProcessOf(vm.current), event.address + event.size, watch});
    Call(vm, event);
  });
  if (global && writes && stored && vm.context.journal != nullptr) {
    Remark(vm,
           fmt::format("{} = {}",
                       NameBytes(vm.program, block.variable,
                                 {span.start.offset, span.start.offset + span.size}),
                       stored->tag == Tag::kPointer ? "a pointer" : std::to_string(stored->bits)));
  }
}

}  // namespace rmacheck::model
