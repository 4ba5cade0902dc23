// Stands in for a GPU-aware MPI library. Its memory is mapped twice: the program gets the address
// that faults, and the real library the one that works.
#define _GNU_SOURCE
#include <mpi.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE = 1 << 16 };
static char *device, *host;

void* device_memory(void) {
  int file = memfd_create("device", 0);
  if (ftruncate(file, SIZE) != 0) return NULL;
  host = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  return device = mmap(NULL, SIZE, PROT_NONE, MAP_SHARED, file, 0);
}

static void* reachable(const void* address) {
  const char* byte = address;
  return byte >= device && byte < device + SIZE ? host + (byte - device) : (void*)address;
}

void device_copy(void* to, const void* from, size_t size) {
  memcpy(reachable(to), reachable(from), size);
}

int MPI_Win_create(void* base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm,
                   MPI_Win* win) {
  return PMPI_Win_create(reachable(base), size, unit, info, comm, win);
}

int MPI_Put(const void* origin, int count, MPI_Datatype type, int target, MPI_Aint at,
            int target_count, MPI_Datatype target_type, MPI_Win win) {
  return PMPI_Put(reachable(origin), count, type, target, at, target_count, target_type, win);
}

int MPI_Get(void* origin, int count, MPI_Datatype type, int target, MPI_Aint at, int target_count,
            MPI_Datatype target_type, MPI_Win win) {
  return PMPI_Get(reachable(origin), count, type, target, at, target_count, target_type, win);
}

int MPI_Fetch_and_op(const void* origin, void* result, MPI_Datatype type, int target, MPI_Aint at,
                     MPI_Op op, MPI_Win win) {
  return PMPI_Fetch_and_op(reachable(origin), reachable(result), type, target, at, op, win);
}

int MPI_Compare_and_swap(const void* origin, const void* compare, void* result, MPI_Datatype type,
                         int target, MPI_Aint at, MPI_Win win) {
  return PMPI_Compare_and_swap(reachable(origin), reachable(compare), reachable(result), type,
                               target, at, win);
}

int MPI_Sendrecv(const void* sent, int count, MPI_Datatype type, int to, int tag, void* received,
                 int room, MPI_Datatype room_type, int from, int wanted, MPI_Comm comm,
                 MPI_Status* status) {
  return PMPI_Sendrecv(reachable(sent), count, type, to, tag, reachable(received), room, room_type,
                       from, wanted, comm, status);
}
