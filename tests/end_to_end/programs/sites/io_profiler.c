// A tool that, as Darshan does, defines MPI_File_* and passes each call on to PMPI_File_*.
#include <mpi.h>
#include <stdio.h>

static int writes;

int MPI_File_open(MPI_Comm comm, const char* name, int mode, MPI_Info info, MPI_File* file) {
  int rank;
  PMPI_Comm_rank(comm, &rank);
  return PMPI_File_open(comm, name, mode, info, file);
}

int MPI_File_write_at_all(MPI_File file, MPI_Offset at, const void* buffer, int count,
                          MPI_Datatype type, MPI_Status* status) {
  MPI_Offset byte;
  PMPI_File_get_byte_offset(file, at, &byte);
  int result = PMPI_File_write_at_all(file, at, buffer, count, type, status);
  ++writes;
  return result;
}

int MPI_File_close(MPI_File* file) {
  if (writes > 0) printf("the profiler saw %d write\n", writes);
  writes = 0;
  return PMPI_File_close(file);
}
