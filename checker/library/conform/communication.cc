#include "checker/library/conform/communication.h"

#include <algorithm>

#include "sim/rma/reduction.h"
#include "traces/basic_type.h"

namespace rmacheck::conform {
namespace {

const Handle kByte = *FindBasicType("byte");

std::int64_t BytesOf(std::int64_t count, Handle type) {
  return count > 0 ? count * PredefinedDatatype(type).extent : 0;
}

std::int64_t BytesOf(const std::vector<Part>& parts) {
  std::int64_t bytes = 0;
  for (const Part& part : parts) bytes += part.count;
  return bytes;
}

// Each peer has a count of its own on that side.
bool SendsParts(Op op) { return IsAnyOf(op, {Op::kScatterv, Op::kAlltoallv}); }
bool ReceivesParts(Op op) { return IsAnyOf(op, {Op::kGatherv, Op::kAllgatherv, Op::kAlltoallv}); }

// A side that the call does not use has no type.
Handle ElementOf(const Event& call) {
  return call.type != kNullHandle ? call.type : call.result_type;
}

bool IsRoot(const Event& call, std::int64_t member) {
  return !HasRoot(call.op) || call.peer == member;
}

// For a collective whose peers all have one count: that count.
std::int64_t BlockOf(const Event& call, std::int64_t members) {
  if (call.op == Op::kBcast) return std::max(call.count, call.result_count);
  if (Scatters(call.op))
    return call.count > 0
               ? call.count / members
               : call.result_count / (HasRoot(call.op) || Reduces(call.op) ? 1 : members);
  return call.count > 0 ? call.count : call.result_count / (Reduces(call.op) ? 1 : members);
}

}  // namespace

void Buffers::Place(Event& call) {
  Details details = call.more();
  const auto place = [&](int side, std::int64_t& address, std::int64_t size,
                         std::vector<Part>& parts) {
    size += BytesOf(parts);
    ByteRange own;
    ByteRange& buffer = call.form == Form::kPlain || side == 0 ? shared_[call.rank][side] : own;
    if (size > buffer.end - buffer.begin) {
      buffer.begin = builder_.Allocate(call.rank, size);
      buffer.end = buffer.begin + size;
    }
    address = size > 0 && parts.empty() ? buffer.begin : 0;
    std::int64_t next = buffer.begin;
    for (Part& part : parts) part.address = std::exchange(next, next + part.count);
  };
  place(0, call.address, BytesOf(call.count, call.type), details.sends);
  place(1, call.result_address, BytesOf(call.result_count, call.result_type), details.receives);
  call.details = Share(std::move(details));
}

std::optional<Event> WithBasicTypes(Event call, const Builder& builder) {
  const bool is_neighbourly =
      call.op >= Op::kNeighborAllgather && call.op <= Op::kNeighborAlltoallw;
  if (is_neighbourly || call.op == Op::kAlltoallw || call.form == Form::kPersistent ||
      static_cast<Reduction>(call.reduction) == Reduction::kUser)
    return std::nullopt;
  if (Reduces(call.op)) {
    return IsBasicType(ElementOf(call)) ? std::optional(call) : std::nullopt;
  }
  const auto in_bytes = [&](std::int64_t& count, Handle& type) {
    count = count > 0 ? count * builder.TypeOf(type).size : 0;
    if (type != kNullHandle) type = kByte;
  };
  Details details = call.more();
  in_bytes(call.count, call.type);
  in_bytes(call.result_count, call.result_type);
  for (auto* parts : {&details.sends, &details.receives}) {
    for (Part& part : *parts) in_bytes(part.count, part.type);
  }
  call.details = Share(std::move(details));
  return call;
}

Event CounterpartOf(const Event& other, std::int64_t member, std::int64_t members) {
  Event call = other;
  call.flags &= ~flag::kInPlace;
  if (SendsParts(call.op) || ReceivesParts(call.op) || call.op == Op::kReduceScatter) return call;
  const std::int64_t block = BlockOf(other, members);
  const bool is_root = IsRoot(call, member);
  const bool sends = call.op == Op::kBcast || call.op == Op::kScatter ? is_root : true;
  const bool receives = call.op == Op::kBcast    ? !is_root
                        : call.op == Op::kExscan ? member > 0
                                                 : is_root || call.op == Op::kScatter;
  const bool gathers = !Reduces(call.op) && !SendsFromRoot(call.op);
  call.count = !sends ? 0 : Scatters(call.op) ? block * members : block;
  call.result_count = !receives ? 0 : gathers ? block * members : block;
  call.type = sends ? ElementOf(other) : kNullHandle;
  call.result_type = receives ? ElementOf(other) : kNullHandle;
  return call;
}

Arguments ArgumentsOfCommunication(const Event& call, const Numbers& members,
                                   const Operands& operands) {
  const std::int64_t size = std::ssize(members);
  const auto type_of = [](Handle type) {
    return Constant(BasicTypeOf(IsBasicType(type) ? type : kByte).mpi_name);
  };
  const auto start_of = [&](std::int64_t address, std::int64_t bytes,
                            const std::vector<Part>& parts) {
    return operands.pointer(parts.empty() ? address : parts.front().address,
                            bytes + BytesOf(parts));
  };
  Argument in = start_of(call.address, BytesOf(call.count, call.type), call.more().sends);
  Argument out = start_of(call.result_address, BytesOf(call.result_count, call.result_type),
                          call.more().receives);
  Arguments all;
  const auto add = [&](const Arguments& more) { all.insert(all.end(), more.begin(), more.end()); };
  if (FamilyOf(call.op) == Family::kMessage) {
    if (HasSend(call))
      add({in, Number(call.count), type_of(call.type), Number(call.peer), Number(call.tag)});
    if (HasReceive(call)) {
      add({out, Number(call.result_count), type_of(call.result_type), Number(call.source),
           Number(call.source_tag)});
    }
    add({operands.communicator});
    if (call.form == Form::kPlain && HasReceive(call)) add({Constant("MPI_STATUS_IGNORE")});
    return all;
  }
  // MPI wants two different pointers, even for nothing.
  if (in == out) ++out.number;
  if (call.Has(flag::kInPlace)) (SendsFromRoot(call.op) ? out : in) = Constant("MPI_IN_PLACE");
  const std::int64_t block = BlockOf(call, size);
  const auto add_side = [&](const Argument& start, bool has_parts, const std::vector<Part>& parts,
                            std::int64_t own) {
    if (!has_parts)
      return add({start, Number(SendsParts(call.op) || ReceivesParts(call.op) ? own : block),
                  type_of(kByte)});
    Numbers counts(size);
    Numbers displacements(size);
    for (const Part& part : parts) {
      counts.at(part.peer) = part.count;
      displacements.at(part.peer) = part.address - parts.front().address;
    }
    add({start, Array("int", counts), Array("int", displacements), type_of(kByte)});
  };
  if (call.op == Op::kBcast) {
    add({call.count > 0 ? in : out, Number(block), type_of(kByte)});
  } else if (Reduces(call.op)) {
    add({in, out, call.op == Op::kReduceScatter ? Array("int", call.more().lengths) : Number(block),
         type_of(ElementOf(call)), Constant(sim::Name(static_cast<Reduction>(call.reduction)))});
  } else if (call.op != Op::kBarrier) {
    add_side(in, SendsParts(call.op), call.more().sends, call.count);
    add_side(out, ReceivesParts(call.op), call.more().receives, call.result_count);
  }
  if (HasRoot(call.op)) add({Number(call.peer)});
  add({operands.communicator});
  return all;
}

}  // namespace rmacheck::conform
