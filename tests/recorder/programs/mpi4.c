// Large counts, and the other calls that MPI 4 added.
#include "program.h"

static int in[8] = {3}, out[8];

int main(void) {
  start();
  NAME(in);
  NAME(out);
  const int other = 1 - rank;
  const MPI_Count counts[2] = {1, 2}, places[2] = {0, 5000000000};
  const MPI_Aint displacements[2] = {4, 1};
  MPI_Datatype type, outer, member;
  //= *: type_indexed new=$indexed blocklengths=1,2 displacements=0,5000000000
  MPI_Type_indexed_c(2, counts, places, MPI_CHAR, &type);
  //= *: type_contiguous count=3000000000
  MPI_Type_contiguous_c(3000000000, MPI_CHAR, &outer);
  MPI_Type_free(&outer);
  MPI_Type_contiguous_c(2, type, &outer);
  MPI_Count count;
  //= *: type_dup old=$indexed
  //= *: type_commit
  MPI_Type_get_contents_c(outer, 0, 0, 1, 1, NULL, NULL, &count, &member);
  MPI_Type_free(&member);
  MPI_Type_free(&outer);
  MPI_Type_free(&type);

  int* slots;
  MPI_Win win;
  //= *: win_allocate size=16 unit=4
  MPI_Win_allocate_c(16, 4, NO_INFO, WORLD, &slots, &win);
  MPI_Win_lock_all(0, win);
  //= *: put disp=1 value=3
  MPI_Put_c(in, 1, MPI_INT, other, 1, 1, MPI_INT, win);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  //= *: send count=5000000000
  MPI_Send_c(in, 5000000000, MPI_CHAR, MPI_PROC_NULL, 0, WORLD);
  //= *: allgatherv receives=0:&out+16:1:int,1:&out+4:2:int
  MPI_Allgatherv_c(in, counts[rank], MPI_INT, out, counts, displacements, MPI_INT, WORLD);

  MPI_Request request;
  //= *: isendrecv tag=4 recv_addr=&out request=$exchange
  MPI_Isendrecv(in, 1, MPI_INT, other, 4, out, 1, MPI_INT, other, 4, WORLD, &request);
  //= *: wait request=$exchange
  MPI_Wait(&request, IGNORE);

  MPI_Group group;
  MPI_Comm comm;
  MPI_Comm_group(WORLD, &group);
  //= *: comm_create_group group=0,1 call=MPI_Comm_create_from_group
  MPI_Comm_create_from_group(group, "tag", NO_INFO, MPI_ERRORS_RETURN, &comm);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);

  //= 0: psend_init dest=1 count=2 type=int
  if (rank == 0) MPI_Psend_init(in, 1, 2, MPI_INT, 1, 0, WORLD, NO_INFO, &request);
  //= 1: precv_init source=0 count=2 type=int
  if (rank == 1) MPI_Precv_init(out, 1, 2, MPI_INT, 0, 0, WORLD, NO_INFO, &request);
  //= *: start
  MPI_Start(&request);
  //= 0: pready partition=0
  if (rank == 0) MPI_Pready(0, request);
  MPI_Wait(&request, IGNORE);
  MPI_Request_free(&request);
  MPI_Finalize();
  return 0;
}
