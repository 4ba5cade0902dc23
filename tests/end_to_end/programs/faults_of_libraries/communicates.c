// Makes each kind of message and collective that `conform` plays, on three ranks.
#include <mpi.h>

enum { RANKS = 3, BLOCK = 5 };

int main(int argc, char **argv) {
  int rank, in[RANKS * BLOCK] = {0}, out[RANKS * BLOCK] = {0};
  const int counts[RANKS] = {1, 2, 3}, places[RANKS] = {0, 4, 8};
  MPI_Comm comm;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comm);
  MPI_Comm_rank(comm, &rank);
  const int next = (rank + 1) % RANKS, own[RANKS] = {counts[rank], counts[rank], counts[rank]};
  MPI_Bcast(in, BLOCK, MPI_INT, 1, comm);
  MPI_Gather(in, BLOCK, MPI_INT, out, BLOCK, MPI_INT, 2, comm);
  MPI_Gatherv(in, counts[rank], MPI_INT, out, counts, places, MPI_INT, 0, comm);
  MPI_Scatter(in, BLOCK, MPI_INT, rank == 1 ? MPI_IN_PLACE : out, BLOCK, MPI_INT, 1, comm);
  MPI_Scatterv(in, counts, places, MPI_INT, out, counts[rank], MPI_INT, 0, comm);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, out, BLOCK, MPI_INT, comm);
  MPI_Allgatherv(in, counts[rank], MPI_INT, out, counts, places, MPI_INT, comm);
  MPI_Alltoall(in, BLOCK, MPI_INT, out, BLOCK, MPI_INT, comm);
  MPI_Alltoallv(in, counts, places, MPI_INT, out, own, places, MPI_INT, comm);
  MPI_Reduce(in, out, BLOCK, MPI_INT, MPI_MAX, 1, comm);
  MPI_Allreduce(MPI_IN_PLACE, out, BLOCK, MPI_INT, MPI_SUM, comm);
  MPI_Reduce_scatter(in, out, counts, MPI_INT, MPI_SUM, comm);
  MPI_Reduce_scatter_block(in, out, BLOCK, MPI_INT, MPI_SUM, comm);
  MPI_Scan(in, out, BLOCK, MPI_INT, MPI_SUM, comm);
  MPI_Exscan(in, out, BLOCK, MPI_INT, MPI_SUM, comm);
  MPI_Ibarrier(comm, &requests[0]);
  MPI_Iallreduce(in, out, BLOCK, MPI_INT, MPI_MIN, comm, &requests[1]);
  MPI_Waitall(2, requests, statuses);
  MPI_Irecv(out, BLOCK, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[0]);
  MPI_Issend(in, 2, MPI_INT, next, 7, comm, &requests[1]);
  MPI_Waitall(2, requests, statuses);
  MPI_Barrier(comm);
  MPI_Sendrecv(in, 3, MPI_INT, next, 0, out, 3, MPI_INT, (rank + 2) % RANKS, 0, comm, MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Send(in, 4, MPI_INT, 1, 0, comm);
  if (rank == 1) MPI_Recv(out, 4, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
  MPI_Comm_free(&comm);
  MPI_Finalize();
}
