#include "scenarios.h"

enum { PARTS = 4, EACH = 2 };

static int buffer[PARTS * EACH];

static MPI_Request create(void) {
  MPI_Request request;
  if (rank == 0) {
    MPI_Psend_init(buffer, PARTS, EACH, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  } else {
    MPI_Precv_init(buffer, PARTS, EACH, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  }
  return request;
}

static void read_before_arrival(void) {
  MPI_Request request = create();
  for (int round = 0; round < 2; round++) {
    MPI_Start(&request);  // <- read_before_arrival
    if (rank == 0) MPI_Pready_range(0, PARTS - 1, request);
    for (int arrived = rank == 0; !arrived;) MPI_Parrived(request, 1, &arrived);
    if (rank == 1) sink = buffer[(1 + bad) * EACH];  // <- read_before_arrival
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
}

static void written_after_ready(void) {
  MPI_Request request = create();
  MPI_Start(&request);
  if (rank == 0) {
    MPI_Pready_list(2, (int[]){3, 0}, request);  // <- written_after_ready
    buffer[(2 + bad) * EACH] = 1;                // <- written_after_ready
    MPI_Pready_list(2, (int[]){1, 2}, request);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
}

MAIN(MPI_THREAD_SINGLE, SCENARIO(read_before_arrival), SCENARIO(written_after_ready))
