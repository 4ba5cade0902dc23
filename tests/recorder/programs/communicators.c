// Groups, communicators and intercommunicators, at three ranks.
#include "program.h"

static void groups(void) {
  MPI_Group first, second, empty, pair;
  //= *: group_create new=$first call=MPI_Comm_group
  MPI_Comm_group(WORLD, &first);
  //= *: group_create new=$second
  MPI_Comm_group(WORLD, &second);
  //= *: none
  MPI_Group_difference(first, second, &empty);
  //= *: none
  MPI_Group_free(&empty);
  //= *: group_free group=$first
  MPI_Group_free(&first);
  const int members[2] = {2, 0};
  MPI_Group_incl(second, 2, members, &pair);
  //= *: group_free group=$second
  MPI_Group_free(&second);

  MPI_Comm created;
  //= 0: comm_create comm=world group=2,0
  //= 1: comm_create comm=world new=null
  MPI_Comm_create(WORLD, pair, &created);
  if (rank != 1) {
    MPI_Comm_free(&created);
    //= 2: comm_create_group comm=world group=2,0 tag=5
    MPI_Comm_create_group(WORLD, pair, 5, &created);
    MPI_Comm_free(&created);
  }
  MPI_Group_free(&pair);
}

int main(void) {
  start();
  groups();
  MPI_Comm half, inter, copy, merged;
  MPI_Request request;
  //= 0: comm_split new=$half comm=world group=1,0
  //= 1: comm_split new=$half comm=world group=1,0
  //= 2: comm_split new=$half comm=world group=2
  MPI_Comm_split(WORLD, rank / 2, -rank, &half);
  //= 0: intercomm_create new=$inter comm=$half group=1,0 remote=2
  //= 2: intercomm_create new=$inter comm=$half group=2 remote=1,0
  MPI_Intercomm_create(half, 0, WORLD, rank == 2 ? 1 : 2, 0, &inter);
  //= *: comm_idup new=$copy comm=$inter request=$request
  MPI_Comm_idup(inter, &copy, &request);
  //= *: wait request=$request
  MPI_Wait(&request, IGNORE);

  int in[4] = {0}, out[4];
  //= 0: gather comm=$copy root=0 count=2 !recv_addr
  //= 2: gather comm=$copy root=root recv_count=4 !addr
  MPI_Gather(in, 2, MPI_INT, out, 2, MPI_INT, rank == 2 ? MPI_ROOT : 0, copy);
  //= 0: bcast root=null !addr !recv_addr
  //= 1: bcast root=root count=2
  //= 2: bcast root=0 recv_count=2
  MPI_Bcast(in, 2, MPI_INT, rank == 0 ? MPI_PROC_NULL : rank == 1 ? MPI_ROOT : 0, copy);
  //= *: comm_free comm=$copy
  MPI_Comm_free(&copy);
  //= *: intercomm_merge comm=$inter group=2,1,0 !remote
  MPI_Intercomm_merge(inter, rank != 2, &merged);
  //= *: comm_dup comm=self !group
  MPI_Comm_dup(MPI_COMM_SELF, &copy);
  MPI_Comm_free(&copy);
  MPI_Comm_free(&merged);
  MPI_Comm_free(&inter);
  MPI_Comm_free(&half);
  MPI_Finalize();
  return 0;
}
