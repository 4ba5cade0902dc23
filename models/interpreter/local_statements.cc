// Dispatches the statements of models/syntax/calls.h, and runs those that involve no other rank.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "models/interpreter/model_state.h"

namespace rmacheck::model {
namespace {

using sim::Kind;

constexpr Rank kProcessArena = -2;
constexpr std::int64_t kElementsShown = 48;
constexpr std::int64_t kNumbersShown = 8;

// Whether two threads of a rank get the same from such calls in either order.
bool CommutesAmongThreads(Op op) {
  return FamilyOf(op) == Family::kOneSided ||
         IsAnyOf(op, {Op::kWinFlush, Op::kWinFlushAll, Op::kWinFlushLocal, Op::kWinFlushLocalAll,
                      Op::kWinSync, Op::kWait, Op::kTest});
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

}  // namespace

bool World::ExecuteCall(const CallSite& call) {
  if (call.op == Op::kStore) return Copy(call);
  if (call.op == Op::kAcquire || call.op == Op::kRelease) return UseMutex(call);
  if (current_ == director()) {
    ResizeFile(call.object, Plain(call.arguments[0]));
    return true;
  }
  const Family family = FamilyOf(call.op);
  const bool in_thread = current_ >= program().info.ranks;
  const bool local = family == Family::kMemory || family == Family::kWindow;
  if (in_thread && !local && !CommutesAmongThreads(call.op)) assumptions().NoteThreadsSynchronise();
  if (call.action == Action::kPoll) {
    if (call.op == Op::kProbe) MessageEvent(call);
    self().status = Status::kAtStep;
    return false;
  }
  const bool among_threads = in_thread && !local && assumptions().threads_synchronise();
  if ((among_threads || !context_->partial_order) && !TakeStep()) return false;
  if (among_threads) Depend({.arena = kProcessArena, .slot = ProcessOf(current_)});
  switch (family) {
    case Family::kMemory:
      Free(Get(call.arguments[0]));
      return true;
    case Family::kWindow:
      Attach(Get(call.arguments[0]), call.object, call.op == Op::kWinAttach);
      return true;
    case Family::kOneSided:
      Issue(call);
      return true;
    case Family::kEpoch:
      Synchronise(call);
      return true;
    case Family::kCollective:
      Contribute(call);
      return true;
    case Family::kMessage:
    case Family::kCompletion:
      Communicate(call);
      return true;
    default:
      return UseFile(call);
  }
}

bool World::Copy(const CallSite& call) {
  const bool checks = call.action == Action::kExpect;
  const Span destination = Resolve(call.destination);
  const Span source = Resolve(call.source);
  RequireOwnMemory(destination);
  if (source.exists()) RequireOwnMemory(source);
  const bool reads_shared = source.exists() && NeedsStep(source, false);
  if ((NeedsStep(destination, !checks) || reads_shared) && !TakeStep()) return false;
  if (source.exists()) Access(source, false);
  Access(destination, !checks);
  Parcel data = ReadSource(call.source, source, destination.size / SizeOf(call.source.scalar));
  if (checks) {
    Expect(destination, *data);
    return true;
  }
  if (call.action == Action::kForget) {
    data = Read(destination);
    for (Cell& cell : data->Change()) {
      if (cell.tag > Tag::kPlain) cell.byte = 0;
      cell.tag = Tag::kUnwritten;
    }
  }
  if (data->size() > destination.size) {
    Fail(Kind::kOutOfBounds,
         fmt::format("{} bytes are copied into `{}`, which has room for {}", data->size(),
                     call.destination.text, destination.size),
         "give both sides the same length");
  }
  Write(destination, *data);
  return true;
}

// Bytes of `expected` that were never written match anything.
void World::Expect(const Span& place, const Contents& expected) {
  const Parcel actual = Read(place);
  const bool big_endian = program().info.big_endian;
  const int size = SizeOf(place.scalar);
  const std::int64_t common = std::min(actual->size(), expected.size());
  std::int64_t wrong = std::max(actual->size(), expected.size()) - common;
  std::int64_t first = common;
  for (std::int64_t at = common; at-- > 0;) {
    const Cell is = actual->cells()[at];
    const Cell wanted = expected.cells()[at];
    if (wanted.tag == Tag::kUnwritten || (is.byte == wanted.byte && is.tag == wanted.tag)) continue;
    if (is.tag != wanted.tag && is.tag != Tag::kUnwritten) symmetry().DissolveAll(site());
    ++wrong;
    first = at;
  }
  if (wrong == 0) return;
  const std::int64_t shown = place.scalar == Scalar::kByte ? kElementsShown : kNumbersShown;
  const std::int64_t from = first / size < shown / 2 ? 0 : first / size - shown / 4;
  const std::string is = Show(*actual, place.scalar, from, from + shown, big_endian);
  const std::string wanted = Show(expected, place.scalar, from, from + shown, big_endian);
  sim::Finding finding{
      .kind = Kind::kCorruption,
      .message = fmt::format("`{}` holds {} where {} is expected",
                             program().calls[instruction().number].destination.text, is, wanted),
      .advice = "the witness shows the choices and the calls that wrote it",
      .notes = {{"expected: " + wanted},
                {"actual:   " + is},
                {fmt::format("{} of {} bytes differ, from byte {} on", wrong,
                             std::max(actual->size(), expected.size()), first)}}};
  Report(std::move(finding));
}

// A mutex's first byte says whether it is held, and the rest of it by whom.
bool World::UseMutex(const CallSite& call) {
  const Value pointer = Get(call.arguments[0]);
  const Span held = ScalarAt(pointer, Scalar::kByte);
  const Span holder = ScalarAt({pointer.bits + 2, Tag::kPointer}, Scalar::kShort);
  const bool locks = call.op == Op::kAcquire;
  if ((locks || !context_->partial_order) && !TakeStep()) return false;
  const Value me =
      symmetry().colours()[current_] == 0 ? Value{current_} : Value{current_, Tag::kActor};
  if (locks) {
    monitor_->Touched(
        {held.start.arena, held.start.slot, {held.start.offset, held.start.offset + 1}});
  } else if (Peek(held).bits == 0 || Peek(holder).bits != me.bits) {
    Fail(Kind::kAssertion, "a mutex is unlocked by one that does not hold it",
         "pair each mutex_unlock with a mutex_lock of the same thread");
  }
  Poke(held, {locks ? 1 : 0});
  Poke(holder, locks ? me : Value{});
  const std::int64_t bit = program().variables[BlockOf(held.start).variable].mutex_bit;
  self().mutexes = locks ? self().mutexes | bit : self().mutexes & ~bit;
  Event event = NewEvent(call.op);
  event.address = pointer.bits;
  Call(event);
  if (locks) monitor_->Stepped(ClockOf(current_));
  return true;
}

}  // namespace rmacheck::model
