// Illegal calls and their legal look-alikes, on two ranks. The argument names a scenario. A comment
// "//> KIND: WORDS" marks a line that a finding with those words must name. Model-labelled.
#include <mpi.h>
#include <rmacheck.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define NO_INFO MPI_INFO_NULL

static int rank, in[8], out[8];

static void return_errors(void) {
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

// clang-format off
static void returned(void) {
  MPI_Request request;
  MPI_Datatype type;
  MPI_Comm comm;
  MPI_Group world, group;
  MPI_Win win;
  MPI_File file;
  void* value;
  int flag, counts[2] = {-1, -1}, places[2] = {0, 1}, beyond = 2;
  return_errors();
  MPI_Send(in, -1, MPI_INT, 0, 0, WORLD); //> argument-misuse: negative count
  MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD); //> argument-misuse: null pointer
  MPI_Send(in, 1, MPI_INT, 2, 0, WORLD); //> argument-misuse: 2 as its destination
  MPI_Send(in, 1, MPI_INT, 0, 0, MPI_COMM_NULL); //> argument-misuse: null communicator
  MPI_Send(in, 1, (MPI_Datatype)0, 0, 0, WORLD); //> argument-misuse: never created
  MPI_Irecv(out, 1, MPI_INT, 0, -7, WORLD, &request); //> argument-misuse: negative tag
  MPI_Iprobe(5, 0, WORLD, &flag, IGNORE); //> argument-misuse: not a valid rank
  MPI_Waitall(-1, &request, MPI_STATUSES_IGNORE); //> argument-misuse: negative count
  MPI_Bcast(in, 1, MPI_INT, 2, WORLD); //> argument-misuse: 2 as its root
  MPI_Allreduce(in, out, 1, MPI_DOUBLE, MPI_BAND, WORLD); //> argument-misuse: MPI_BAND on
  MPI_Allreduce(in, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD); //> argument-misuse: MPI_IN_PLACE
  MPI_Alltoallv(in, counts, places, MPI_INT, out, counts, places, MPI_INT, WORLD); //> argument-misuse: negative count
  MPI_Comm_rank(MPI_COMM_NULL, &flag); //> argument-misuse: null communicator
  MPI_Comm_size(WORLD, NULL); //> argument-misuse: null pointer
  MPI_Comm_get_attr(WORLD, MPI_KEYVAL_INVALID, &value, &flag); //> argument-misuse: library rejects
  MPI_Type_vector(2, -1, 2, MPI_INT, &type); //> argument-misuse: negative
  MPI_Type_indexed(-1, places, places, MPI_INT, &type); //> argument-misuse: negative count
  MPI_Comm_group(WORLD, &world);
  MPI_Group_incl(world, 1, &beyond, &group); //> argument-misuse: not a valid rank
  MPI_Group_free(&world);
  MPI_Cart_create(WORLD, 1, (int[]){3}, places, 0, &comm); //> argument-misuse: grid
  MPI_Win_create(in, -4, 1, NO_INFO, WORLD, &win); //> argument-misuse: negative size

  MPI_Win_allocate(8, 1, NO_INFO, WORLD, &value, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  MPI_Win_lock(77, 0, 0, win); //> argument-misuse: lock type
  MPI_Win_free(&win);

  MPI_File_open(WORLD, "data", MPI_MODE_CREATE, NO_INFO, &file); //> argument-misuse: exactly one
  MPI_File_open(WORLD, "absent", MPI_MODE_RDONLY, NO_INFO, &file); //> argument-misuse: absent
  MPI_File_read(file, out, 1, MPI_INT, IGNORE); //> argument-misuse: null file
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, NO_INFO, &file);
  MPI_File_read(file, out, 1, MPI_INT, IGNORE); //> argument-misuse: MPI_MODE_WRONLY
  MPI_File_close(&file);

  if (rank == 0) MPI_Send(in, 2, MPI_INT, 1, 0, WORLD); //> type-mismatch: 8 bytes
  if (rank == 1) MPI_Recv(out, 1, MPI_INT, 0, 0, WORLD, IGNORE); //> type-mismatch: 8 bytes
}

static void disagreeing(void) {
  int counts[2] = {2, 2}, places[2] = {0, 2};
  MPI_File file;
  MPI_Gatherv(in, 2 - rank, MPI_INT, out, counts, places, MPI_INT, 0, WORLD); //> collective-mismatch: 4 bytes
  MPI_Allgather(in, 1, MPI_INT, out, 1, MPI_FLOAT, WORLD); //> collective-mismatch: MPI_FLOAT
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, NO_INFO, &file);
  MPI_File_set_size(file, 8 + rank); //> collective-mismatch: different sizes
  MPI_File_close(&file);
}

static void local(void) {
  MPI_Request request;
  int packed[4] = {0}, position = 0;
  MPI_Irecv(out, 1, MPI_INT, 1 - rank, 0, WORLD, &request); //> buffer-race:
  MPI_Unpack(packed, sizeof packed, &position, out, 1, MPI_INT, WORLD); //> buffer-race:
  MPI_Reduce_local(out, packed, 1, MPI_INT, MPI_SUM); //> buffer-race:
  MPI_Send(in, 1, MPI_INT, 1 - rank, 0, WORLD);
  MPI_Wait(&request, IGNORE);
}

static void aborted(void) {
  if (rank == 0) MPI_Send(in, 1, MPI_INT, 1, -5, WORLD); //> argument-misuse: negative tag
  MPI_Barrier(WORLD);
}

static void early(void) {
  MPI_Comm_rank(WORLD, &rank); //> argument-misuse: before MPI_Init
}

static void late(void) {
  MPI_Barrier(WORLD); //> argument-misuse: after MPI_Finalize
}
// clang-format on

static void expected(void) {
  rmacheck_expect_errors();
  returned();
  rmacheck_check_errors();
}

static void legal(void) {
  MPI_Datatype absolute, pair;
  MPI_Aint address;
  MPI_Comm alone, between;
  MPI_File file;
  MPI_Request request;
  int one = 1, counts[2] = {1, 0}, places[2] = {0, 1}, position = 0;
  MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE);
  MPI_Get_address(in, &address);
  MPI_Type_create_hindexed(1, &one, &address, MPI_INT, &absolute);
  MPI_Type_commit(&absolute);
  MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, WORLD);
  MPI_Type_free(&absolute);
  MPI_Type_contiguous(2, MPI_INT, &pair);
  MPI_Type_commit(&pair);
  MPI_Bcast(in, rank ? 1 : 2, rank ? pair : MPI_INT, 0, WORLD);
  MPI_Type_free(&pair);

  if (rank == 0) MPI_Gather(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, out, 1, MPI_INT, 0, WORLD);
  if (rank == 1) MPI_Gather(in, 1, MPI_INT, NULL, -1, MPI_DATATYPE_NULL, 0, WORLD);
  MPI_Reduce(in, rank ? NULL : out, 1, MPI_INT, MPI_SUM, 0, WORLD);
  MPI_Scatterv(in, rank ? NULL : counts, rank ? NULL : places, MPI_INT, out, 1 - rank, MPI_INT, 0,
               WORLD);
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, counts, places, MPI_INT, WORLD);
  MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, out, (int[]){1, 1}, places, MPI_INT,
                WORLD);
  MPI_Reduce_scatter(MPI_IN_PLACE, out, counts, MPI_INT, MPI_SUM, WORLD);

  MPI_Comm_split(WORLD, rank, 0, &alone);
  MPI_Intercomm_create(alone, 0, WORLD, 1 - rank, 0, &between);
  MPI_Bcast(in, 1, MPI_INT, rank ? 0 : MPI_ROOT, between);
  MPI_Allgather(in, 1 + rank, MPI_INT, out, 2 - rank, MPI_INT, between);
  MPI_Comm_free(&between);
  MPI_Comm_free(&alone);

  MPI_Pack(in, 1, MPI_INT, out, sizeof out, &position, WORLD);
  MPI_Isend(out, position, MPI_PACKED, 1 - rank, 0, WORLD, &request);
  MPI_Pack(in, 1, MPI_INT, out, sizeof out, &position, WORLD);
  MPI_Recv(in, 1, MPI_INT, 1 - rank, 0, WORLD, IGNORE);
  MPI_Wait(&request, IGNORE);

  if (MPI_File_open(WORLD, "absent", MPI_MODE_RDONLY, NO_INFO, &file) == MPI_SUCCESS) abort();
}

int main(int argc, char** argv) {
  const char* scenario = argv[1];
  if (strcmp(scenario, "early") == 0) early();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  if (strcmp(scenario, "returned") == 0) returned();
  if (strcmp(scenario, "expected") == 0) expected();
  if (strcmp(scenario, "disagreeing") == 0) disagreeing();
  if (strcmp(scenario, "local") == 0) local();
  if (strcmp(scenario, "aborted") == 0) aborted();
  if (strcmp(scenario, "legal") == 0) legal();
  MPI_Finalize();
  if (strcmp(scenario, "late") == 0) late();
  return 0;
}
