// Dispatches the statements of models/syntax/calls.h, and runs those that involve no other rank.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "models/interpreter/calls.h"
#include "models/interpreter/faults.h"
#include "models/interpreter/memory.h"
#include "models/interpreter/messages.h"
#include "models/interpreter/moves.h"

namespace rmacheck::model {
namespace {

using sim::Kind;

constexpr std::int64_t kElementsShown = 48;
constexpr std::int64_t kNumbersShown = 8;

// Whether two threads of a rank get the same from such calls in either order.
bool CommutesAmongThreads(Op op) {
  return FamilyOf(op) == Family::kOneSided || (IsPassiveTarget(op) && !Locks(op) && !Unlocks(op)) ||
         IsAnyOf(op, {Op::kWait, Op::kTest});
}

// Elements `first` to `end`, with '?' for those that were never written.
std::string Show(const Contents& data, Scalar scalar, std::int64_t first, std::int64_t end,
                 bool big_endian) {
  const int size = SizeOf(scalar);
  const std::int64_t count = data.size() / size;
  std::string text;
  for (std::int64_t element = first; element < std::min(end, count); ++element) {
    const Value value = Decode(data.cells().subspan(element * size, size), scalar, big_endian);
    if (scalar != Scalar::kByte && element > first) text += ", ";
    if (value.tag == Tag::kUnwritten) {
      text += '?';
    } else if (scalar == Scalar::kByte) {
      text += value.bits >= ' ' && value.bits <= '~' ? std::string(1, static_cast<char>(value.bits))
                                                     : fmt::format("\\x{:02x}", value.bits);
    } else {
      text += scalar == Scalar::kDouble ? fmt::format("{}", std::bit_cast<double>(value.bits))
                                        : std::to_string(value.bits);
    }
  }
  const bool bytes = scalar == Scalar::kByte;
  return fmt::format("{}{}{}{}{}", first > 0 ? "..." : "", bytes ? '"' : '[', text,
                     bytes ? '"' : ']', end < count ? "..." : "");
}

// Bytes of `expected` that were never written match anything.
void Expect(Interpreter& vm, const Span& place, const Contents& expected) {
  const SharedBytes actual = Read(vm, place);
  const bool big_endian = vm.program.info.big_endian;
  const int size = SizeOf(place.scalar);
  const std::int64_t common = std::min(actual->size(), expected.size());
  std::int64_t wrong = std::max(actual->size(), expected.size()) - common;
  std::int64_t first = common;
  for (std::int64_t at = common; at-- > 0;) {
    const Cell is = actual->cells()[at];
    const Cell wanted = expected.cells()[at];
    if (wanted.tag == Tag::kUnwritten || (is.byte == wanted.byte && is.tag == wanted.tag)) continue;
    if (is.tag != wanted.tag && is.tag != Tag::kUnwritten) vm.symmetry.DissolveAll(vm.site());
    ++wrong;
    first = at;
  }
  if (wrong == 0) return;
  const std::int64_t shown = place.scalar == Scalar::kByte ? kElementsShown : kNumbersShown;
  const std::int64_t from = first / size < shown / 2 ? 0 : first / size - shown / 4;
  const std::string is = Show(*actual, place.scalar, from, from + shown, big_endian);
  const std::string wanted = Show(expected, place.scalar, from, from + shown, big_endian);
  sim::Finding finding{.kind = Kind::kCorruption,
                       .message = fmt::format(
                           "`{}` holds {} where {} is expected",
                           vm.program.calls[vm.instruction().number].destination.text, is, wanted),
                       .advice = "the witness shows the choices and the calls that wrote it",
                       .notes = {{"expected: " + wanted},
                                 {"actual:   " + is},
                                 {fmt::format("{} of {} bytes differ, from byte {} on", wrong,
                                              std::max(actual->size(), expected.size()), first)}}};
  Report(vm, std::move(finding));
}

bool Copy(Interpreter& vm, const CallSite& call) {
  const bool checks = call.action == Action::kExpect;
  const Span destination = Resolve(vm, call.destination, call.source.kind <= Operand::Kind::kValue);
  const Span source = Resolve(vm, call.source);
  RequireOwnMemory(vm, destination);
  if (source.exists()) RequireOwnMemory(vm, source);
  const bool reads_shared = source.exists() && NeedsStep(vm, source, false);
  if ((NeedsStep(vm, destination, !checks) || reads_shared) && !TakeStep(vm)) return false;
  if (source.exists()) Access(vm, source, false);
  Access(vm, destination, !checks);
  SharedBytes data =
      ReadSource(vm, call.source, source, destination.size / SizeOf(call.source.scalar));
  if (checks) {
    Expect(vm, destination, *data);
    return true;
  }
  if (call.action == Action::kForget) {
    data = Read(vm, destination);
    for (Cell& cell : data->Change()) {
      if (cell.tag > Tag::kPlain) cell.byte = 0;
      cell.tag = Tag::kUnwritten;
    }
  }
  if (data->size() > destination.size) {
    Fail(vm, Kind::kOutOfBounds,
         fmt::format("{} bytes are copied into `{}`, which has room for {}", data->size(),
                     call.destination.text, destination.size),
         "give both sides the same length");
  }
  Write(vm, destination, *data);
  return true;
}

// A mutex's first byte says whether it is held, and the rest of it by whom.
bool UseMutex(Interpreter& vm, const CallSite& call) {
  const Value pointer = vm.Get(call.arguments[0]);
  const Span held = ScalarAt(vm, pointer, Scalar::kByte);
  const Span holder = ScalarAt(vm, {pointer.bits + 2, Tag::kPointer}, Scalar::kShort);
  const bool locks = call.op == Op::kAcquire;
  if ((locks || vm.context.fair || !vm.context.partial_order) && !TakeStep(vm)) return false;
  const Value me =
      vm.symmetry.colours()[vm.current] == 0 ? Value{vm.current} : Value{vm.current, Tag::kActor};
  if (locks) {
    vm.monitor.Touched(
        {held.start.arena, held.start.slot, {held.start.offset, held.start.offset + 1}});
  } else if (Peek(vm, held).bits == 0 || Peek(vm, holder).bits != me.bits) {
    Fail(vm, Kind::kAssertion, "a mutex is unlocked by one that does not hold it",
         "pair each mutex_unlock with a mutex_lock of the same thread");
  }
  Poke(vm, held, {locks ? 1 : 0});
  Poke(vm, holder, locks ? me : Value{});
  const std::int64_t bit = vm.program.variables[vm.BlockOf(held.start).variable].mutex_bit;
  vm.self().mutexes = locks ? vm.self().mutexes | bit : vm.self().mutexes & ~bit;
  Event event = NewEvent(vm, call.op);
  event.address = pointer.bits;
  Call(vm, event);
  if (locks) vm.monitor.Stepped(vm.model.ClockOf(vm.current));
  return true;
}

}  // namespace

bool ExecuteCall(Interpreter& vm, const CallSite& call) {
  if (call.op == Op::kStore) return Copy(vm, call);
  if (call.op == Op::kAcquire || call.op == Op::kRelease) return UseMutex(vm, call);
  if (call.op == Op::kOrderingFence) {
    vm.self().latest.fence = vm.state.ranks[vm.current].tick;
    return true;
  }
  if (vm.current == vm.director) {
    ResizeFile(vm, call.object, vm.Plain(call.arguments[0]));
    return true;
  }
  const Family family = FamilyOf(call.op);
  const bool in_thread = vm.current >= vm.program.info.ranks;
  const bool local = family == Family::kMemory || family == Family::kWindow;
  if (in_thread && !local && !CommutesAmongThreads(call.op))
    vm.assumptions.NoteThreadsSynchronise();
  if (call.action == Action::kPoll) {
    if (call.op == Op::kProbe) MessageEvent(vm, call);
    vm.self().status = Status::kAtStep;
    return false;
  }
  const bool among_threads = in_thread && !local && vm.assumptions.threads_synchronise();
  const bool releases = vm.context.fair && Unlocks(call.op);
  if ((among_threads || releases || !vm.context.partial_order) && !TakeStep(vm)) return false;
  if (among_threads) Depend(vm, {.arena = sim::kProcessArena, .slot = vm.ProcessOf(vm.current)});
  switch (family) {
    case Family::kMemory:
      return Free(vm, vm.Get(call.arguments[0]));
    case Family::kWindow:
      Attach(vm, vm.Get(call.arguments[0]), call.object, call.op == Op::kWinAttach);
      return true;
    case Family::kOneSided:
      Issue(vm, call);
      return true;
    case Family::kEpoch:
      Synchronise(vm, call);
      return true;
    case Family::kCollective:
      Contribute(vm, call);
      return true;
    case Family::kMessage:
    case Family::kCompletion:
      Communicate(vm, call);
      return true;
    default:
      return UseFile(vm, call);
  }
}

}  // namespace rmacheck::model
