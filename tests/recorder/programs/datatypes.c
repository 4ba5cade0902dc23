// Every datatype constructor, and the types that the library hands out.
#include "program.h"

static const int lengths[2] = {1, 2}, places[2] = {0, 4}, sizes[2] = {10, 6};
static const MPI_Aint offsets[2] = {8, 32};

static void constructors(void) {
  MPI_Datatype types[10];
  //= 0: type_contiguous count=3 old=int extent=12
  MPI_Type_contiguous(3, MPI_INT, &types[0]);
  //= 0: type_create_hvector count=2 blocklength=3 stride=40 old=double extent=64
  MPI_Type_create_hvector(2, 3, 40, MPI_DOUBLE, &types[1]);
  //= 0: type_indexed blocklengths=1,2 displacements=0,4
  MPI_Type_indexed(2, lengths, places, MPI_INT, &types[2]);
  //= 0: type_create_hindexed blocklengths=1,2 displacements=8,32 lb=8 extent=32
  MPI_Type_create_hindexed(2, lengths, offsets, MPI_INT, &types[3]);
  //= 0: type_create_indexed_block blocklength=3 displacements=0,4
  MPI_Type_create_indexed_block(2, 3, places, MPI_INT, &types[4]);
  //= 0: type_create_hindexed_block blocklength=3 displacements=8,32
  MPI_Type_create_hindexed_block(2, 3, offsets, MPI_INT, &types[5]);
  //= 0: type_create_subarray sizes=10,6 subsizes=1,2 starts=0,4 fortran_order extent=240
  MPI_Type_create_subarray(2, sizes, lengths, places, MPI_ORDER_FORTRAN, MPI_INT, &types[6]);
  const int ways[2] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}, grid[2] = {3, 2};
  const int blocks[2] = {MPI_DISTRIBUTE_DFLT_DARG, MPI_DISTRIBUTE_DFLT_DARG};
  //= 0: type_create_darray rank=5 sizes=10,6 grid=3,2 blocks=4,1 !fortran_order
  MPI_Type_create_darray(6, 5, 2, sizes, ways, blocks, grid, MPI_ORDER_C, MPI_INT, &types[7]);
  //= 0: type_create_resized new=$resized old=int lb=-4 extent=16
  MPI_Type_create_resized(MPI_INT, -4, 16, &types[8]);
  //= 0: type_dup old=$resized
  MPI_Type_dup(types[8], &types[9]);
  for (int i = 0; i < 10; i++) MPI_Type_free(&types[i]);
}

static void contents(void) {
  MPI_Datatype members[2] = {MPI_CHAR}, whole, got[2];
  int integers[3];
  MPI_Aint addresses[2];
  //= 0: type_vector new=$vector count=2 stride=5 old=float
  MPI_Type_vector(2, 1, 5, MPI_FLOAT, &members[1]);
  //= 0: type_create_struct new=$struct blocklengths=1,2 displacements=8,32 types=char,$vector
  MPI_Type_create_struct(2, lengths, offsets, members, &whole);
  //= 0: type_commit type=$struct
  MPI_Type_commit(&whole);
  //= 0: type_dup new=$copy old=$vector
  //= 0: type_commit type=$copy
  MPI_Type_get_contents(whole, 3, 2, 2, integers, addresses, got);
  //= 0: type_free type=$vector
  MPI_Type_free(&members[1]);
  //= 0: type_free type=$copy
  MPI_Type_free(&got[1]);
  //= 0: type_vector new=$rebuilt count=2 stride=5 old=float
  //= 0: type_commit type=$rebuilt
  MPI_Type_get_contents(whole, 3, 2, 2, integers, addresses, got);
  //= 0: type_free type=$rebuilt
  MPI_Type_free(&got[1]);
  MPI_Type_free(&whole);
}

int main(void) {
  start();
  constructors();
  contents();
  MPI_Datatype real;
  double value = 1;
  MPI_Type_create_f90_real(10, MPI_UNDEFINED, &real);
  //= 0: send type=$real
  MPI_Send(&value, 1, real, MPI_PROC_NULL, 0, WORLD);
  MPI_Type_create_f90_real(10, MPI_UNDEFINED, &real);
  //= 0: send type=$real
  MPI_Send(&value, 1, real, MPI_PROC_NULL, 0, WORLD);
#ifdef OPEN_MPI
  const MPI_Datatype rare = MPI_LOGICAL2;
#else
  const MPI_Datatype rare = MPIX_C_FLOAT16;
#endif
  //= 0: send type=$rare
  MPI_Send(&value, 1, rare, MPI_PROC_NULL, 0, WORLD);
  MPI_Finalize();
  return 0;
}
