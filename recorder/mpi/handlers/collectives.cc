// Collectives: which buffers each reads and writes at this rank.
#include <numeric>
#include <span>

#include "recorder/mpi/call.h"
#include "recorder/mpi/handlers.h"

namespace rmacheck::recorder::handlers {
namespace {

constexpr int kNoRoot = MPI_PROC_NULL;

// One side of a collective with a place for each peer.
struct Places {
  Address base;
  Integers counts;
  Integers displacements;  // in extents of `type`, or in bytes if there are `types`
  Type type = MPI_DATATYPE_NULL;
  const Type* types = nullptr;
};

class Collective {
 public:
  Collective(Call& call, MPI_Comm comm, int root = kNoRoot)
      : Collective(call, comm, call.Comm(comm)) {
    if (!HasRoot(call.row.op)) return;
    call.event.peer = ToRank(root);
    is_root_ = state_.inter ? root == MPI_ROOT : root == state_.rank;
    is_leaf_ = !state_.inter || root >= 0;
  }

  [[nodiscard]] int rank() const { return state_.rank; }
  [[nodiscard]] int size() const { return state_.size; }

  // Where there is no root, every rank is both root and leaf.
  [[nodiscard]] bool is_root() const { return is_root_; }
  // It sends to the root or receives from it, as the root of an intracommunicator does too.
  [[nodiscard]] bool is_leaf() const { return is_leaf_; }

  void Reads(Address address, Count count, Type type) {
    if (address == MPI_IN_PLACE) return NoteInPlace(/*as_result=*/false, count);
    call_.Describe(address, count, type).SetAsOrigin(call_.event);
  }
  void Writes(Address address, Count count, Type type) {
    if (address == MPI_IN_PLACE) return NoteInPlace(/*as_result=*/true, count);
    call_.Describe(address, count, type).SetAsResult(call_.event);
  }

  // MPI 4.1, Collective Communication, under each call's "in place" option.
  void NoteInPlace(bool as_result, Count count) {
    const Op op = call_.event.op;
    if (op != Op::kBcast && !state_.inter && as_result == SendsFromRoot(op) && is_root_) {
      call_.event.flags |= flag::kInPlace;
    } else if (alive_ && count != 0) {
      call_.Violates(Violation::kMisplacedInPlace, as_result ? "receive buffer" : "send buffer");
    }
  }

  // A count for each peer. A negative one stays as the program gave it.
  [[nodiscard]] Count Total(Count count) const { return count < 0 ? count : count * state_.peers; }

  // A part for each peer but `skipped`.
  std::vector<Part> ForPeers(const Places& places, int skipped = MPI_PROC_NULL) {
    std::vector<int> ranks(state_.peers);
    std::iota(ranks.begin(), ranks.end(), 0);
    if (skipped >= 0 && skipped < state_.peers) ranks[skipped] = MPI_PROC_NULL;
    return For(ranks, places);
  }

  std::vector<Part> For(std::span<const int> ranks, const Places& places) {
    std::vector<Part> parts;
    if (ranks.empty() || places.base == MPI_IN_PLACE) return parts;
    if (places.counts.is_null() || places.displacements.is_null())
      call_.Violates(Violation::kNullPointer, "counts or displacements");
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      if (places.counts[i] == 0) continue;
      const Type type = places.types != nullptr ? places.types[i] : places.type;
      const std::int64_t unit = places.types != nullptr ? 1 : ExtentOf(type);
      Add(parts, ranks[i], ToWord(places.base) + places.displacements[i] * unit, places.counts[i],
          type);
    }
    return parts;
  }

  // The same count for each: one after the other, or else all from the same buffer.
  std::vector<Part> ForEach(std::span<const int> ranks, Address base, Count count, Type type,
                            bool successive) {
    std::vector<Part> parts;
    for (std::size_t i = 0; i < ranks.size() && count != 0; ++i) {
      Add(parts, ranks[i], ToWord(base) + (successive ? i * count * ExtentOf(type) : 0), count,
          type);
    }
    return parts;
  }

  const Neighbors& neighbors() {
    if (state_.neighbors == nullptr) {
      state_.neighbors = std::make_shared<Neighbors>(alive_ ? FindNeighbors() : Neighbors{});
    }
    return *state_.neighbors;
  }

  void Make(std::vector<Part> sends = {}, std::vector<Part> receives = {}) {
    if (!sends.empty() || !receives.empty())
      call_.SetDetails({.sends = std::move(sends), .receives = std::move(receives)});
    call_.Make();
  }

 private:
  Collective(Call& call, MPI_Comm comm, Communicators::Entry& entry)
      : call_(call), comm_(comm), state_(entry.state), alive_(entry.alive) {
    call.event.object = entry.number;
  }

  std::int64_t ExtentOf(Type type) { return call_.Type(type).state->layout.extent; }

  void Add(std::vector<Part>& parts, int peer, Word address, Count count, Type type) {
    if (peer == MPI_PROC_NULL) return;
    const Buffer buffer = call_.Describe(FromWord<Address>(address), count, type);
    if (buffer.bytes > 0 || count < 0 || buffer.type == kNullHandle)
      parts.push_back({peer, buffer.address, count, buffer.type});
  }

  [[nodiscard]] Neighbors FindNeighbors() const {
    Neighbors found;
    int topology = MPI_UNDEFINED;
    PMPI(Topo_test)(comm_, &topology);
    if (topology == MPI_CART) {
      int dimensions = 0;
      PMPI(Cartdim_get)(comm_, &dimensions);
      found.sources.resize(2 * dimensions);
      for (int i = 0; i < dimensions; ++i) {
        PMPI(Cart_shift)(comm_, i, 1, &found.sources[2 * i], &found.sources[2 * i + 1]);
      }
      found.destinations = found.sources;
    } else if (topology == MPI_GRAPH) {
      int count = 0;
      PMPI(Graph_neighbors_count)(comm_, state_.rank, &count);
      found.sources.resize(count);
      if (count > 0) PMPI(Graph_neighbors)(comm_, state_.rank, count, found.sources.data());
      found.destinations = found.sources;
    } else if (topology == MPI_DIST_GRAPH) {
      int in = 0, out = 0, weighted = 0;
      PMPI(Dist_graph_neighbors_count)(comm_, &in, &out, &weighted);
      // Even an empty array must not be null.
      std::vector<int> ranks(in + out + 1), weights(in + out + 1);
      PMPI(Dist_graph_neighbors)(comm_, in, &ranks[0], &weights[0], out, &ranks[in], &weights[in]);
      found.sources.assign(&ranks[0], &ranks[in]);
      found.destinations.assign(&ranks[in], &ranks[in + out]);
    }
    return found;
  }

  Call& call_;
  const MPI_Comm comm_;
  Communicator& state_;
  const bool alive_;
  bool is_root_ = true;
  bool is_leaf_ = true;
};

// The input is at the result's address if it is in place, and longer than the result.
void ScatterReduction(Collective& collective, Address input, Address result, Count total, Count own,
                      Type type) {
  collective.Reads(input == MPI_IN_PLACE ? result : input, total, type);
  collective.Writes(result, own, type);
  collective.Make();
}

}  // namespace

void Barrier(Call& call, MPI_Comm comm) { Collective(call, comm).Make(); }

void Bcast(Call& call, Address address, Count count, Type type, int root, MPI_Comm comm) {
  Collective collective(call, comm, root);
  if (collective.is_root()) {
    collective.Reads(address, count, type);
  } else if (collective.is_leaf()) {
    collective.Writes(address, count, type);
  }
  collective.Make();
}

void Gather(Call& call, Address in, Count in_count, Type in_type, Address out, Count out_count,
            Type out_type, int root, MPI_Comm comm) {
  Collective collective(call, comm, root);
  if (Scatters(call.row.op)) in_count = collective.Total(in_count);
  if (collective.is_leaf()) collective.Reads(in, in_count, in_type);
  if (collective.is_root()) collective.Writes(out, collective.Total(out_count), out_type);
  collective.Make();
}

void Gatherv(Call& call, Address in, Count in_count, Type in_type, Address out, Integers counts,
             Integers displacements, Type out_type, int root, MPI_Comm comm) {
  Collective collective(call, comm, root);
  if (collective.is_leaf()) collective.Reads(in, in_count, in_type);
  if (!collective.is_root()) return collective.Make();
  collective.Make({}, collective.ForPeers({out, counts, displacements, out_type},
                                          in == MPI_IN_PLACE ? root : MPI_PROC_NULL));
}

void Scatter(Call& call, Address in, Count in_count, Type in_type, Address out, Count out_count,
             Type out_type, int root, MPI_Comm comm) {
  Collective collective(call, comm, root);
  if (collective.is_root()) collective.Reads(in, collective.Total(in_count), in_type);
  if (collective.is_leaf()) collective.Writes(out, out_count, out_type);
  collective.Make();
}

void Scatterv(Call& call, Address in, Integers counts, Integers displacements, Type in_type,
              Address out, Count out_count, Type out_type, int root, MPI_Comm comm) {
  Collective collective(call, comm, root);
  if (collective.is_leaf()) collective.Writes(out, out_count, out_type);
  if (!collective.is_root()) return collective.Make();
  collective.Make(collective.ForPeers({in, counts, displacements, in_type},
                                      out == MPI_IN_PLACE ? root : MPI_PROC_NULL));
}

void AllgatherOrAlltoall(Call& call, Address in, Count in_count, Type in_type, Address out,
                         Count out_count, Type out_type, MPI_Comm comm) {
  Gather(call, in, in_count, in_type, out, out_count, out_type, kNoRoot, comm);
}

void Allgatherv(Call& call, Address in, Count in_count, Type in_type, Address out, Integers counts,
                Integers displacements, Type out_type, MPI_Comm comm) {
  Gatherv(call, in, in_count, in_type, out, counts, displacements, out_type, kNoRoot, comm);
}

void Alltoallv(Call& call, Address in, Integers in_counts, Integers in_displacements, Type in_type,
               Address out, Integers out_counts, Integers out_displacements, Type out_type,
               MPI_Comm comm) {
  Collective collective(call, comm);
  if (in == MPI_IN_PLACE) collective.NoteInPlace(/*as_result=*/false, 1);
  collective.Make(collective.ForPeers({in, in_counts, in_displacements, in_type}),
                  collective.ForPeers({out, out_counts, out_displacements, out_type}));
}

void Alltoallw(Call& call, Address in, Integers in_counts, Integers in_displacements,
               const Type* in_types, Address out, Integers out_counts, Integers out_displacements,
               const Type* out_types, MPI_Comm comm) {
  Collective collective(call, comm);
  if (in == MPI_IN_PLACE) collective.NoteInPlace(/*as_result=*/false, 1);
  collective.Make(
      collective.ForPeers({in, in_counts, in_displacements, MPI_DATATYPE_NULL, in_types}),
      collective.ForPeers({out, out_counts, out_displacements, MPI_DATATYPE_NULL, out_types}));
}

void Reduce(Call& call, Address in, Address out, Count count, Type type, MPI_Op op, int root,
            MPI_Comm comm) {
  Collective collective(call, comm, root);
  call.SetReduction(op);
  if (collective.is_leaf()) collective.Reads(in, count, type);
  if (collective.is_root()) collective.Writes(out, count, type);
  collective.Make();
}

void Allreduce(Call& call, Address in, Address out, Count count, Type type, MPI_Op op,
               MPI_Comm comm) {
  Reduce(call, in, out, count, type, op, kNoRoot, comm);
}

void Exscan(Call& call, Address in, Address out, Count count, Type type, MPI_Op op, MPI_Comm comm) {
  Collective collective(call, comm);
  call.SetReduction(op);
  const bool first = collective.rank() == 0;
  collective.Reads(first && in == MPI_IN_PLACE ? out : in, count, type);
  if (!first) collective.Writes(out, count, type);
  collective.Make();
}

void ReduceScatter(Call& call, Address in, Address out, Integers counts, Type type, MPI_Op op,
                   MPI_Comm comm) {
  Collective collective(call, comm);
  call.SetReduction(op);
  if (counts.is_null()) call.Violates(Violation::kNullPointer, "counts");
  call.SetDetails({.lengths = counts.First(collective.size())});
  Count total = 0;
  for (int rank = 0; rank < collective.size(); ++rank) total += counts[rank];
  ScatterReduction(collective, in, out, total, total != 0 ? counts[collective.rank()] : 0, type);
}

void ReduceScatterBlock(Call& call, Address in, Address out, Count count, Type type, MPI_Op op,
                        MPI_Comm comm) {
  Collective collective(call, comm);
  call.SetReduction(op);
  ScatterReduction(collective, in, out, count < 0 ? count : count * collective.size(), count, type);
}

void NeighborAllgatherOrAlltoall(Call& call, Address in, Count in_count, Type in_type, Address out,
                                 Count out_count, Type out_type, MPI_Comm comm) {
  Collective collective(call, comm);
  const auto& [sources, destinations] = collective.neighbors();
  collective.Make(collective.ForEach(destinations, in, in_count, in_type, Scatters(call.row.op)),
                  collective.ForEach(sources, out, out_count, out_type, /*successive=*/true));
}

void NeighborAllgatherv(Call& call, Address in, Count in_count, Type in_type, Address out,
                        Integers counts, Integers displacements, Type out_type, MPI_Comm comm) {
  Collective collective(call, comm);
  const auto& [sources, destinations] = collective.neighbors();
  collective.Make(collective.ForEach(destinations, in, in_count, in_type, /*successive=*/false),
                  collective.For(sources, {out, counts, displacements, out_type}));
}

void NeighborAlltoallv(Call& call, Address in, Integers in_counts, Integers in_displacements,
                       Type in_type, Address out, Integers out_counts, Integers out_displacements,
                       Type out_type, MPI_Comm comm) {
  Collective collective(call, comm);
  const auto& [sources, destinations] = collective.neighbors();
  collective.Make(collective.For(destinations, {in, in_counts, in_displacements, in_type}),
                  collective.For(sources, {out, out_counts, out_displacements, out_type}));
}

void NeighborAlltoallw(Call& call, Address in, Integers in_counts, Integers in_displacements,
                       const Type* in_types, Address out, Integers out_counts,
                       Integers out_displacements, const Type* out_types, MPI_Comm comm) {
  Collective collective(call, comm);
  const auto& [sources, destinations] = collective.neighbors();
  collective.Make(
      collective.For(destinations, {in, in_counts, in_displacements, MPI_DATATYPE_NULL, in_types}),
      collective.For(sources, {out, out_counts, out_displacements, MPI_DATATYPE_NULL, out_types}));
}

}  // namespace rmacheck::recorder::handlers
