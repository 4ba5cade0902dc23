// Erroneous calls that return, and buffers that cannot be read.
#include <sys/mman.h>

#include "program.h"

int main(void) {
  start();
  int value = 0;
  MPI_Comm comm;
  MPI_Request request;
  MPI_Comm_dup(WORLD, &comm);
  // An error in a question of the recorder's would go to MPI_COMM_WORLD, and be fatal.
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  //= 0: send type=null failed
  REQUIRE(MPI_Send(&value, 1, MPI_DATATYPE_NULL, 0, 0, comm) != MPI_SUCCESS);
  //= 0: irecv source=5 request=null failed
  REQUIRE(MPI_Irecv(&value, 1, MPI_INT, 5, 0, comm, &request) != MPI_SUCCESS);
  char* device = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  //= 0: send dest=9 failed !payload
  REQUIRE(MPI_Send(device, 1, MPI_INT, 9, 0, comm) != MPI_SUCCESS);

  // A truncated receive releases its request all the same.
  int pair[2] = {0};
  //= 0: irecv request=$truncated
  MPI_Irecv(&value, 1, MPI_INT, 0, 0, comm, &request);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Send(pair, 2, MPI_INT, 0, 0, comm);
  //= 0: wait request=$truncated !failed
  MPI_Wait(&request, IGNORE);

  MPI_File file;
  //= 0: file_open new=null failed
  REQUIRE(MPI_File_open(WORLD, "missing", MPI_MODE_RDONLY, NO_INFO, &file) != MPI_SUCCESS);
  file = MPI_FILE_NULL;
  //= 0: file_write file=null failed !offset
  REQUIRE(MPI_File_write(file, &value, 1, MPI_INT, IGNORE) != MPI_SUCCESS);
  //= 0: file_close file=null failed
  REQUIRE(MPI_File_close(&file) != MPI_SUCCESS);

  // The library still holds these two for the communicator and the outer type.
  MPI_Group group;
  MPI_Datatype inner, outer;
  //= 0: group_create new=$group
  MPI_Comm_group(comm, &group);
  const MPI_Group stale_group = group;
  MPI_Group_free(&group);
  //= 0: use call=MPI_Group_size
  MPI_Group_size(stale_group, &value);
  //= 0: type_contiguous new=$inner
  MPI_Type_contiguous(1, MPI_INT, &inner);
  MPI_Type_commit(&inner);
  MPI_Type_contiguous(1, inner, &outer);
  const MPI_Datatype stale_type = inner;
  MPI_Type_free(&inner);
  //= 0: send type=$inner
  MPI_Send(&value, 1, stale_type, MPI_PROC_NULL, 0, comm);
  MPI_Finalize();
  return 0;
}
