// A stand-in for a faulty library: a send of 16 bytes aborts.
#include <mpi.h>
#include <stdlib.h>

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  int size;
  PMPI_Type_size(type, &size);
  if (count * size == 16) abort();
  return PMPI_Send(buffer, count, type, to, tag, comm);
}
