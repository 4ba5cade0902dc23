// One-sided operations and their epochs. Plain data moves as soon as it may, since any run in which
// the moment matters has a race. An atomic operation, or a put to memory that is polled, lands in
// moves of its own.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/interpreter/calls.h"
#include "models/interpreter/eager_atomics.h"
#include "models/interpreter/faults.h"
#include "models/interpreter/memory.h"
#include "models/interpreter/moves.h"
#include "sim/rma/atomics.h"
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

bool IsRacy(const CallSite& call) { return (call.flags & flag::kRelaxed) != 0; }

// A struct moves as bytes, but is torn only between its words.
std::int64_t ElementsOf(const Pending& pending) {
  const std::int64_t count = pending.target.count();
  const bool is_of_words = !IsAtomic(pending.call->op) && pending.target.scalar == Scalar::kByte &&
                           count > kFewElements && count % 4 == 0;
  return is_of_words ? count / 4 : count;
}

int PartsOf(Interpreter& vm, const Pending& pending, const Treatment& treatment) {
  if (!IsAtomic(pending.call->op) && !treatment.torn) return 1;
  const std::int64_t elements = ElementsOf(pending);
  const bool apart = elements <= kFewElements || vm.assumptions.lands_apart(pending.label);
  return apart && elements <= kMostElementsApart ? static_cast<int>(elements) : 2;
}

std::uint32_t TargetUses(const CallSite& call, bool own) {
  const std::uint32_t seen = own ? 0 : use::kSeenByOthers;
  if (call.op == Op::kPut) return use::kOtherWrite;
  if (call.op == Op::kGet) return (IsRacy(call) ? use::kRacyRead : use::kOtherRead) | seen;
  if (Fetches(call.op)) return use::Update(call.reduction) | use::kFetch | seen;
  return use::Update(call.reduction) | (call.reduction == Reduction::kReplace ? 0 : seen);
}

// A block that is not attached yet may be by the time that an operation begins.
int WindowOf(Interpreter& vm, Pointer pointer) {
  const Block& block = vm.BlockOf(pointer);
  if (block.window >= 0) return block.window;
  const auto dynamic = std::ranges::find_if(vm.program.windows, &Window::dynamic);
  if (dynamic != vm.program.windows.end() && pointer.arena != vm.director) {
    return static_cast<int>(dynamic - vm.program.windows.begin());
  }
  Fail(vm, Kind::kOutOfBounds,
       fmt::format("`{}` is not in any window", vm.program.variables[block.variable].name),
       "declare it with `window`, or allocate it with `alloc TYPE exposed`");
}

void NoteFetched(Interpreter& vm, const Pending& pending, const Contents& data) {
  Event* event = vm.context.journal != nullptr
                     ? vm.context.journal->Find(pending.origin(), pending.access.place.index)
                     : nullptr;
  if (event == nullptr || data.size() != pending.target.size || data.size() > kMaxValueBytes)
    return;
  event->flags |= flag::kHasFetched;
  event->fetched = Packed(data);
}

void BeginAtTarget(Interpreter& vm, std::size_t position, const sim::Access& access,
                   const sim::StartClocks& past) {
  Pending& pending = vm.pending[position];
  Watch watch = WatchOf(vm, pending.target.start);
  watch.transfer = pending.lock();
  watch.follows = pending.follows;
  const bool is_racy = IsRacy(*pending.call);
  if (watch.tracking != Tracking::kNone && !is_racy) vm.monitor.Began(access, past, watch);
  const std::pair focus(vm.current, vm.label);
  vm.Focus(pending.origin(), pending.label);
  const Treatment& treatment = vm.assumptions.of(watch.variable);
  if ((pending.call->op == Op::kGet && !is_racy) ||
      (pending.call->op == Op::kPut && !treatment.polled)) {
    const SharedBytes data = pending.data ? pending.data : Read(vm, pending.target);
    Write(vm, pending.data ? pending.target : pending.destination, *data);
    if (!pending.data) NoteFetched(vm, pending, *data);
    vm.pending.erase(vm.pending.begin() + static_cast<std::ptrdiff_t>(position));
  } else {
    const int parts = pending.parts = PartsOf(vm, pending, treatment);
    pending.Begin(access, past, parts);
    CheckEagerAtomics(vm, pending);
    const bool alone = access.kind.lock == sim::LockMode::kExclusive && !treatment.polled &&
                       !vm.program.can_crash && !vm.state.ProcessOf(pending.origin()).threaded;
    bool at_once =
        vm.context.partial_order && !vm.instruction().awaits && (alone || treatment.commutes);
    for (int part = 0; at_once && part < parts; ++part) at_once = !MustWait(vm, position, part);
    for (int part = 0; at_once && part < parts; ++part) Land(vm, position, part, false);
  }
  vm.Focus(focus.first, focus.second);
}

// A part of several elements lands at once. That loses no schedule unless another actor's operation
// on them is in flight at the same time.
void NoteRivals(Interpreter& vm, const Pending& pending, int part) {
  const auto is_long = [](const Pending& each) {
    return each.parts > 1 && each.parts < ElementsOf(each);
  };
  const auto take_apart = [&](const Pending& each) {
    if (ElementsOf(each) <= kMostElementsApart) vm.assumptions.NoteRival(each.label);
    vm.context.landed_at_once.insert(each.access.place.site);
  };
  if (is_long(pending) && vm.assumptions.of(vm.BlockOf(pending.target.start).variable).polled)
    take_apart(pending);
  for (const Pending& rival : vm.pending) {
    if (rival.unlanded == 0 || rival.origin() == pending.origin() ||
        (!is_long(pending) && !is_long(rival)))
      continue;
    const Reduction reduction = pending.call->reduction;
    const bool commute =
        reduction == rival.call->reduction &&
        (reduction == Reduction::kNoOp || (reduction != Reduction::kReplace &&
                                           !Fetches(pending.call->op) && !Fetches(rival.call->op)));
    for (int other = 0; !commute && rival.unlanded >> other != 0; ++other) {
      if ((rival.unlanded >> other & 1) != 0 && pending.Part(part).Overlaps(rival.Part(other)))
        take_apart(is_long(pending) ? pending : rival);
    }
  }
}

// What the element holds afterwards, or nothing if the operation only reads it.
std::optional<Value> Updated(Interpreter& vm, const Pending& pending, std::int64_t element,
                             Value old) {
  const CallSite& call = *pending.call;
  if (call.reduction == Reduction::kNoOp) return std::nullopt;
  const Scalar scalar = pending.target.scalar;
  const auto argument = [&](const Contents& data) {
    return Checked(vm,
                   Decode(data.cells().subspan(element * SizeOf(scalar), SizeOf(scalar)), scalar,
                          vm.program.info.big_endian),
                   {});
  };
  const Value operand = argument(*pending.data);
  const auto matches = [&] {
    return Compute(vm, {.operation = Operation::kEqual}, old, argument(*pending.comparand)).bits !=
           0;
  };
  return sim::Update(call.op, call.reduction, operand, matches, [&] {
    const bool rounds =
        call.reduction == Reduction::kProd ||
        (call.reduction == Reduction::kSum && !(AddsExactly(old) && AddsExactly(operand)));
    if (scalar == Scalar::kDouble && rounds)
      vm.assumptions.NoteUse(vm.BlockOf(pending.target.start).variable, use::kRounding, -1);
    return Reduce(vm, call.reduction, scalar, old, operand);
  });
}

void LandPlainPart(Interpreter& vm, const Pending& pending, int part, bool as_move) {
  const Span place = pending.Part(part);
  const bool puts = pending.call->op == Op::kPut;
  place.ForEachPiece([&](ByteRange piece, std::int64_t) {
    if (as_move) Depend(vm, {place.start.arena, place.start.slot, piece, puts});
  });
  const std::int64_t first = pending.FirstOf(part);
  if (puts) return Write(vm, place, *pending.data, first * SizeOf(place.scalar));
  const std::int64_t end = std::min(pending.FirstOf(part + 1), pending.destination.count());
  if (first < end) Write(vm, pending.destination.Elements(first, end), *Read(vm, place));
}

void LandElement(Interpreter& vm, Pending& pending, std::int64_t element, bool as_move) {
  const Span place = pending.target.Element(element);
  vm.context.Work(pending.target.pieces ? std::ssize(*pending.target.pieces) : place.size);
  const CallSite& call = *pending.call;
  const bool into_register = Fetches(call.op) && !pending.destination.exists();
  const bool computes = call.reduction != Reduction::kReplace && call.reduction != Reduction::kNoOp;
  Value old = Peek(vm, place);
  if (into_register || computes) old = Checked(vm, old, place);
  if (Fetches(call.op) && (!into_register || vm.context.journal != nullptr)) {
    const SharedBytes fetched = Read(vm, place);
    if (!into_register && element < pending.destination.count())
      Write(vm, pending.destination.Element(element), *fetched);
    NoteFetched(vm, pending, *fetched);
  }
  if (into_register) vm.self().registers[vm.instruction().result] = old;
  const std::optional<Value> updated = Updated(vm, pending, element, old);
  if (as_move)
    Depend(vm, {place.start.arena,
                place.start.slot,
                {place.start.offset, place.start.offset + place.size},
                updated.has_value()});
  if (updated) Poke(vm, place, *updated);
}

}  // namespace

Span Pending::Part(int part) const {
  return parts == 1 ? target : target.Elements(FirstOf(part), FirstOf(part + 1));
}

void Issue(Interpreter& vm, const CallSite& call) {
  const bool atomic = IsAtomic(call.op);
  Span target = Resolve(vm, call.target);
  const Span source = Resolve(vm, call.source);
  const Span destination = Resolve(vm, call.destination);
  const Span comparand = Resolve(vm, call.comparand);
  const int window = WindowOf(vm, target.start);
  SharedBytes data = ReadSource(vm, call.source, source, target.size / SizeOf(call.source.scalar));
  SharedBytes expected = ReadSource(vm, call.comparand, comparand, 1);

  Event event = NewEvent(vm, call.op, call.form);
  event.object = WindowHandle(window);
  event.peer = vm.ProcessOf(target.start.arena);
  event.reduction = static_cast<std::int64_t>(call.reduction);
  vm.assumptions.NoteUse(vm.BlockOf(target.start).variable,
                         TargetUses(call, event.peer == vm.ProcessOf(vm.current)));
  const Argument at_target = Name(vm, call.target, target, nullptr, atomic);
  const Window& layout = vm.program.windows[window];
  event.offset = at_target.address - (layout.dynamic ? 0 : layout.base);
  event.target_count = at_target.count;
  event.target_type = at_target.type;
  const std::int64_t span =
      target.pieces && !target.pieces->empty() ? target.pieces->back().end : target.size;
  GiveName(vm, target.start, {target.start.offset, target.start.offset + span}, event);
  if (data || call.op == Op::kGet) {
    const Argument origin = data ? NameBuffer(vm, call.source, source, data.get(), false, atomic)
                                 : NameBuffer(vm, call.destination, destination, nullptr, true);
    event.address = origin.address;
    event.count = origin.count;
    event.type = origin.type;
  }
  if (atomic && Fetches(call.op)) {
    const Argument result = NameBuffer(vm, call.destination, destination, nullptr, true, true);
    event.result_address = result.address;
    event.result_count = result.count;
    event.result_type = result.type;
  }
  if (expected)
    event.compare_address =
        NameBuffer(vm, call.comparand, comparand, expected.get(), false, true).address;
  if (HasOneElement(call.op)) event.type = at_target.type;
  FillImpliedFields(event);
  if (data && data->size() <= kMaxValueBytes) {
    event.flags |= flag::kHasValue;
    event.value = Packed(*data);
    if (expected) event.compare = Packed(*expected);
  }
  if (atomic && data && data->size() != target.size) {
    Fail(vm, Kind::kTypeMismatch,
         fmt::format("{} bytes are combined with {}", data->size(), target.size),
         "give both sides the same length");
  }

  if (call.form == Form::kPlain && vm.instruction().result != kNoRegister)
    vm.self().registers[vm.instruction().result] = {};

  Pending& pending = AddPending(vm, call, event);
  pending.follows = vm.self().latest;
  if ((call.flags & flag::kSignals) == 0) pending.follows.put = 0;
  // The call is about to advance the tick.
  if (vm.program.has_fences && call.op == Op::kPut)
    vm.self().latest.put = vm.state.ranks[vm.current].tick + 1;

  for (Watched& buffer : vm.watched) buffer.watch.transfer = pending.lock();
  if (target.size == 0 || (data && data->size() == 0)) {
    vm.pending.pop_back();
  } else {
    pending.target = std::move(target);
    pending.destination = destination;
    pending.data = std::move(data);
    pending.comparand = std::move(expected);
  }
  Call(vm, event);
  FreeTypes(vm);
}

void Synchronise(Interpreter& vm, const CallSite& call) {
  Event event = NewEvent(vm, call.op);
  event.flags = call.flags;
  int window = call.object;
  if (call.target.kind != Operand::Kind::kNone) {
    const Pointer pointer = PointerIn(vm, vm.Get(call.target.where));
    window = WindowOf(vm, pointer);
    event.peer = vm.ProcessOf(pointer.arena);
  } else if (call.peer != kNoRegister) {
    event.peer = RankIn(vm, vm.Get(call.peer), vm.program.info.ranks);
  }
  event.object = WindowHandle(window);
  if (Locks(call.op)) {
    vm.assumptions.NoteEpoch(window,
                             (event.Has(flag::kExclusive) ? epoch::kExclusive : epoch::kShared) |
                                 (event.Has(flag::kNoCheck) ? epoch::kNoCheck : 0));
  }
  if (call.op == Op::kWinFence || call.op == Op::kWinPost)
    vm.assumptions.NoteEpoch(window, epoch::kExposure);
  if (!call.arguments.empty()) {
    std::set<std::int64_t> group;
    for (std::size_t pair = 0; pair < call.arguments.size(); pair += 2) {
      if (call.arguments[pair + 1] == kNoRegister) {
        group.insert(RankIn(vm, vm.Get(call.arguments[pair]), vm.program.info.ranks));
        continue;
      }
      const std::int64_t end = vm.Plain(call.arguments[pair + 1]);
      vm.symmetry.RequireWholeClasses(vm.Plain(call.arguments[pair]), end);
      for (std::int64_t rank = vm.Plain(call.arguments[pair]); rank < end; ++rank) {
        group.insert(rank >= 0 && rank < vm.program.info.ranks
                         ? rank
                         : RankIn(vm, {rank}, vm.program.info.ranks));
      }
    }
    event.details = std::make_shared<Details>(Details{.group = {group.begin(), group.end()}});
  }
  BeginCall(vm, std::move(event));
}

void Interpreter::Began(const sim::Access& access, const sim::StartClocks& past,
                        const sim::Holds& /*holds*/) {
  switch (access.kind.role) {
    case sim::Role::kTarget: {
      const auto issued = std::ranges::find_if(
          pending, [&](const Pending& each) { return each.ComesFrom(access.place); });
      if (issued != pending.end()) BeginAtTarget(*this, issued - pending.begin(), access, past);
      return;
    }
    case sim::Role::kLockEpoch:
    case sim::Role::kExposure: {
      const auto& live = state.processes[access.place.process].handles.live;
      for (int window = 0; window < std::ssize(program.windows); ++window) {
        const auto object =
            assumptions.EpochsCanClash(window) ? live.find(WindowHandle(window)) : live.end();
        if (object == live.end() || object->second.membership.context != access.kind.object)
          continue;
        monitor.Began(access, past, {.variable = window, .tracking = Tracking::kFull});
      }
      return;
    }
    case sim::Role::kFileData:
    case sim::Role::kFileResize:
    case sim::Role::kFileOpen:
    case sim::Role::kFileDelete:
      return BeginInFile(*this, access, past);
    default:
      for (const Watched& each : watched) {
        if (each.process != access.space || access.bytes.begin() < each.watch.base ||
            access.bytes.begin() >= each.end)
          continue;
        if (each.watch.tracking == Tracking::kNone) return;
        if (!program.variables[each.watch.variable].shared)
          return monitor.Began(access, past, each.watch);
        // The machine knows only the address in the rank's own copy.
        sim::Access of_owner = access;
        of_owner.space = each.watch.arena;
        return monitor.Began(of_owner, past, each.watch);
      }
  }
}

void Interpreter::Completed(sim::CompletionGroup completion, sim::Stamp when,
                            const sim::Holds& /*holds*/) {
  monitor.Completed(completion, when);
}

Value Reduce(Interpreter& vm, Reduction reduction, Scalar scalar, Value old, Value operand) {
  static constexpr Handle kLong = *FindBasicType("long");
  static constexpr Handle kDouble = *FindBasicType("double");
  const std::optional<std::uint64_t> result =
      sim::Reduce(reduction, {scalar == Scalar::kDouble ? kDouble : kLong, 8},
                  vm.symmetry.Plain(old, vm.site()), vm.symmetry.Plain(operand, vm.site()));
  if (!result || scalar == Scalar::kPointer) {
    Fail(vm, Kind::kTypeMismatch,
         fmt::format("{} is not defined on this type", sim::Name(reduction)), "use an integer");
  }
  return {Wrap(static_cast<std::int64_t>(*result), scalar)};
}

// Rule 20: whether an earlier operation of the same origin has yet to land on these bytes.
// An ordered network holds writes back for more.
bool MustWait(Interpreter& vm, std::size_t position, int part) {
  const Pending& pending = vm.pending[position];
  const bool writes = pending.access.kind.writes;
  if (writes && vm.program.orders_bytes && (pending.unlanded & ((1U << part) - 1)) != 0)
    return true;
  for (const Pending& earlier : std::span(vm.pending).first(position)) {
    if (earlier.unlanded == 0) continue;
    if (FollowsOnWire(vm.program, earlier.access, pending.access, pending.follows)) return true;
    if (!pending.IsOrderedAfter(earlier)) continue;
    const Span bytes = pending.Part(part);
    for (int other = 0; earlier.unlanded >> other != 0; ++other) {
      if ((earlier.unlanded >> other & 1) != 0 && bytes.Overlaps(earlier.Part(other))) return true;
    }
  }
  return false;
}

// A fetch that neither ends its wait nor changes memory leads back to where it started.
bool WouldEndWait(Interpreter& vm, const Pending& pending, Value old) {
  vm.Focus(pending.origin(), pending.label);
  const Register result = vm.instruction().result;
  if (old.tag == Tag::kUnwritten || old.tag == Tag::kTail) return true;
  if (pending.call->reduction != Reduction::kNoOp) {
    if (pending.call->reduction != Reduction::kReplace && pending.call->op != Op::kCompareAndSwap)
      return true;
    const std::optional<Value> updated = Updated(vm, pending, 0, old);
    if (updated && (updated->bits != old.bits || updated->tag != old.tag)) return true;
  }
  return GuardHolds(vm, pending.origin(), pending.label + 2, result, old);
}

void ListLandings(Interpreter& vm, std::vector<Move>& moves) {
  for (std::size_t position = 0; position < vm.pending.size(); ++position) {
    const Pending& pending = vm.pending[position];
    const Instruction& issue = vm.program.code[pending.label];
    for (int part = 0; pending.unlanded >> part != 0; ++part) {
      if ((pending.unlanded >> part & 1) == 0) continue;
      if (issue.awaits) vm.Focus(pending.origin(), pending.label);
      if (issue.awaits && !WouldEndWait(vm, pending, Peek(vm, pending.target))) continue;
      if (MustWait(vm, position, part)) continue;
      moves.push_back({.kind = Move::Kind::kLand,
                       .optional = !HasToLand(vm, pending),
                       .awaited = issue.awaits,
                       .actor = pending.origin(),
                       .which = pending.serial,
                       .option = part});
    }
  }
}

void Land(Interpreter& vm, std::size_t position, int part, bool as_move) {
  Pending& pending = vm.pending[position];
  vm.Focus(pending.origin(), pending.label);
  FollowEagerWrites(vm, pending);
  if (as_move) vm.monitor.Stepped(pending.past);
  if (as_move) NoteRivals(vm, pending, part);
  if (!IsAtomic(pending.call->op)) {
    LandPlainPart(vm, pending, part, as_move);
  } else {
    for (std::int64_t element = pending.FirstOf(part); element < pending.FirstOf(part + 1);
         ++element)
      LandElement(vm, pending, element, as_move);
  }
  pending.unlanded &= ~(1U << part);
  if (as_move && pending.access.kind.writes &&
      (vm.program.orders_bytes || (vm.program.OrdersSomeWrites() && pending.unlanded == 0))) {
    const std::int64_t elements =
        pending.unlanded == 0 ? pending.target.count() : pending.FirstOf(part + 1);
    vm.monitor.Delivered(pending.access, pending.follows, elements * SizeOf(pending.target.scalar));
  }
  if (pending.unlanded != 0) return;
  for (Actor& actor : vm.actors) {
    if (actor.blocked_by == pending.id) actor.blocked_by = 0;
  }
  vm.pending.erase(vm.pending.begin() + static_cast<std::ptrdiff_t>(position));
}

// An `await` stands for a loop, whose next flush would enable what other threads have issued since.
bool HasToLand(Interpreter& vm, const Pending& pending) {
  return pending.enabled || std::ranges::any_of(vm.pending, [&](const Pending& fetch) {
           return vm.program.code[fetch.label].awaits && fetch.lock() == pending.lock() &&
                  vm.ProcessOf(fetch.origin()) == vm.ProcessOf(pending.origin());
         });
}

}  // namespace rmacheck::model
