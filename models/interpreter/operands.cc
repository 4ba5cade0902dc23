// What calls have in common: how their operands are named to the machine, and their requests.
#include <algorithm>

#include "models/interpreter/model_state.h"
#include "traces/basic_type.h"

namespace rmacheck::model {
namespace {

// A value has no address, but a call needs one. These lie beyond all that a thread allocates.
constexpr std::int64_t kAddressesOfAThread = std::int64_t{1} << 44;
constexpr std::int64_t kUnnamedSource = std::int64_t{14} << 40;
constexpr std::int64_t kUnnamedResult = std::int64_t{15} << 40;

// MPI computes on no MPI_BYTE.
Handle BasicTypeOf(Scalar scalar, bool reduces) {
  static constexpr Handle kTypes[] = {*FindBasicType("byte"),   *FindBasicType("short"),
                                      *FindBasicType("int"),    *FindBasicType("long"),
                                      *FindBasicType("double"), *FindBasicType("aint")};
  static constexpr Handle kSmallInteger = *FindBasicType("uint8_t");
  return reduces && scalar == Scalar::kByte ? kSmallInteger : kTypes[static_cast<int>(scalar)];
}

}  // namespace

Handle World::WindowHandle(int window) const { return kFirstUserHandle + window; }

Handle World::CommunicatorHandle(int communicator) const {
  return communicator == 0
             ? kCommWorld
             : WindowHandle(static_cast<int>(program().windows.size())) + communicator - 1;
}

Handle World::FileHandle(int file) const {
  return WindowHandle(static_cast<int>(program().windows.size() + program().communicators.size())) -
         1 + file;
}

// A layout gets a datatype, which lives until the call returns.
World::Argument World::Name(const Operand& operand, const Span& span, const Contents* data,
                            bool reduces) {
  const Handle basic = BasicTypeOf(operand.scalar, reduces);
  const int size = SizeOf(operand.scalar);
  if (!span.exists()) {
    const std::int64_t base = self().next_address / kAddressesOfAThread * kAddressesOfAThread;
    return {base + (operand.kind == Operand::Kind::kNone ? kUnnamedResult : kUnnamedSource),
            data != nullptr ? data->size() / size : 0, basic};
  }
  const std::int64_t address = BlockOf(span.start).address + span.start.offset;
  if (!span.pieces) return {address, span.count(), basic};
  const bool vector = operand.layout == Operand::Layout::kVector;
  Event event = NewEvent(vector ? Op::kTypeVector : Op::kTypeIndexed);
  event.type = basic;
  event.created = self().next_handle++;
  if (vector) {
    event.count = Plain(operand.count);
    event.target_count = Plain(operand.shape[0]) * operand.scalars_per_element;
    event.unit = Plain(operand.shape[1]) * operand.scalars_per_element;
  } else {
    auto details = std::make_shared<Details>();
    for (const ByteRange& piece : *span.pieces) {
      details->lengths.push_back((piece.end - piece.begin) / size);
      details->displacements.push_back(piece.begin / size);
    }
    event.details = std::move(details);
  }
  // The buffers noted so far belong to the call that is being prepared.
  const auto watched = watched_;
  Call(event);
  Event commit = NewEvent(Op::kTypeCommit);
  commit.object = event.created;
  Call(commit);
  watched_ = watched;
  self().types.push_back(event.created);
  return {address, 1, event.created};
}

World::Argument World::NameBuffer(const Operand& operand, const Span& span, const Contents* data,
                                  bool writes, bool reduces) {
  if (span.exists()) NoteBuffer(span, writes);
  return Name(operand, span, data, reduces);
}

void World::FreeTypes() {
  for (auto& types = self().types; !types.empty(); types.pop_back()) {
    Event event = NewEvent(Op::kTypeFree);
    event.object = types.back();
    Call(event);
  }
}

int World::RequestOf(Rank actor, sim::Channel channel) const {
  const auto& live = state().ProcessOf(actor).handles.live;
  const std::vector<Handle>& requests = actors_[actor].requests;
  for (int slot = 0; slot < std::ssize(requests) && channel != sim::kNoChannel; ++slot) {
    const auto object = live.find(requests[slot]);
    if (object != live.end() && object->second.operation.channel == channel) return slot + 1;
  }
  return 0;
}

// For the call that is entered next. It gives the event a request if it needs one.
World::Pending& World::AddPending(const CallSite& call, Event& event) {
  Actor& actor = self();
  int request = 0;
  if (call.form == Form::kRequest) {
    auto slot = std::ranges::find(actor.requests, kNullHandle);
    if (slot == actor.requests.end()) slot = actor.requests.emplace(slot);
    *slot = event.created = actor.next_handle++;
    request = static_cast<int>(slot - actor.requests.begin()) + 1;
    actor.registers[instruction().result] = {request};
  }
  Pending& pending = pending_.emplace_back();
  pending.call = &call;
  pending.id = next_id_++;
  pending.serial = ++actor.serial;
  pending.index = state().ranks[current_].place.index + 1;
  pending.actor = current_;
  pending.label = label_;
  pending.request = request;
  return pending;
}

// The actor has come back from a blocking call, for request 0, or completed a request.
void World::FinishPending(Rank actor, int request) {
  if (request != 0) actors_[actor].requests[request - 1] = kNullHandle;
  for (std::size_t position = 0; position < pending_.size();) {
    Pending& pending = pending_[position];
    const bool ours = pending.actor == actor && pending.request == request;
    const Family family = FamilyOf(pending.call->op);
    if (!ours || family == Family::kOneSided || (family == Family::kMessage && !pending.receives)) {
      if (ours) pending.request = 0;
      ++position;
      continue;
    }
    if (family == Family::kCollective) Deliver(pending);
    if (family == Family::kMessage) {
      actors_[actor].registers[kStatusSource] = pending.peer;
      actors_[actor].registers[kStatusTag] = {pending.tag};
    }
    pending_.erase(pending_.begin() + static_cast<std::ptrdiff_t>(position));
  }
}

}  // namespace rmacheck::model
