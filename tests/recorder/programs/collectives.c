// What each collective reads and writes at each rank.
#include "program.h"
#ifdef OPEN_MPI
#include <mpi-ext.h>
#define MPI_Bcast_init MPIX_Bcast_init
#endif

static int in[16], out[16];
static const int counts[2] = {1, 2}, places[2] = {4, 1};

static void keep(void* input, void* result, int* count, MPI_Datatype* type) {}

static void rooted(void) {
  //= 0: bcast root=1 recv_addr=&in recv_count=3 !addr
  //= 1: bcast root=1 addr=&in count=3 !recv_addr
  MPI_Bcast(in, 3, MPI_INT, 1, WORLD);
  //= 0: gather addr=&in count=2 recv_addr=&out recv_count=4
  //= 1: gather addr=&in count=2 !recv_addr
  MPI_Gather(in, 2, MPI_INT, out, 2, rank == 0 ? MPI_INT : MPI_DATATYPE_NULL, 0, WORLD);
  //= 0: gatherv receives=1:&out+4:2:int !addr
  //= 1: gatherv count=2 !receives
  MPI_Gatherv(rank == 0 ? MPI_IN_PLACE : in, 2, MPI_INT, out, counts, places, MPI_INT, 0, WORLD);
  //= 0: scatter count=6 recv_count=3
  //= 1: scatter recv_count=3 !addr
  MPI_Scatter(in, 3, MPI_INT, out, 3, MPI_INT, 0, WORLD);
  //= 0: scatterv sends=0:&in+16:1:int,1:&in+4:2:int recv_addr=&out
  //= 1: scatterv recv_count=2 !sends
  MPI_Scatterv(in, counts, places, MPI_INT, out, counts[rank], MPI_INT, 0, WORLD);
  //= 0: reduce op=max addr=&in recv_addr=&out
  //= 1: reduce op=max addr=&in !recv_addr
  MPI_Reduce(in, out, 2, MPI_INT, MPI_MAX, 0, WORLD);
}

static void all_to_all(void) {
  //= *: allgather count=2 recv_count=4
  MPI_Allgather(in, 2, MPI_INT, out, 2, MPI_INT, WORLD);
  //= *: allgatherv receives=0:&out+16:1:int,1:&out+4:2:int !addr
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, counts, places, MPI_INT, WORLD);
  //= *: alltoall count=6 recv_count=6
  MPI_Alltoall(in, 3, MPI_INT, out, 3, MPI_INT, WORLD);
  const int to_other[2] = {rank, 1 - rank}, bytes[2] = {8, 8};
  //= 0: alltoallv sends=1:&in+4:1:int receives=1:&out+4:1:int
  MPI_Alltoallv(in, to_other, places, MPI_INT, out, to_other, places, MPI_INT, WORLD);
  const MPI_Datatype types[2] = {MPI_SHORT, MPI_SHORT};
  //= 1: alltoallw sends=0:&in+8:1:short receives=0:&out+8:1:short
  MPI_Alltoallw(in, to_other, bytes, types, out, to_other, bytes, types, WORLD);
}

static void reductions(void) {
  MPI_Op op;
  //= *: op_create new=$op
  MPI_Op_create(keep, 1, &op);
  //= *: allreduce op=user recv_addr=&out !addr
  MPI_Allreduce(MPI_IN_PLACE, out, 2, MPI_INT, op, WORLD);
  //= *: op_free op=$op
  MPI_Op_free(&op);
  //= 1: reduce_scatter addr=&out count=3 recv_addr=&out recv_count=2
  MPI_Reduce_scatter(MPI_IN_PLACE, out, counts, MPI_INT, MPI_SUM, WORLD);
  //= *: reduce_scatter_block addr=&in count=4 recv_count=2
  MPI_Reduce_scatter_block(in, out, 2, MPI_INT, MPI_SUM, WORLD);
  //= *: scan op=prod addr=&in recv_addr=&out
  MPI_Scan(in, out, 2, MPI_INT, MPI_PROD, WORLD);
  //= 0: exscan addr=&in !recv_addr
  //= 1: exscan addr=&in recv_addr=&out
  MPI_Exscan(in, out, 2, MPI_INT, MPI_SUM, WORLD);
}

static void neighbors(void) {
  MPI_Comm line, graph, arrow;
  const int two = 2, no = 0, ends[2] = {1, 2}, edges[2] = {1, 0}, other = 1 - rank;
  MPI_Cart_create(WORLD, 1, &two, &no, 0, &line);
  //= 0: neighbor_allgather sends=1:&in:2:int receives=1:&out+8:2:int
  //= 1: neighbor_allgather sends=0:&in:2:int receives=0:&out:2:int
  MPI_Neighbor_allgather(in, 2, MPI_INT, out, 2, MPI_INT, line);
  //= 0: neighbor_alltoall sends=1:&in+8:2:int receives=1:&out+8:2:int
  MPI_Neighbor_alltoall(in, 2, MPI_INT, out, 2, MPI_INT, line);
  MPI_Graph_create(WORLD, 2, ends, edges, 0, &graph);
  //= 0: neighbor_allgatherv sends=1:&in:1:int receives=1:&out+16:1:int
  MPI_Neighbor_allgatherv(in, 1, MPI_INT, out, counts, places, MPI_INT, graph);
  MPI_Dist_graph_create_adjacent(WORLD, rank, &other, counts, other, &other, counts, NO_INFO, 0,
                                 &arrow);
  //= 0: neighbor_alltoallv sends=1:&in+16:1:int !receives
  //= 1: neighbor_alltoallv receives=0:&out+16:1:int !sends
  MPI_Neighbor_alltoallv(in, counts, places, MPI_INT, out, counts, places, MPI_INT, arrow);
  const MPI_Aint bytes = 12;
  const MPI_Datatype type = MPI_FLOAT;
  //= 0: neighbor_alltoallw sends=1:&in+12:1:float receives=1:&out+12:1:float
  MPI_Neighbor_alltoallw(in, counts, &bytes, &type, out, counts, &bytes, &type, graph);
  MPI_Comm_free(&line);
  MPI_Comm_free(&graph);
  MPI_Comm_free(&arrow);
}

int main(void) {
  start();
  NAME(in);
  NAME(out);
  rooted();
  all_to_all();
  reductions();
  neighbors();
  MPI_Request requests[3];
  //= *: ibarrier comm=world request=$barrier
  MPI_Ibarrier(WORLD, &requests[0]);
  //= *: iallreduce addr=&in recv_addr=&out request=$reduction
  MPI_Iallreduce(in, out, 2, MPI_INT, MPI_SUM, WORLD, &requests[1]);
  //= *: bcast_init root=0 request=$bcast
  MPI_Bcast_init(in + 8, 2, MPI_INT, 0, WORLD, NO_INFO, &requests[2]);
  //= *: start request=$bcast
  MPI_Start(&requests[2]);
  //= *: waitall requests=$barrier,$reduction,$bcast
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  MPI_Request_free(&requests[2]);
  MPI_Finalize();
  return 0;
}
