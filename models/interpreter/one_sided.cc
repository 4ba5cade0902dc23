// One-sided operations and their epochs. Plain data moves as soon as it may, since any run in which
// the moment matters has a race. An atomic operation, or a put to memory that is polled, lands in
// moves of its own.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/interpreter/model_state.h"
#include "sim/rma/reduction.h"
#include "traces/fields.h"

namespace rmacheck::model {
namespace {

using sim::Kind;

// Whether sums of up to a million such numbers are exact, and so the same in any order.
bool AddsExactly(Value value) {
  const double scaled = std::bit_cast<double>(value.bits) * 0x1p10;
  return std::abs(scaled) <= 0x1p32 && scaled == std::trunc(scaled);
}

std::int64_t Packed(const Contents& data) {
  std::uint64_t bits = 0;
  for (std::int64_t at = 0; at < data.size(); ++at)
    bits |= std::uint64_t{data.cells()[at].byte} << (8 * at);
  return static_cast<std::int64_t>(bits);
}

std::uint32_t TargetUses(const CallSite& call, bool own) {
  const std::uint32_t seen = own ? 0 : use::kSeenByOthers;
  if (call.op == Op::kPut) return use::kOtherWrite;
  if (call.op == Op::kGet) return use::kOtherRead | seen;
  if (Fetches(call.op)) return use::Update(call.reduction) | use::kFetch | seen;
  return use::Update(call.reduction) | (call.reduction == Reduction::kReplace ? 0 : seen);
}

}  // namespace

int World::Pending::parts() const {
  if (call->op == Op::kPut) return 1;
  return target.count() <= kMostElementsApart ? static_cast<int>(target.count()) : 2;
}

Span World::Pending::Part(int part) const {
  return parts() == 1 ? target : target.Elements(FirstOf(part), FirstOf(part + 1));
}

// A block that is not attached yet may be by the time that an operation begins.
int World::WindowOf(Pointer pointer) {
  const Block& block = BlockOf(pointer);
  if (block.window >= 0) return block.window;
  const auto dynamic = std::ranges::find_if(program().windows, &Window::dynamic);
  if (dynamic != program().windows.end() && pointer.arena != director()) {
    return static_cast<int>(dynamic - program().windows.begin());
  }
  Fail(Kind::kOutOfBounds,
       fmt::format("`{}` is not in any window", program().variables[block.variable].name),
       "declare it with `window`, or allocate it with `alloc TYPE exposed`");
}

void World::Issue(const CallSite& call) {
  const bool atomic = IsAtomic(call.op);
  Span target = Resolve(call.target);
  const Span source = Resolve(call.source);
  const Span destination = Resolve(call.destination);
  const Span comparand = Resolve(call.comparand);
  const int window = WindowOf(target.start);
  Parcel data = ReadSource(call.source, source, target.size / SizeOf(call.source.scalar));
  Parcel expected = ReadSource(call.comparand, comparand, 1);

  Event event = NewEvent(call.op, call.form);
  event.object = WindowHandle(window);
  event.peer = ProcessOf(target.start.arena);
  event.reduction = static_cast<std::int64_t>(call.reduction);
  assumptions().NoteUse(BlockOf(target.start).variable,
                        TargetUses(call, event.peer == ProcessOf(current_)));
  const Argument at_target = Name(call.target, target, nullptr, atomic);
  const Window& layout = program().windows[window];
  event.offset = at_target.address - (layout.dynamic ? 0 : layout.base);
  event.target_count = at_target.count;
  event.target_type = at_target.type;
  if (data || call.op == Op::kGet) {
    const Argument origin = data ? NameBuffer(call.source, source, data.get(), false, atomic)
                                 : NameBuffer(call.destination, destination, nullptr, true);
    event.address = origin.address;
    event.count = origin.count;
    event.type = origin.type;
  }
  if (atomic && Fetches(call.op)) {
    const Argument result = NameBuffer(call.destination, destination, nullptr, true, true);
    event.result_address = result.address;
    event.result_count = result.count;
    event.result_type = result.type;
  }
  if (expected)
    event.compare_address =
        NameBuffer(call.comparand, comparand, expected.get(), false, true).address;
  if (HasOneElement(call.op)) event.type = at_target.type;
  FillImpliedFields(event);
  if (data && data->size() <= kMaxValueBytes) {
    event.flags |= flag::kHasValue;
    event.value = Packed(*data);
    if (expected) event.compare = Packed(*expected);
  }
  if (atomic && data && data->size() != target.size) {
    Fail(Kind::kTypeMismatch,
         fmt::format("{} bytes are combined with {}", data->size(), target.size),
         "give both sides the same length");
  }

  if (call.form == Form::kPlain && instruction().result != kNoRegister)
    self().registers[instruction().result] = {};
  const auto& live = state().ProcessOf(current_).handles.live;
  const auto object = live.find(event.object);
  Pending& pending = AddPending(call, event);
  if (object != live.end()) {
    const auto [id, member] = object->second.membership;
    pending.lock = {id, static_cast<sim::Member>(event.peer)};
    pending.enabled = !state().windows.at(id).sides[member].passive();
  }
  for (Watched& buffer : watched_) buffer.watch.transfer = pending.lock;
  if (target.size == 0 || (data && data->size() == 0)) {
    pending_.pop_back();
  } else {
    pending.target = std::move(target);
    pending.destination = destination;
    pending.data = std::move(data);
    pending.comparand = std::move(expected);
  }
  Call(event);
  FreeTypes();
}

void World::Synchronise(const CallSite& call) {
  Event event = NewEvent(call.op);
  event.flags = call.flags;
  int window = call.object;
  if (call.target.kind != Operand::Kind::kNone) {
    const Pointer pointer = PointerIn(Get(call.target.where));
    window = WindowOf(pointer);
    event.peer = ProcessOf(pointer.arena);
  } else if (call.peer != kNoRegister) {
    event.peer = RankIn(Get(call.peer), program().info.ranks);
  }
  event.object = WindowHandle(window);
  if (Locks(call.op)) {
    assumptions().NoteEpoch(window,
                            (event.Has(flag::kExclusive) ? epoch::kExclusive : epoch::kShared) |
                                (event.Has(flag::kNoCheck) ? epoch::kNoCheck : 0));
  }
  if (call.op == Op::kWinFence || call.op == Op::kWinPost)
    assumptions().NoteEpoch(window, epoch::kExposure);
  if (!call.arguments.empty()) {
    std::set<std::int64_t> group;
    for (std::size_t pair = 0; pair < call.arguments.size(); pair += 2) {
      if (call.arguments[pair + 1] == kNoRegister) {
        group.insert(RankIn(Get(call.arguments[pair]), program().info.ranks));
        continue;
      }
      const std::int64_t end = Plain(call.arguments[pair + 1]);
      symmetry().RequireWholeClasses(Plain(call.arguments[pair]), end);
      for (std::int64_t rank = Plain(call.arguments[pair]); rank < end; ++rank) {
        group.insert(
            rank >= 0 && rank < program().info.ranks ? rank : RankIn({rank}, program().info.ranks));
      }
    }
    event.details = std::make_shared<Details>(Details{.group = {group.begin(), group.end()}});
  }
  BeginCall(std::move(event));
}

void World::Began(const sim::Access& access, const sim::Past& past, const sim::Holds& /*holds*/) {
  switch (access.manner.role) {
    case sim::Role::kTarget: {
      const auto pending = std::ranges::find_if(pending_, [&](const Pending& each) {
        return each.actor == access.place.rank && each.index == access.place.index;
      });
      if (pending != pending_.end()) BeginAtTarget(pending - pending_.begin(), access, past);
      return;
    }
    case sim::Role::kLockEpoch:
    case sim::Role::kExposure: {
      const auto& live = state().processes[access.place.process].handles.live;
      for (int window = 0; window < std::ssize(program().windows); ++window) {
        const auto object =
            assumptions().EpochsCanClash(window) ? live.find(WindowHandle(window)) : live.end();
        if (object == live.end() || object->second.membership.context != access.manner.object)
          continue;
        monitor_->Began(access, past, {.variable = window, .tracking = Tracking::kFull});
      }
      return;
    }
    case sim::Role::kFileData:
    case sim::Role::kFileResize:
    case sim::Role::kFileOpen:
    case sim::Role::kFileDelete:
      return BeginInFile(access, past);
    default:
      for (const Watched& each : watched_) {
        if (each.process != access.space || access.bytes.begin() < each.watch.base ||
            access.bytes.begin() >= each.end)
          continue;
        if (each.watch.tracking != Tracking::kNone) monitor_->Began(access, past, each.watch);
        return;
      }
  }
}

void World::Completed(sim::Channel channel, sim::Stamp when, const sim::Holds& /*holds*/) {
  monitor_->Completed(channel, when);
}

void World::BeginAtTarget(std::size_t position, const sim::Access& access, const sim::Past& past) {
  Pending& pending = pending_[position];
  Watch watch = WatchOf(pending.target.start);
  watch.transfer = pending.lock;
  if (watch.tracking != Tracking::kNone) monitor_->Began(access, past, watch);
  const std::pair focus(current_, label_);
  Focus(pending.actor, pending.label);
  const Treatment& treatment = assumptions().of(watch.variable);
  if (pending.call->op == Op::kGet || (pending.call->op == Op::kPut && !treatment.polled)) {
    const Parcel data = pending.data ? pending.data : Read(pending.target);
    Write(pending.data ? pending.target : pending.destination, *data);
    if (!pending.data) NoteFetched(pending, *data);
    pending_.erase(pending_.begin() + static_cast<std::ptrdiff_t>(position));
  } else {
    pending.access = access;
    pending.past = past.issue;
    if (past.gate != nullptr && access.manner.lock == sim::LockMode::kNone)
      pending.past.Join(*past.gate);
    const int parts = pending.parts();
    pending.unlanded = static_cast<std::uint8_t>((1 << parts) - 1);
    const bool alone = access.manner.lock == sim::LockMode::kExclusive && !treatment.polled &&
                       !state().ProcessOf(pending.actor).threaded;
    bool at_once =
        context_->partial_order && !instruction().awaits && (alone || treatment.commutes);
    for (int part = 0; at_once && part < parts; ++part) at_once = !MustWait(position, part);
    for (int part = 0; at_once && part < parts; ++part) Land(position, part, false);
  }
  Focus(focus.first, focus.second);
}

void World::NoteFetched(const Pending& pending, const Contents& data) {
  Event* event = context_->journal != nullptr
                     ? context_->journal->Find(pending.actor, pending.index)
                     : nullptr;
  if (event == nullptr || data.size() != pending.target.size || data.size() > kMaxValueBytes)
    return;
  event->flags |= flag::kHasFetched;
  event->fetched = Packed(data);
}

// Rule 20: whether an earlier operation of the same origin has yet to land on these bytes.
bool World::MustWait(std::size_t position, int part) const {
  const Pending& pending = pending_[position];
  for (const Pending& earlier : std::span(pending_).first(position)) {
    if (earlier.unlanded == 0 || earlier.access.place.process != pending.access.place.process ||
        !pending.past.Observes(sim::EntryOf(earlier.access.place))) {
      continue;
    }
    const Span bytes = pending.Part(part);
    for (int other = 0; earlier.unlanded >> other != 0; ++other) {
      if ((earlier.unlanded >> other & 1) != 0 && bytes.Overlaps(earlier.Part(other))) return true;
    }
  }
  return false;
}

// A part of several elements lands at once. That loses no schedule unless another actor's operation
// on them is in flight at the same time.
void World::NoteRivals(const Pending& pending, int part) {
  const auto is_long = [](const Pending& each) {
    return IsAtomic(each.call->op) && each.target.count() > kMostElementsApart;
  };
  if (is_long(pending) && assumptions().of(BlockOf(pending.target.start).variable).polled)
    context_->landed_at_once.insert(pending.access.place.site);
  for (const Pending& rival : pending_) {
    if (rival.unlanded == 0 || rival.actor == pending.actor ||
        (!is_long(pending) && !is_long(rival)))
      continue;
    const Reduction reduction = pending.call->reduction;
    const bool commute =
        reduction == rival.call->reduction &&
        (reduction == Reduction::kNoOp || (reduction != Reduction::kReplace &&
                                           !Fetches(pending.call->op) && !Fetches(rival.call->op)));
    for (int other = 0; !commute && rival.unlanded >> other != 0; ++other) {
      if ((rival.unlanded >> other & 1) != 0 && pending.Part(part).Overlaps(rival.Part(other)))
        context_->landed_at_once.insert((is_long(pending) ? pending : rival).access.place.site);
    }
  }
}

Value World::Reduce(Reduction reduction, Scalar scalar, Value old, Value operand) {
  static constexpr Handle kLong = *FindBasicType("long");
  static constexpr Handle kDouble = *FindBasicType("double");
  const std::optional<std::uint64_t> result =
      sim::Reduce(reduction, {scalar == Scalar::kDouble ? kDouble : kLong, 8},
                  symmetry().Plain(old, site()), symmetry().Plain(operand, site()));
  if (!result || scalar == Scalar::kPointer) {
    Fail(Kind::kTypeMismatch, fmt::format("{} is not defined on this type", sim::Name(reduction)),
         "use an integer");
  }
  return {Wrap(static_cast<std::int64_t>(*result), scalar)};
}

// What the element holds afterwards, or nothing if the operation only reads it.
std::optional<Value> World::Updated(const Pending& pending, std::int64_t element, Value old) {
  const CallSite& call = *pending.call;
  if (call.reduction == Reduction::kNoOp) return std::nullopt;
  const Scalar scalar = pending.target.scalar;
  const auto argument = [&](const Contents& data) {
    return Checked(Decode(data.cells().subspan(element * SizeOf(scalar), SizeOf(scalar)), scalar,
                          program().info.big_endian),
                   {});
  };
  const Value operand = argument(*pending.data);
  if (call.reduction == Reduction::kReplace) return operand;
  if (scalar == Scalar::kDouble &&
      (call.reduction == Reduction::kProd ||
       (call.reduction == Reduction::kSum && !(AddsExactly(old) && AddsExactly(operand)))))
    assumptions().NoteUse(BlockOf(pending.target.start).variable, use::kRounding, -1);
  if (call.op != Op::kCompareAndSwap) return Reduce(call.reduction, scalar, old, operand);
  const Value same = Compute({.operation = Operation::kEqual}, old, argument(*pending.comparand));
  return same.bits != 0 ? std::optional(operand) : std::nullopt;
}

void World::ListLandings(std::vector<Move>& moves) {
  for (std::size_t position = 0; position < pending_.size(); ++position) {
    const Pending& pending = pending_[position];
    const Instruction& issue = program().code[pending.label];
    for (int part = 0; pending.unlanded >> part != 0; ++part) {
      if ((pending.unlanded >> part & 1) == 0) continue;
      if (issue.awaits && !WouldEndWait(pending)) continue;
      if (MustWait(position, part)) continue;
      moves.push_back({.kind = Move::Kind::kLand,
                       .optional = !HasToLand(pending),
                       .awaited = issue.awaits,
                       .actor = pending.actor,
                       .which = pending.serial,
                       .option = part});
    }
  }
}

// A fetch that neither ends its wait nor changes memory leads back to where it started.
bool World::WouldEndWait(const Pending& pending) {
  Focus(pending.actor, pending.label);
  const Register result = instruction().result;
  const Value old = Peek(pending.target);
  if (old.tag == Tag::kUnwritten || old.tag == Tag::kTail) return true;
  if (pending.call->reduction != Reduction::kNoOp) {
    if (pending.call->reduction != Reduction::kReplace && pending.call->op != Op::kCompareAndSwap)
      return true;
    const std::optional<Value> updated = Updated(pending, 0, old);
    if (updated && (updated->bits != old.bits || updated->tag != old.tag)) return true;
  }
  return GuardHolds(pending.actor, pending.label + 2, result, old);
}

void World::LandElement(Pending& pending, std::int64_t element, bool as_move) {
  const Span place = pending.target.Element(element);
  context_->Work(pending.target.pieces ? std::ssize(*pending.target.pieces) : place.size);
  const CallSite& call = *pending.call;
  const bool into_register = Fetches(call.op) && !pending.destination.exists();
  const bool computes = call.reduction != Reduction::kReplace && call.reduction != Reduction::kNoOp;
  Value old = Peek(place);
  if (into_register || computes) old = Checked(old, place);
  if (Fetches(call.op) && (!into_register || context_->journal != nullptr)) {
    const Parcel fetched = Read(place);
    if (!into_register && element < pending.destination.count())
      Write(pending.destination.Element(element), *fetched);
    NoteFetched(pending, *fetched);
  }
  if (into_register) self().registers[instruction().result] = old;
  const std::optional<Value> updated = Updated(pending, element, old);
  if (as_move)
    Depend({place.start.arena,
            place.start.slot,
            {place.start.offset, place.start.offset + place.size},
            updated.has_value()});
  if (updated) Poke(place, *updated);
}

void World::Land(std::size_t position, int part, bool as_move) {
  Pending& pending = pending_[position];
  Focus(pending.actor, pending.label);
  if (as_move) monitor_->Stepped(pending.past);
  if (as_move) NoteRivals(pending, part);
  if (pending.call->op == Op::kPut) {
    const Pointer start = pending.target.start;
    pending.target.ForEachPiece([&](ByteRange piece, std::int64_t) {
      if (as_move) Depend({start.arena, start.slot, piece});
    });
    Write(pending.target, *pending.data);
  } else {
    for (std::int64_t element = pending.FirstOf(part); element < pending.FirstOf(part + 1);
         ++element)
      LandElement(pending, element, as_move);
  }
  pending.unlanded &= ~(1 << part);
  if (pending.unlanded != 0) return;
  for (Actor& actor : actors_) {
    if (actor.blocked_by == pending.id) actor.blocked_by = 0;
  }
  pending_.erase(pending_.begin() + static_cast<std::ptrdiff_t>(position));
}

}  // namespace rmacheck::model
