// The data of collective calls: given at the entry, and taken when the call completes.
#include <algorithm>

#include "models/interpreter/model_state.h"
#include "sim/messages/collectives.h"

namespace rmacheck::model {
namespace {}  // namespace

void World::Contribute(const CallSite& call) {
  const Op op = call.op;
  const sim::Membership membership = MembershipOf(call.object);
  const sim::Context& context = state().context(membership.context);
  const sim::Member members = context.group->size();
  const std::int64_t number = context.calls[membership.member];
  Event event = NewEvent(op, call.form);
  event.object = CommunicatorHandle(call.object);
  event.reduction = static_cast<std::int64_t>(call.reduction);
  if (call.peer != kNoRegister) event.peer = RankIn(Get(call.peer), members);
  if (op == Op::kBarrier) {
    if (call.form == Form::kRequest) {
      AddPending(call, event);
      pending_.pop_back();
    }
    return BeginCall(std::move(event));
  }
  // A sum of doubles depends on the order of the ranks too.
  const bool in_any_order = op == Op::kBcast || ((op == Op::kReduce || op == Op::kAllreduce) &&
                                                 call.destination.scalar != Scalar::kDouble);
  if (!in_any_order) symmetry().DissolveRanks(site());

  const bool is_root = event.peer == membership.member;
  const bool gives = (op != Op::kBcast && op != Op::kScatter) || is_root;
  const bool takes = op == Op::kBcast ? !is_root
                     : op == Op::kReduce || op == Op::kGather
                         ? is_root
                         : op != Op::kExscan || membership.member > 0;
  const Operand& given = op == Op::kBcast ? call.destination : call.source;
  const Span destination =
      takes || given.kind == Operand::Kind::kValue ? Resolve(call.destination) : Span();
  const Span source = gives ? Resolve(given) : Span();
  const std::int64_t copies = op == Op::kGather || op == Op::kAllgather
                                  ? 1
                                  : destination.count() * (op == Op::kScatter ? members : 1);
  const Parcel data = gives ? ReadSource(given, source, copies) : nullptr;
  if (gives) {
    const Argument sent = NameBuffer(given, source, data.get(), false, Reduces(op));
    event.address = sent.address;
    event.count = sent.count;
    event.type = sent.type;
  }
  if (takes) {
    const Argument room = NameBuffer(call.destination, destination, nullptr, true, Reduces(op));
    event.result_address = room.address;
    event.result_count = room.count;
    event.result_type = room.type;
  }
  Pending& pending = AddPending(call, event);
  if (takes) pending.destination = destination;
  pending.peer = call.peer != kNoRegister
                     ? RankValue(membership.context, static_cast<sim::Member>(event.peer))
                     : Value();
  pending.tag = number;

  auto gathering = std::ranges::find_if(gatherings_, [&](const Gathering& each) {
    return each.context == membership.context && each.number == number;
  });
  if (gathering == gatherings_.end()) {
    gathering = gatherings_.insert(gathering, {membership.context, number, call.reduction,
                                               given.scalar, std::vector<Parcel>(members)});
  }
  gathering->parts[membership.member] = data;
  BeginCall(std::move(event));
}

// The reduction of the first `members` parts.
Parcel World::Combine(const Gathering& gathering, std::size_t members) {
  const Scalar scalar = gathering.scalar;
  const int size = SizeOf(scalar);
  Parcel result = std::make_shared<Contents>(*gathering.parts[0]);
  for (const Parcel& part : std::span(gathering.parts).subspan(1, members - 1)) {
    for (std::int64_t at = 0; at < part->size(); at += size) {
      const auto element = [&](const Contents& data) {
        return Checked(Decode(data.cells().subspan(at, size), scalar, program().info.big_endian),
                       {});
      };
      EncodeInto(Reduce(gathering.reduction, scalar, element(*result), element(*part)),
                 result->Change().subspan(at, size));
    }
  }
  return result;
}

void World::Deliver(const Pending& pending) {
  const Op op = pending.call->op;
  const sim::Membership membership = MembershipOf(pending.call->object);
  const auto gathering = std::ranges::find_if(gatherings_, [&](const Gathering& each) {
    return each.context == membership.context && each.number == pending.tag;
  });
  const std::vector<Parcel>& parts = gathering->parts;
  // The simulator has seen that the lengths agree. A rank that takes nothing need not have waited.
  if (pending.destination.size > 0) {
    std::vector<Cell> received;
    const auto take = [&](const Contents& part) {
      const std::int64_t share = part.size() / (Scatters(op) ? std::ssize(parts) : 1);
      const std::span cells =
          part.cells().subspan(Scatters(op) ? share * membership.member : 0, share);
      received.insert(received.end(), cells.begin(), cells.end());
    };
    if (Reduces(op)) {
      take(*Combine(*gathering, op == Op::kScan     ? membership.member + 1
                                : op == Op::kExscan ? membership.member
                                                    : parts.size()));
    } else if (op == Op::kBcast || op == Op::kScatter) {
      take(*parts[pending.peer.bits]);
    } else {
      for (const Parcel& part : parts) take(*part);
    }
    Contents data(std::ssize(received));
    std::ranges::copy(received, data.Change().begin());
    Write(pending.destination, data);
  }
  if (++gathering->finished == parts.size()) gatherings_.erase(gathering);
}

}  // namespace rmacheck::model
