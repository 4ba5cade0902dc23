// The data of collective calls: given at the entry, and taken when the call completes.
#include <algorithm>

#include "models/interpreter/calls.h"
#include "models/interpreter/memory.h"
#include "models/interpreter/messages.h"
#include "models/interpreter/moves.h"
#include "sim/memory/byte_store.h"
#include "sim/messages/collectives.h"

namespace rmacheck::model {
namespace {

// The bytes of one collective call, as a sim::ByteStore.
struct CollectiveStore {
  using Data = SharedBytes;

  static std::int64_t SizeOf(const SharedBytes& data) { return data->size(); }
  static SharedBytes Slice(const SharedBytes& data, std::int64_t first, std::int64_t size) {
    SharedBytes slice = std::make_shared<Contents>(size);
    std::ranges::copy(data->cells().subspan(first, size), slice->Change().begin());
    return slice;
  }
  static SharedBytes Concatenate(std::span<const SharedBytes> parts) {
    SharedBytes whole = std::make_shared<Contents>(std::ssize(parts) * parts[0]->size());
    auto next = whole->Change().begin();
    for (const SharedBytes& part : parts) next = std::ranges::copy(part->cells(), next).out;
    return whole;
  }
  [[nodiscard]] SharedBytes Reduce(const SharedBytes& a, const SharedBytes& b) const {
    const Scalar scalar = collective.scalar;
    const int size = model::SizeOf(scalar);
    SharedBytes result = std::make_shared<Contents>(a->size());
    for (std::int64_t at = 0; at < a->size(); at += size) {
      const auto element = [&](const SharedBytes& data) {
        return Checked(
            vm, Decode(data->cells().subspan(at, size), scalar, vm.program.info.big_endian), {});
      };
      EncodeInto(vm, model::Reduce(vm, collective.reduction, scalar, element(a), element(b)),
                 result->Change().subspan(at, size));
    }
    return result;
  }

  Interpreter& vm;
  const CollectiveData& collective;
};

}  // namespace

void Contribute(Interpreter& vm, const CallSite& call) {
  const Op op = call.op;
  const sim::Membership membership = MembershipOf(vm, call.object);
  const sim::Context& context = vm.state.context(membership.context);
  const sim::Member members = context.group->size();
  const std::int64_t number = context.calls[membership.member];
  Event event = NewEvent(vm, op, call.form);
  event.object = CommunicatorHandle(vm.program, call.object);
  event.reduction = static_cast<std::int64_t>(call.reduction);
  if (call.peer != kNoRegister) event.peer = RankIn(vm, vm.Get(call.peer), members);
  if (op == Op::kBarrier) {
    if (call.form == Form::kRequest) {
      AddPending(vm, call, event);
      vm.pending.pop_back();
    }
    return BeginCall(vm, std::move(event));
  }
  // A sum of doubles depends on the order of the ranks too.
  const bool in_any_order = op == Op::kBcast || ((op == Op::kReduce || op == Op::kAllreduce) &&
                                                 call.destination.scalar != Scalar::kDouble);
  if (!in_any_order) vm.symmetry.DissolveRanks(vm.site());

  const bool gives = sim::Gives(op, membership.member, static_cast<sim::Member>(event.peer));
  const bool takes = sim::Takes(op, membership.member, static_cast<sim::Member>(event.peer));
  const Operand& given = op == Op::kBcast ? call.destination : call.source;
  const Span destination =
      takes || given.kind == Operand::Kind::kValue ? Resolve(vm, call.destination) : Span();
  const Span source = gives ? Resolve(vm, given) : Span();
  const std::int64_t copies = op == Op::kGather || op == Op::kAllgather
                                  ? 1
                                  : destination.count() * (op == Op::kScatter ? members : 1);
  const SharedBytes data = gives ? ReadSource(vm, given, source, copies) : nullptr;
  if (gives) {
    const Argument sent = NameBuffer(vm, given, source, data.get(), false, Reduces(op));
    event.address = sent.address;
    event.count = sent.count;
    event.type = sent.type;
  }
  if (takes) {
    const Argument room = NameBuffer(vm, call.destination, destination, nullptr, true, Reduces(op));
    event.result_address = room.address;
    event.result_count = room.count;
    event.result_type = room.type;
  }
  Pending& pending = AddPending(vm, call, event);
  if (takes) pending.destination = destination;
  pending.peer = call.peer != kNoRegister
                     ? RankValue(vm, membership.context, static_cast<sim::Member>(event.peer))
                     : Value();
  pending.tag = number;

  auto collective = std::ranges::find_if(vm.model.collectives, [&](const CollectiveData& each) {
    return each.context == membership.context && each.number == number;
  });
  if (collective == vm.model.collectives.end()) {
    collective =
        vm.model.collectives.insert(collective, {membership.context, number, call.reduction,
                                                 given.scalar, std::vector<SharedBytes>(members)});
  }
  collective->parts[membership.member] = data;
  BeginCall(vm, std::move(event));
}

void Deliver(Interpreter& vm, const Pending& pending) {
  const Op op = pending.call->op;
  const sim::Membership membership = MembershipOf(vm, pending.call->object);
  const auto collective =
      std::ranges::find_if(vm.model.collectives, [&](const CollectiveData& each) {
        return each.context == membership.context && each.number == pending.tag;
      });
  const std::vector<SharedBytes>& parts = collective->parts;
  // The simulator has seen that the lengths agree. A rank that takes nothing need not have waited.
  if (pending.destination.size > 0) {
    CollectiveStore store{vm, *collective};
    Write(vm, pending.destination,
          *sim::ResultOf(store, op, parts, membership.member,
                         static_cast<sim::Member>(pending.peer.bits)));
  }
  if (++collective->finished == parts.size()) vm.model.collectives.erase(collective);
}

}  // namespace rmacheck::model
