// The collective calls on communicators. Each member leaves what it sends at the call's meeting,
// and takes its result from there once its sources have come.
#include <algorithm>

#include "mpilib/mpi/communicators.h"
#include "mpilib/mpi/operators.h"

namespace rmacheck::mpilib {

namespace {

// A buffer for each peer, or one that the peers' follow each other in.
class Blocks {
 public:
  Blocks() = default;
  Blocks(Call& call, BufferArguments first) : first_(call, first) {}
  // Displacements count extents, unless each block has its own type.
  Blocks(Call& call, Count peers, const void* address, Integers counts, Integers displacements,
         MPI_Datatype type, const MPI_Datatype* types = nullptr) {
    Require(peers == 0 || (!counts.is_null() && !displacements.is_null()));
    for (Count peer = 0; peer < peers; ++peer) {
      const Count unit =
          types != nullptr || counts[peer] == 0 ? 1 : call.Find<Type>(type)->layout.extent;
      each_.emplace_back(
          call, BufferArguments{FromWord<void*>(ToWord(address) + displacements[peer] * unit),
                                counts[peer], types != nullptr ? types[peer] : type});
    }
  }
  explicit Blocks(Buffer only) : first_(std::move(only)) {}

  Buffer operator[](Count peer) const {
    return each_.empty() ? first_.Skipping(peer) : each_[peer];
  }

 private:
  Buffer first_;
  std::vector<Buffer> each_;
};

// One member's part in a collective call. Peers are numbered as its ranks name them.
struct Plan {
  Ptr<Comm> comm;
  Op op = Op::kBarrier;
  int root = 0;
  bool is_root = false;
  bool is_leaf = true;  // as the root of an intracommunicator is too

  Blocks sent;
  Count parts = 0;  // that it sends: none, one for all, or one for each peer or neighbour
  Blocks received;
  std::vector<int> neighbours;  // its sources, in place of the range
  int first_source = 0;
  int sources = 0;
  bool keeps_own = false;  // its own block is in place
  Ptr<Operator> reduction;
  Count skipped = 0;  // the elements of a scattered reduction that come before its own

  [[nodiscard]] int peers() const { return comm->peers()->size(); }
  [[nodiscard]] int SourceAt(int position) const {
    return neighbours.empty() ? first_source + position : neighbours[position];
  }

  void SendOne(Buffer buffer) {
    sent = Blocks(std::move(buffer));
    parts = 1;
  }
  void Receive(Blocks blocks, int first, int count) {
    received = std::move(blocks);
    first_source = first;
    sources = count;
  }
};

Plan PlanOf(Call& call, const Ptr<Comm>& comm) { return {comm, call.function.op}; }

Plan PlanWithRoot(Call& call, const Ptr<Comm>& comm, int root) {
  const bool names_peer = root >= 0 && root < comm->peers()->size();
  Require(names_peer || (comm->inter() && (root == MPI_ROOT || root == MPI_PROC_NULL)),
          MPI_ERR_ROOT);
  return {comm, call.function.op, root, root == (comm->inter() ? MPI_ROOT : comm->rank),
          names_peer};
}

// For each side, the reductions of its first members. All but the latest are kept only for a scan.
using Reductions = std::array<std::vector<Bytes>, 2>;

const Bytes& Reduced(const Plan& plan, Meeting& meeting) {
  if (!meeting.result.has_value()) meeting.result = Reductions();
  std::vector<Bytes>& prefixes = std::any_cast<Reductions&>(meeting.result)[plan.comm->side];
  while (std::ssize(prefixes) < plan.sources) {
    const std::vector<Bytes>& parts =
        meeting.Of(plan.comm->first_peer() + static_cast<int>(prefixes.size())).parts;
    Require(!parts.empty() && (prefixes.empty() || parts[0].size() == prefixes.back().size()),
            MPI_ERR_TRUNCATE);
    const std::size_t position = prefixes.size();
    Bytes next = parts[0];
    if (position > 0)
      plan.reduction->Apply(plan.received[0].size() > 0 ? plan.received[0] : plan.sent[0],
                            prefixes.back(), next);
    // The user's function may have let another rank get ahead.
    if (prefixes.size() != position) continue;
    if (position > 0 && !IsPrefixReduction(plan.op)) prefixes.back() = Bytes();
    prefixes.push_back(std::move(next));
  }
  return prefixes[plan.sources - 1];
}

// Which of its source's parts is for the block at `position` (MPI 4.1, "Neighborhood Collective
// Communication on Virtual Topologies").
std::size_t PartFor(const Plan& plan, int position, const Contribution& given) {
  if (given.parts.size() == 1) return 0;
  if (plan.neighbours.empty()) return plan.comm->rank;
  if (plan.comm->topology->kind == MPI_CART) return position ^ 1;
  auto earlier = std::count(plan.neighbours.begin(), plan.neighbours.begin() + position,
                            plan.neighbours[position]);
  return std::ranges::find_if(given.numbers,
                              [&](Count to) { return to == plan.comm->rank && earlier-- == 0; }) -
         given.numbers.begin();
}

void TakeResult(const Plan& plan, Meeting& meeting) {
  if (plan.sources == 0) return;
  if (plan.reduction != nullptr) {
    const Buffer result = plan.received[0];
    if (result.size() == 0) return;
    const std::string_view all = Reduced(plan, meeting);
    const bool scatters = plan.op == Op::kReduceScatter || plan.op == Op::kReduceScatterBlock;
    const auto first = std::min<std::size_t>(all.size(), plan.skipped * result.type->layout.size);
    return result.Write(scatters ? all.substr(first, result.size()) : all);
  }
  for (int position = 0; position < plan.sources; ++position) {
    const int source = plan.SourceAt(position);
    if (source == MPI_PROC_NULL || (plan.keeps_own && source == plan.comm->rank)) continue;
    const Contribution& given = meeting.Of(plan.comm->first_peer() + source);
    const std::size_t part = PartFor(plan, position, given);
    if (part < given.parts.size()) plan.received[position].Write(given.parts[part]);
  }
}

Operation Begin(const Ptr<const Plan>& plan, Context& context, Form form) {
  Contribution contribution;
  for (Count part = 0; part < plan->parts; ++part)
    contribution.parts.push_back(plan->sent[part].Read());
  if (plan->op >= Op::kNeighborAllgather && plan->op <= Op::kNeighborAlltoallw)
    contribution.numbers.assign(plan->comm->topology->destinations.begin(),
                                plan->comm->topology->destinations.end());
  const Ptr<Meeting> meeting =
      context.Join(plan->comm->member(), plan->op, form, std::move(contribution));
  const std::int64_t patience =
      plan->op == Op::kBarrier ? INT64_MAX : job->scheduler.ChoosePatience();
  const auto ready = [plan, meeting, patience, there = 0]() mutable {
    if (meeting->IsFull() || meeting->disputed || !job->scheduler.IsOver(patience))
      return meeting->IsFull();
    while (there < plan->sources &&
           (plan->SourceAt(there) == MPI_PROC_NULL ||
            meeting->contributions[plan->comm->first_peer() + plan->SourceAt(there)]))
      ++there;
    return there == plan->sources;
  };
  return {ready, [plan, meeting](MPI_Status&) { TakeResult(*plan, *meeting); }};
}

Starter Carry(Call& call, Plan given) {
  const auto plan = std::make_shared<const Plan>(std::move(given));
  const Form form = call.function.form;
  Ptr<Context> context = plan->comm->context;
  if (form == Form::kPersistent) {
    // Ranks may start their persistent collectives in any order.
    const Ptr<Meeting> meeting = context->Join(plan->comm->member(), plan->op, form, {});
    job->Await([&] { return !meeting->disputed; });
    if (!meeting->result.has_value())
      meeting->result = std::make_shared<Context>(context->sides[0], context->sides[1]);
    context = std::any_cast<Ptr<Context>>(meeting->result);
  }
  return [plan, context, form] { return Begin(plan, *context, form); };
}

Starter Barrier(Call& call, const Ptr<Comm>& comm) { return Carry(call, PlanOf(call, comm)); }

Starter Broadcast(Call& call, BufferArguments data, int root, const Ptr<Comm>& comm) {
  Plan plan = PlanWithRoot(call, comm, root);
  if (plan.is_root) {
    plan.SendOne({call, data});
  } else if (plan.is_leaf) {
    plan.Receive({call, data}, root, 1);
  }
  return Carry(call, std::move(plan));
}

// `all` gives the root's blocks.
Starter GatherInto(Call& call, Plan plan, BufferArguments data,
                   const std::function<Blocks()>& all) {
  plan.keeps_own = plan.is_root && data.in_place();
  if (plan.is_leaf && !plan.keeps_own) plan.SendOne({call, data});
  if (plan.is_root) plan.Receive(all(), 0, plan.peers());
  return Carry(call, std::move(plan));
}

Starter Gather(Call& call, BufferArguments data, BufferArguments room, int root,
               const Ptr<Comm>& comm) {
  return GatherInto(call, PlanWithRoot(call, comm, root), data, [&] { return Blocks(call, room); });
}

Starter GatherV(Call& call, BufferArguments data, void* room, Integers counts,
                Integers displacements, MPI_Datatype type, int root, const Ptr<Comm>& comm) {
  return GatherInto(call, PlanWithRoot(call, comm, root), data, [&] {
    return Blocks(call, comm->peers()->size(), room, counts, displacements, type);
  });
}

Starter ScatterFrom(Call& call, Plan plan, const std::function<Blocks()>& all,
                    BufferArguments room) {
  if (plan.is_root) {
    plan.sent = all();
    plan.parts = plan.peers();
  }
  if (plan.is_leaf && !(plan.is_root && room.in_place())) plan.Receive({call, room}, plan.root, 1);
  return Carry(call, std::move(plan));
}

Starter Scatter(Call& call, BufferArguments data, BufferArguments room, int root,
                const Ptr<Comm>& comm) {
  return ScatterFrom(
      call, PlanWithRoot(call, comm, root), [&] { return Blocks(call, data); }, room);
}

Starter ScatterV(Call& call, const void* data, Integers counts, Integers displacements,
                 MPI_Datatype type, BufferArguments room, int root, const Ptr<Comm>& comm) {
  return ScatterFrom(
      call, PlanWithRoot(call, comm, root),
      [&] { return Blocks(call, comm->peers()->size(), data, counts, displacements, type); }, room);
}

// For the calls in which each member hears from all of its peers, or from its neighbours.
Plan PlanAmongAll(Call& call, const Ptr<Comm>& comm) {
  Plan plan = PlanOf(call, comm);
  plan.parts = plan.sources = plan.peers();
  if (plan.op < Op::kNeighborAllgather || plan.op > Op::kNeighborAlltoallw) return plan;
  Require(comm->topology != nullptr, MPI_ERR_TOPOLOGY);
  plan.neighbours = comm->topology->sources;
  plan.sources = static_cast<int>(plan.neighbours.size());
  plan.parts = std::ssize(comm->topology->destinations);
  return plan;
}

Starter GatherOnAll(Call& call, Plan plan, BufferArguments data) {
  plan.keeps_own = data.in_place();
  plan.SendOne(plan.keeps_own ? plan.received[plan.comm->rank] : Buffer(call, data));
  return Carry(call, std::move(plan));
}

Starter AllGather(Call& call, BufferArguments data, BufferArguments room, const Ptr<Comm>& comm) {
  Plan plan = PlanAmongAll(call, comm);
  if (plan.sources > 0) plan.received = {call, room};
  return GatherOnAll(call, std::move(plan), data);
}

Starter AllGatherV(Call& call, BufferArguments data, void* room, Integers counts,
                   Integers displacements, MPI_Datatype type, const Ptr<Comm>& comm) {
  Plan plan = PlanAmongAll(call, comm);
  plan.received = {call, plan.sources, room, counts, displacements, type};
  return GatherOnAll(call, std::move(plan), data);
}

Starter AllToAll(Call& call, BufferArguments data, BufferArguments room, const Ptr<Comm>& comm) {
  Plan plan = PlanAmongAll(call, comm);
  if (plan.sources > 0) plan.received = {call, room};
  if (plan.parts > 0) plan.sent = data.in_place() ? plan.received : Blocks(call, data);
  return Carry(call, std::move(plan));
}

Starter AllToAllV(Call& call, const void* data, Integers counts, Integers displacements,
                  MPI_Datatype type, void* room, Integers room_counts, Integers room_displacements,
                  MPI_Datatype room_type, const Ptr<Comm>& comm) {
  Plan plan = PlanAmongAll(call, comm);
  plan.received = {call, plan.sources, room, room_counts, room_displacements, room_type};
  plan.sent = data == MPI_IN_PLACE ? plan.received
                                   : Blocks(call, plan.parts, data, counts, displacements, type);
  return Carry(call, std::move(plan));
}

Starter AllToAllW(Call& call, const void* data, Integers counts, Integers displacements,
                  const MPI_Datatype* types, void* room, Integers room_counts,
                  Integers room_displacements, const MPI_Datatype* room_types,
                  const Ptr<Comm>& comm) {
  Plan plan = PlanAmongAll(call, comm);
  plan.received = {
      call, plan.sources, room, room_counts, room_displacements, MPI_DATATYPE_NULL, room_types};
  plan.sent = data == MPI_IN_PLACE
                  ? plan.received
                  : Blocks(call, plan.parts, data, counts, displacements, MPI_DATATYPE_NULL, types);
  return Carry(call, std::move(plan));
}

// The input has `count` elements, and is where the result goes if it is in place.
Starter ReduceOver(Call& call, Plan plan, const void* data, Count count, BufferArguments room,
                   MPI_Op op, int sources) {
  if (!plan.is_leaf && !plan.is_root) return Carry(call, std::move(plan));
  plan.reduction = call.Find<Operator>(op);
  if (plan.is_leaf)
    plan.SendOne({call, {data == MPI_IN_PLACE ? room.address : data, count, room.type}});
  if (sources > 0) plan.Receive({call, room}, 0, sources);
  plan.reduction->RequireFor(plan.is_leaf ? plan.sent[0] : plan.received[0]);
  return Carry(call, std::move(plan));
}

Starter Reduce(Call& call, const void* data, BufferArguments room, MPI_Op op, int root,
               const Ptr<Comm>& comm) {
  const Plan plan = PlanWithRoot(call, comm, root);
  return ReduceOver(call, plan, data, room.count, room, op, plan.is_root ? plan.peers() : 0);
}

Starter AllReduce(Call& call, const void* data, BufferArguments room, MPI_Op op,
                  const Ptr<Comm>& comm) {
  const Op kind = call.function.op;
  Require(!IsPrefixReduction(kind) || !comm->inter(), MPI_ERR_COMM);
  const int sources =
      !IsPrefixReduction(kind) ? comm->peers()->size() : comm->rank + (kind == Op::kScan ? 1 : 0);
  return ReduceOver(call, PlanOf(call, comm), data, room.count, room, op, sources);
}

Starter ReduceScatter(Call& call, const void* data, void* room, Integers counts, MPI_Datatype type,
                      MPI_Op op, const Ptr<Comm>& comm) {
  Require(!counts.is_null());
  Plan plan = PlanOf(call, comm);
  Count total = 0;
  for (int rank = 0; rank < comm->group()->size(); total += counts[rank++]) {
    if (rank == comm->rank) plan.skipped = total;
  }
  return ReduceOver(call, plan, data, total, {room, counts[comm->rank], type}, op, plan.peers());
}

Starter ReduceScatterBlock(Call& call, const void* data, BufferArguments room, MPI_Op op,
                           const Ptr<Comm>& comm) {
  Plan plan = PlanOf(call, comm);
  plan.skipped = room.count * comm->rank;
  return ReduceOver(call, plan, data, room.count * comm->group()->size(), room, op, plan.peers());
}

// Open MPI 4 has the persistent forms as an extension.
#define COLLECTIVE(name, request_name, server, op)        \
  TRANSFER(MPI_##name, MPI_##request_name, server, op),   \
      FORM_C(MPI_##name##_init, server, op, kPersistent), \
      FORM(MPIX_##name##_init, server, op, kPersistent)

const Functions kFunctions{
    FORM(MPI_Barrier, Barrier, kBarrier, kPlain),
    FORM(MPI_Ibarrier, Barrier, kBarrier, kRequest),
    FORM(MPI_Barrier_init, Barrier, kBarrier, kPersistent),
    FORM(MPIX_Barrier_init, Barrier, kBarrier, kPersistent),
    COLLECTIVE(Bcast, Ibcast, Broadcast, kBcast),
    COLLECTIVE(Gather, Igather, Gather, kGather),
    COLLECTIVE(Gatherv, Igatherv, GatherV, kGatherv),
    COLLECTIVE(Scatter, Iscatter, Scatter, kScatter),
    COLLECTIVE(Scatterv, Iscatterv, ScatterV, kScatterv),
    COLLECTIVE(Allgather, Iallgather, AllGather, kAllgather),
    COLLECTIVE(Allgatherv, Iallgatherv, AllGatherV, kAllgatherv),
    COLLECTIVE(Alltoall, Ialltoall, AllToAll, kAlltoall),
    COLLECTIVE(Alltoallv, Ialltoallv, AllToAllV, kAlltoallv),
    COLLECTIVE(Alltoallw, Ialltoallw, AllToAllW, kAlltoallw),
    COLLECTIVE(Reduce, Ireduce, Reduce, kReduce),
    COLLECTIVE(Allreduce, Iallreduce, AllReduce, kAllreduce),
    COLLECTIVE(Scan, Iscan, AllReduce, kScan),
    COLLECTIVE(Exscan, Iexscan, AllReduce, kExscan),
    COLLECTIVE(Reduce_scatter, Ireduce_scatter, ReduceScatter, kReduceScatter),
    COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, ReduceScatterBlock,
               kReduceScatterBlock),
    COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, AllGather, kNeighborAllgather),
    COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, AllGatherV, kNeighborAllgatherv),
    COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, AllToAll, kNeighborAlltoall),
    COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, AllToAllV, kNeighborAlltoallv),
    COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, AllToAllW, kNeighborAlltoallw)};

}  // namespace

}  // namespace rmacheck::mpilib
