// Reading and writing blocks.
#include <fmt/core.h>

#include <algorithm>

#include "models/interpreter/model_state.h"
#include "sim/rma/reduction.h"

namespace rmacheck::model {
namespace {

using sim::Kind;

constexpr std::int64_t kMostPieces = 1 << 20;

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
    other.ForEachPiece(
        [&](ByteRange y, std::int64_t) { found |= x.begin < y.end && y.begin < x.end; });
  });
  return found;
}

Pointer World::PointerIn(Value value) {
  const Pointer pointer = Pointer::From(value.bits);
  if (value.tag == Tag::kPointer && pointer.arena >= 0 && pointer.arena <= director() &&
      pointer.slot < std::ssize(actors_[pointer.arena].blocks)) {
    return pointer;
  }
  Fail(Kind::kOutOfBounds,
       value.bits == 0 ? "a null pointer is followed"
                       : "bytes that are no pointer are followed as one",
       "test the pointer first");
}

Pointer World::AddressOf(int index) {
  const Variable& variable = program().variables[index];
  const Rank arena = variable.storage == Storage::kGlobal   ? director()
                     : variable.storage == Storage::kThread ? current_
                     : variable.home >= 0                   ? variable.home
                                                            : ProcessOf(current_);
  return {arena, variable.slot};
}

Rank World::RankIn(Value value, std::int64_t ranks) {
  const std::int64_t rank = symmetry().AsRank(value, site());
  if (rank >= 0 && rank < ranks) return static_cast<Rank>(rank);
  Fail(Kind::kOutOfBounds, fmt::format("there is no rank {}", rank),
       fmt::format("the ranks are 0 to {}", ranks - 1));
}

void World::RequireInside(const Span& span) {
  const Block& block = BlockOf(span.start);
  const Variable& variable = program().variables[block.variable];
  if (block.state == Block::State::kAbsent && variable.is_local) {
    Fail(Kind::kUseAfterFree, fmt::format("`{}` is used after the end of its block", variable.name),
         "declare it further out");
  }
  if (block.state == Block::State::kAbsent) {
    Fail(Kind::kOutOfBounds, fmt::format("rank {} has no `{}`", span.start.arena, variable.name),
         fmt::format("it is only on rank {}", variable.home));
  }
  span.ForEachPiece([&](ByteRange piece, std::int64_t) {
    if (piece.begin >= 0 && piece.end <= block.size) return;
    Fail(Kind::kOutOfBounds,
         fmt::format("`{}` has {} bytes, but {} of it are used", variable.name, block.size,
                     sim::DescribeBytes(piece.begin, piece.end)),
         "check the index, the count and the layout against its size");
  });
}

void World::RequireOwnMemory(const Span& span) {
  const Rank arena = span.start.arena;
  if (current_ == director() || arena == director() || ProcessOf(arena) == ProcessOf(current_))
    return;
  Fail(Kind::kOutOfBounds,
       fmt::format("rank {} directly uses `{}`, which is in rank {}'s memory", ProcessOf(current_),
                   program().variables[BlockOf(span.start).variable].name, ProcessOf(arena)),
       "reach another rank's memory with get, put or an atomic such as fetch()");
}

Span World::ScalarAt(Value pointer, Scalar scalar) {
  Span span{PointerIn(pointer), scalar, SizeOf(scalar)};
  RequireInside(span);
  RequireOwnMemory(span);
  return span;
}

Span World::Resolve(const Operand& operand) {
  if (operand.kind != Operand::Kind::kMemory) return {.scalar = operand.scalar};
  const std::int64_t element = operand.scalars_per_element * SizeOf(operand.scalar);
  const std::int64_t count = operand.count == kNoRegister ? 1 : Plain(operand.count);
  Span span{PointerIn(Get(operand.where)), operand.scalar};
  if (operand.layout == Operand::Layout::kContiguous) {
    span.size = count * element;
    RequireInside(span);
    return span;
  }
  const auto refuse = [&] {
    Fail(Kind::kOutOfBounds,
         fmt::format("the layout of `{}` is negative or too large", operand.text),
         "its count and lengths must be 0 or more, and stay within the block");
  };
  if (count < 0 || count > kMostPieces) refuse();
  const auto shape = [&](int side, std::int64_t block) {
    if (operand.layout == Operand::Layout::kVector) return Plain(operand.shape[side]);
    Value pointer = Get(operand.shape[side]);
    pointer.bits += block * SizeOf(operand.shape_scalars[side]);
    const Span place = ScalarAt(pointer, operand.shape_scalars[side]);
    if (NeedsStep(place, false) && place.start.arena == director()) {
      Fail(Kind::kOutOfBounds, "a layout is read from a global that ranks change",
           "copy it to a `var` first");
    }
    Access(place, false);
    return symmetry().Plain(Checked(Peek(place), place), site());
  };
  context_->Work(count);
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
  RequireInside(span);
  return span;
}

// Half of an actor's number or of a pointer can no longer be renamed.
void World::RequireWhole(const Contents& contents, ByteRange range) {
  for (const std::int64_t edge : {range.begin, range.end}) {
    if (edge < contents.size() && contents.cells()[edge].tag == Tag::kTail)
      symmetry().DissolveAll(site());
  }
}

Parcel World::Read(const Span& span) {
  context_->Work(span.size);
  Parcel data = std::make_shared<Contents>(span.size);
  const Contents* contents = BlockOf(span.start).contents.get();
  if (contents == nullptr) return data;
  span.ForEachPiece([&](ByteRange piece, std::int64_t position) {
    RequireWhole(*contents, piece);
    std::ranges::copy(contents->cells().subspan(piece.begin, piece.end - piece.begin),
                      data->Change().begin() + position);
  });
  return data;
}

// A lone value stands for `count` copies.
Parcel World::ReadSource(const Operand& operand, const Span& span, std::int64_t count) {
  if (operand.kind == Operand::Kind::kNone) return nullptr;
  if (operand.kind == Operand::Kind::kMemory) return Read(span);
  if (operand.kind == Operand::Kind::kText) {
    Parcel data = std::make_shared<Contents>(std::ssize(operand.text));
    std::ranges::transform(operand.text, data->Change().begin(), [](char byte) {
      return Cell{static_cast<std::uint8_t>(byte), Tag::kPlain};
    });
    return data;
  }
  const int size = SizeOf(operand.scalar);
  context_->Work(count * size);
  Parcel data = std::make_shared<Contents>(count * size);
  for (std::int64_t element = 0; element < count; ++element) {
    EncodeInto(Get(operand.where), data->Change().subspan(element * size, size));
  }
  return data;
}

std::span<Cell> World::Change(Block& block) {
  if (block.contents.use_count() > 1) {
    context_->Work(block.size);
    block.contents = std::make_shared<Contents>(*block.contents);
  }
  return block.contents->Change();
}

// As much of the data from `from` as there is room for.
void World::Write(const Span& span, const Contents& data, std::int64_t from) {
  Block& block = BlockOf(span.start);
  if (!block.contents) return;
  span.ForEachPiece([&](ByteRange piece, std::int64_t position) {
    const std::int64_t length = std::min(piece.end - piece.begin, data.size() - from - position);
    if (length <= 0) return;
    RequireWhole(*block.contents, {piece.begin, piece.begin + length});
    RequireWhole(data, {from + position, from + position + length});
    std::ranges::copy(data.cells().subspan(from + position, length),
                      Change(block).begin() + piece.begin);
  });
}

Value World::Peek(const Span& scalar) {
  const Contents* contents = BlockOf(scalar.start).contents.get();
  if (contents == nullptr) return {0, Tag::kUnwritten};
  const std::int64_t offset = scalar.start.offset;
  RequireWhole(*contents, {offset, offset + scalar.size});
  return Decode(contents->cells().subspan(offset, scalar.size), scalar.scalar,
                program().info.big_endian);
}

// For a value that is about to be computed with.
Value World::Checked(Value value, const Span& scalar) {
  if (value.tag != Tag::kUnwritten && value.tag != Tag::kTail) return value;
  if (value.tag == Tag::kUnwritten) ReportUnwritten(scalar);
  if (value.tag == Tag::kTail) symmetry().DissolveAll(site());
  return {value.bits};
}

void World::EncodeInto(Value value, std::span<Cell> cells) {
  if (cells.size() == 1 && director() > UINT8_MAX) symmetry().Plain(value, site());
  Encode(value, cells, program().info.big_endian);
}

void World::Poke(const Span& scalar, Value value) {
  Block& block = BlockOf(scalar.start);
  if (!block.contents) return;
  RequireWhole(*block.contents, {scalar.start.offset, scalar.start.offset + scalar.size});
  EncodeInto(value, Change(block).subspan(scalar.start.offset, scalar.size));
}

Watch World::WatchOf(Pointer pointer) {
  const Block& block = BlockOf(pointer);
  return {pointer.arena, pointer.slot, block.address, block.variable,
          assumptions().of(block.variable).tracking};
}

// The call about to be entered reads or writes it.
void World::NoteBuffer(const Span& span, bool writes) {
  RequireOwnMemory(span);
  const Block& block = BlockOf(span.start);
  if (span.start.arena == director()) {
    Fail(Kind::kOutOfBounds,
         fmt::format("the global `{}` is no rank's memory",
                     program().variables[block.variable].name),
         "copy between it and a `var`, and give the call the `var`");
  }
  const bool own = span.start.arena == current_;
  assumptions().NoteUse(block.variable, writes ? (own ? use::kOwnDestination : use::kOtherWrite)
                                               : (own ? use::kOwnSource : use::kOtherRead));
  watched_.push_back({ProcessOf(current_), block.address + block.size, WatchOf(span.start)});
}

void World::NotePoll(const Span& span) {
  if (BlockOf(span.start).window >= 0)
    assumptions().NoteUse(BlockOf(span.start).variable, use::kPoll, -1);
}

// Notes a direct access that is about to be made, and says whether its order among others matters.
bool World::NeedsStep(const Span& span, bool writes) {
  const int variable = BlockOf(span.start).variable;
  if (!in_bodies()) {
    if (stage_ == Stage::kFinally && span.start.arena != director())
      assumptions().NoteUse(variable, use::kSeenByOthers, -1);
    return false;
  }
  const bool own = span.start.arena == current_;
  assumptions().NoteUse(
      variable,
      writes ? (own ? use::kOwnStore : use::kPeerStore) : (own ? use::kOwnLoad : use::kPeerLoad),
      self().mutexes | (self().atomic_depth > 0 ? kAtomicGuard : 0));
  return span.start.arena == director() ? assumptions().of(variable).written
                                        : !context_->partial_order;
}

void World::Access(const Span& span, bool writes, std::optional<Value> stored) {
  const Block& block = BlockOf(span.start);
  const bool freed = block.state == Block::State::kFreed;
  if (!in_bodies()) {
    if (!freed) return;
    Fail(Kind::kUseAfterFree,
         fmt::format("`{}` is used after it was freed", program().variables[block.variable].name),
         "check it before it is freed");
  }
  const Watch watch = WatchOf(span.start);
  const bool global = span.start.arena == director();
  if (global && in_step_ && self().atomic_depth == 0) {
    RemarkOnOrder(Op::kAcquire);
    RemarkOnOrder(Op::kRelease);
  }
  span.ForEachPiece([&](ByteRange piece, std::int64_t) {
    if (in_step_) Depend({span.start.arena, span.start.slot, piece, writes});
    if (global || (watch.tracking == Tracking::kNone && !freed) || piece.begin == piece.end) return;
    Event event = NewEvent(writes ? Op::kStore : Op::kLoad);
    event.address = watch.base + piece.begin;
    event.size = piece.end - piece.begin;
    if (instruction().code == Code::kLoad && instruction().awaits) event.flags |= flag::kPolling;
    if (stored && !program().info.big_endian) {
      event.flags |= flag::kHasValue;
      event.value = static_cast<std::int64_t>(sim::LowBytes(stored->bits, span.size));
    }
    watched_.push_back({ProcessOf(current_), event.address + event.size, watch});
    Call(event);
  });
  if (global && writes && stored && context_->journal != nullptr) {
    Event event = NewEvent(Op::kNote);
    event.details = std::make_shared<Details>(
        Details{.text = fmt::format(
                    "{} = {}",
                    NameBytes(block.variable, {span.start.offset, span.start.offset + span.size}),
                    stored->tag == Tag::kPointer ? "a pointer" : std::to_string(stored->bits))});
    context_->journal->Remark(event, state().ranks[current_].place);
  }
}

}  // namespace rmacheck::model
