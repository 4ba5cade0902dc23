// Grids and graphs. Ranks are never reordered.
#include <algorithm>
#include <cmath>
#include <set>

#include "mpilib/mpi/communicators.h"
#include "traces/trace.h"

namespace rmacheck::mpilib {

namespace {

using Numbers = std::vector<int>;

Numbers Array(const int* values, int count) {
  Require(count == 0 || (count > 0 && values != nullptr));
  return {values, values + count};
}

void CopyOut(const Numbers& values, int room, int* out) {
  Require(room >= 0 && (out != nullptr || room == 0 || values.empty()));
  std::copy_n(values.begin(), std::min<std::size_t>(room, values.size()), out);
}

const Topology& TopologyOf(const Comm& comm, int kind) {
  Require(comm.topology != nullptr && comm.topology->kind == kind, MPI_ERR_TOPOLOGY);
  return *comm.topology;
}

Numbers CoordinatesOf(const Topology& grid, int rank) {
  Numbers coordinates(grid.dimensions.size());
  for (std::size_t i = coordinates.size(); i-- > 0; rank /= grid.dimensions[i])
    coordinates[i] = rank % grid.dimensions[i];
  return coordinates;
}

// MPI_PROC_NULL beyond an edge.
int RankAt(const Topology& grid, const Numbers& coordinates) {
  int rank = 0;
  for (std::size_t i = 0; i < coordinates.size(); ++i) {
    const int size = grid.dimensions[i];
    if (grid.periods[i] == 0 && (coordinates[i] < 0 || coordinates[i] >= size))
      return MPI_PROC_NULL;
    rank = rank * size + (coordinates[i] % size + size) % size;
  }
  return rank;
}

int Shifted(const Topology& grid, int rank, std::size_t dimension, int distance) {
  Numbers coordinates = CoordinatesOf(grid, rank);
  coordinates[dimension] += distance;
  return RankAt(grid, coordinates);
}

Numbers NeighboursOf(const Topology& graph, int rank) {
  Require(rank >= 0 && rank < std::ssize(graph.index), MPI_ERR_RANK);
  return {graph.edges.begin() + (rank == 0 ? 0 : graph.index[rank - 1]),
          graph.edges.begin() + graph.index[rank]};
}

void Give(Call& call, const Ptr<Comm>& comm, Topology topology) {
  Slot<Comm>(call, call.Last<MPI_Comm*>()).Set(comm);
  if (comm == nullptr) return;
  for (std::size_t dimension = 0; dimension < topology.dimensions.size(); ++dimension) {
    for (const int distance : {-1, 1})
      topology.sources.push_back(Shifted(topology, comm->rank, dimension, distance));
  }
  if (topology.kind == MPI_GRAPH) topology.sources = NeighboursOf(topology, comm->rank);
  if (topology.kind != MPI_DIST_GRAPH) topology.destinations = topology.sources;
  comm->topology = std::make_shared<const Topology>(std::move(topology));
}

// The first `count` ranks keep their places.
int PlaceAmong(const Comm& comm, Count count) {
  Require(!comm.inter() && count >= 0 && count <= comm.group()->size(), MPI_ERR_ARG);
  return comm.rank < count ? comm.rank : MPI_UNDEFINED;
}

Ptr<Comm> FirstRanks(Call& call, const Comm& parent, Count count) {
  return Split(call, parent, PlaceAmong(parent, count) == MPI_UNDEFINED ? MPI_UNDEFINED : 0,
               parent.rank);
}

Count Volume(const Numbers& dimensions) {
  Count volume = 1;
  for (const int size : dimensions) {
    Require(size >= 0, MPI_ERR_DIMS);
    volume = std::min<Count>(volume * size, kMaxRanks + 1);
  }
  return volume;
}

void CreateGrid(Call& call, const Ptr<Comm>& parent, int count, const int* dimensions,
                const int* periods) {
  const Topology grid{MPI_CART, Array(dimensions, count), Array(periods, count)};
  Give(call, FirstRanks(call, *parent, Volume(grid.dimensions)), grid);
}

void MapGrid(Call&, const Ptr<Comm>& comm, int count, const int* dimensions, const int*,
             int& rank) {
  rank = PlaceAmong(*comm, Volume(Array(dimensions, count)));
}

void SliceGrid(Call& call, const Ptr<Comm>& comm, const int* keeps) {
  const Topology& grid = TopologyOf(*comm, MPI_CART);
  const Numbers kept = Array(keeps, static_cast<int>(grid.dimensions.size()));
  Numbers corner = CoordinatesOf(grid, comm->rank);
  Topology slice{MPI_CART};
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (kept[i] == 0) continue;
    corner[i] = 0;
    slice.dimensions.push_back(grid.dimensions[i]);
    slice.periods.push_back(grid.periods[i]);
  }
  Give(call, Split(call, *comm, RankAt(grid, corner), comm->rank), std::move(slice));
}

void CountDimensions(Call&, const Ptr<Comm>& comm, Output count) {
  count.Set(std::ssize(TopologyOf(*comm, MPI_CART).dimensions));
}

void GetGrid(Call&, const Ptr<Comm>& comm, int room, int* dimensions, int* periods,
             int* coordinates) {
  const Topology& grid = TopologyOf(*comm, MPI_CART);
  CopyOut(grid.dimensions, room, dimensions);
  CopyOut(grid.periods, room, periods);
  CopyOut(CoordinatesOf(grid, comm->rank), room, coordinates);
}

void GetCoordinates(Call&, const Ptr<Comm>& comm, int rank, int room, int* coordinates) {
  Require(rank >= 0 && rank < comm->group()->size(), MPI_ERR_RANK);
  CopyOut(CoordinatesOf(TopologyOf(*comm, MPI_CART), rank), room, coordinates);
}

void GetRankAt(Call&, const Ptr<Comm>& comm, const int* coordinates, int& rank) {
  const Topology& grid = TopologyOf(*comm, MPI_CART);
  rank = RankAt(grid, Array(coordinates, static_cast<int>(grid.dimensions.size())));
  Require(rank != MPI_PROC_NULL);
}

void Shift(Call&, const Ptr<Comm>& comm, int dimension, int distance, int& source,
           int& destination) {
  const Topology& grid = TopologyOf(*comm, MPI_CART);
  Require(dimension >= 0 && dimension < std::ssize(grid.dimensions), MPI_ERR_DIMS);
  source = Shifted(grid, comm->rank, dimension, -distance);
  destination = Shifted(grid, comm->rank, dimension, distance);
}

// Of all ways to write `number` as `count` falling factors, the one with the least spread.
void Factorise(int number, int count, Numbers& factors, Numbers& best) {
  if (count == 0) {
    if (number == 1 &&
        (best.empty() || factors.front() - factors.back() < best.front() - best.back()))
      best = factors;
    return;
  }
  Numbers divisors;
  for (int divisor = 1; divisor <= number / divisor; ++divisor) {
    if (number % divisor == 0) divisors.insert(divisors.end(), {divisor, number / divisor});
  }
  for (const int divisor : std::set<int>(divisors.begin(), divisors.end())) {
    if (!factors.empty() && divisor > factors.back()) break;
    if (!best.empty() && !factors.empty() &&
        factors.front() - divisor >= best.front() - best.back())
      continue;
    if (std::pow(divisor, count) < number) continue;
    factors.push_back(divisor);
    Factorise(number / divisor, count - 1, factors, best);
    factors.pop_back();
  }
}

void CreateDimensions(Call&, int ranks, int count, int* dimensions) {
  Require(ranks > 0 && count >= 0, MPI_ERR_DIMS);
  int unset = 0;
  for (const int size : Array(dimensions, count)) {
    Require(size == 0 || (size > 0 && ranks % size == 0), MPI_ERR_DIMS);
    ranks /= std::max(size, 1);
    unset += size == 0 ? 1 : 0;
  }
  if (unset == 0) return Require(ranks == 1, MPI_ERR_DIMS);
  Numbers factors, best;
  Factorise(ranks, unset, factors, best);
  for (auto next = best.begin(); int& size : std::span(dimensions, count)) {
    if (size == 0) size = *next++;
  }
}

void CreateGraph(Call& call, const Ptr<Comm>& parent, int nodes, const int* index,
                 const int* edges) {
  Topology graph{.kind = MPI_GRAPH, .index = Array(index, nodes)};
  Require(std::ranges::is_sorted(graph.index) && (nodes == 0 || graph.index[0] >= 0));
  graph.edges = Array(edges, nodes > 0 ? graph.index.back() : 0);
  Give(call, FirstRanks(call, *parent, nodes), std::move(graph));
}

void MapGraph(Call&, const Ptr<Comm>& comm, int nodes, const int*, const int*, int& rank) {
  rank = PlaceAmong(*comm, nodes);
}

void MeasureGraph(Call&, const Ptr<Comm>& comm, Output nodes, Output edges) {
  nodes.Set(std::ssize(TopologyOf(*comm, MPI_GRAPH).index));
  edges.Set(std::ssize(comm->topology->edges));
}

void GetGraph(Call&, const Ptr<Comm>& comm, int most_nodes, int most_edges, int* index,
              int* edges) {
  CopyOut(TopologyOf(*comm, MPI_GRAPH).index, most_nodes, index);
  CopyOut(comm->topology->edges, most_edges, edges);
}

void CountNeighbours(Call&, const Ptr<Comm>& comm, int rank, Output count) {
  count.Set(std::ssize(NeighboursOf(TopologyOf(*comm, MPI_GRAPH), rank)));
}

void GetNeighbours(Call&, const Ptr<Comm>& comm, int rank, int room, int* neighbours) {
  CopyOut(NeighboursOf(TopologyOf(*comm, MPI_GRAPH), rank), room, neighbours);
}

Numbers RanksIn(const Comm& comm, const int* ranks, int count) {
  Numbers all = Array(ranks, count);
  Require(
      std::ranges::all_of(all, [&](int rank) { return rank >= 0 && rank < comm.group()->size(); }),
      MPI_ERR_RANK);
  return all;
}

void CreateAdjacent(Call& call, const Ptr<Comm>& parent, int in, const int* sources,
                    const int* source_weights, int out, const int* destinations,
                    const int* destination_weights) {
  const bool weighted = source_weights != MPI_UNWEIGHTED && destination_weights != MPI_UNWEIGHTED;
  const Topology graph{.kind = MPI_DIST_GRAPH,
                       .sources = RanksIn(*parent, sources, in),
                       .destinations = RanksIn(*parent, destinations, out),
                       .source_weights = Array(source_weights, weighted ? in : 0),
                       .destination_weights = Array(destination_weights, weighted ? out : 0),
                       .weighted = weighted};
  Give(call, FirstRanks(call, *parent, parent->group()->size()), graph);
}

// Each member's numbers are a source, a destination and a weight for each of its edges.
Ptr<std::vector<Topology>> SortEdges(const Meeting& meeting) {
  auto graphs = std::make_shared<std::vector<Topology>>(meeting.contributions.size(),
                                                        Topology{MPI_DIST_GRAPH});
  for (int member = 0; member < std::ssize(*graphs); ++member) {
    const Numbers edges(meeting.NumbersOf(member).begin(), meeting.NumbersOf(member).end());
    for (std::size_t i = 0; i < edges.size(); i += 3) {
      (*graphs)[edges[i]].destinations.push_back(edges[i + 1]);
      (*graphs)[edges[i]].destination_weights.push_back(edges[i + 2]);
      (*graphs)[edges[i + 1]].sources.push_back(edges[i]);
      (*graphs)[edges[i + 1]].source_weights.push_back(edges[i + 2]);
    }
  }
  return graphs;
}

void CreateDistributed(Call& call, const Ptr<Comm>& parent, int count, const int* sources,
                       const int* degrees, const int* destinations, const int* weights) {
  const bool weighted = weights != MPI_UNWEIGHTED;
  Contribution edges;
  for (const int source : RanksIn(*parent, sources, count)) {
    for (const int destination : RanksIn(*parent, destinations, *degrees))
      edges.numbers.insert(edges.numbers.end(), {source, destination, weighted ? *weights++ : 0});
    destinations += *degrees++;
  }
  Topology graph =
      Agree(*parent->context, parent->member(), Op::kCommCreate, std::move(edges), SortEdges)
          ->at(parent->rank);
  graph.weighted = weighted;
  Give(call, FirstRanks(call, *parent, parent->group()->size()), std::move(graph));
}

void CountEdges(Call&, const Ptr<Comm>& comm, Output in, Output out, int& weighted) {
  const Topology& graph = TopologyOf(*comm, MPI_DIST_GRAPH);
  in.Set(std::ssize(graph.sources));
  out.Set(std::ssize(graph.destinations));
  weighted = graph.weighted;
}

void GetEdges(Call&, const Ptr<Comm>& comm, int most_in, int* sources, int* source_weights,
              int most_out, int* destinations, int* destination_weights) {
  const Topology& graph = TopologyOf(*comm, MPI_DIST_GRAPH);
  CopyOut(graph.sources, most_in, sources);
  CopyOut(graph.destinations, most_out, destinations);
  if (graph.weighted && source_weights != MPI_UNWEIGHTED)
    CopyOut(graph.source_weights, most_in, source_weights);
  if (graph.weighted && destination_weights != MPI_UNWEIGHTED)
    CopyOut(graph.destination_weights, most_out, destination_weights);
}

void Kind(Call&, const Ptr<Comm>& comm, int& kind) {
  kind = comm->topology != nullptr ? comm->topology->kind : MPI_UNDEFINED;
}

const Functions kFunctions{SERVE(MPI_Cart_create, CreateGrid),
                           SERVE(MPI_Cart_map, MapGrid),
                           SERVE(MPI_Cart_sub, SliceGrid),
                           SERVE(MPI_Cartdim_get, CountDimensions),
                           SERVE(MPI_Cart_get, GetGrid),
                           SERVE(MPI_Cart_coords, GetCoordinates),
                           SERVE(MPI_Cart_rank, GetRankAt),
                           SERVE(MPI_Cart_shift, Shift),
                           SERVE(MPI_Dims_create, CreateDimensions),
                           SERVE(MPI_Graph_create, CreateGraph),
                           SERVE(MPI_Graph_map, MapGraph),
                           SERVE(MPI_Graphdims_get, MeasureGraph),
                           SERVE(MPI_Graph_get, GetGraph),
                           SERVE(MPI_Graph_neighbors_count, CountNeighbours),
                           SERVE(MPI_Graph_neighbors, GetNeighbours),
                           SERVE(MPI_Dist_graph_create_adjacent, CreateAdjacent),
                           SERVE(MPI_Dist_graph_create, CreateDistributed),
                           SERVE(MPI_Dist_graph_neighbors_count, CountEdges),
                           SERVE(MPI_Dist_graph_neighbors, GetEdges),
                           SERVE(MPI_Topo_test, Kind)};

}  // namespace

}  // namespace rmacheck::mpilib
