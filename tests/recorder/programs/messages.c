// Sends, receives and probes.
#include "program.h"

static int in[4] = {1, 2, 3, 4}, out[4];

static void sender(void) {
  static char attached[4096];
  MPI_Buffer_attach(attached, sizeof attached);
  //= 0: send comm=world dest=1 tag=5 addr=&in count=2 type=int payload=$pair
  MPI_Send(in, 2, MPI_INT, 1, 5, WORLD);
  //= 0: ssend tag=6 payload=$triple
  MPI_Ssend(in, 3, MPI_INT, 1, 6, WORLD);
  //= 0: bsend tag=7 payload=$pair
  MPI_Bsend(in, 2, MPI_INT, 1, 7, WORLD);
  MPI_Barrier(WORLD);
  //= 0: rsend tag=8
  MPI_Rsend(in, 1, MPI_INT, 1, 8, WORLD);
  MPI_Request request;
  //= 0: issend tag=9 count=0 request=$issend !payload
  MPI_Issend(in, 0, MPI_INT, 1, 9, WORLD, &request);
  MPI_Wait(&request, IGNORE);
  MPI_Send(in, 4, MPI_INT, 1, 10, WORLD);
}

static void receiver(void) {
  MPI_Status status;
  MPI_Request request;
  MPI_Message message;
  //= 1: recv source=0 tag=5 addr=&out count=4 bytes=8 status_ignored !from !payload
  MPI_Recv(out, 4, MPI_INT, 0, 5, WORLD, IGNORE);
  //= 1: probe source=any tag=any from=0 got_tag=6
  MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
  //= 1: recv source=any from=0 got_tag=6 bytes=12 !status_ignored !payload
  MPI_Recv(out, 4, MPI_INT, MPI_ANY_SOURCE, 6, WORLD, &status);
  REQUIRE(status.MPI_TAG == 6 && out[2] == 3);
  //= 1: iprobe source=0 tag=7
  for (int found = 0; !found;) MPI_Iprobe(0, 7, WORLD, &found, IGNORE);
  MPI_Recv(out, 4, MPI_INT, 0, 7, WORLD, IGNORE);
  //= 1: irecv tag=any from=0 got_tag=8 bytes=4 payload=? status_ignored
  MPI_Irecv(out, 4, MPI_INT, 0, MPI_ANY_TAG, WORLD, &request);
  MPI_Barrier(WORLD);
  MPI_Wait(&request, IGNORE);
  //= 1: mprobe source=0 tag=9 message=$first
  MPI_Mprobe(0, 9, WORLD, &message, IGNORE);
  //= 1: mrecv message=$first bytes=0
  MPI_Mrecv(out, 4, MPI_INT, &message, IGNORE);
  //= 1: improbe got_tag=10 message=$second
  for (int found = 0; !found;) MPI_Improbe(0, MPI_ANY_TAG, WORLD, &found, &message, IGNORE);
  //= 1: imrecv message=$second bytes=16
  MPI_Imrecv(out, 4, MPI_INT, &message, &request);
  MPI_Wait(&request, IGNORE);
  //= 1: none
  MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, IGNORE);
  //= 1: recv source=null
  MPI_Mrecv(out, 4, MPI_INT, &message, IGNORE);
}

int main(void) {
  start();
  NAME(in);
  NAME(out);
  if (rank == 0) {
    sender();
  } else {
    receiver();
  }
  //= *: sendrecv tag=1 addr=&in payload=$pair source=any recv_addr=&out recv_count=4 bytes=8
  //+ recv_payload=$pair
  MPI_Sendrecv(in, 2, MPI_INT, 1 - rank, 1, out, 4, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, IGNORE);
  //= *: sendrecv_replace payload=$pair recv_addr=&out recv_count=2 bytes=8
  MPI_Sendrecv_replace(out, 2, MPI_INT, 1 - rank, 2, 1 - rank, 2, WORLD, IGNORE);
  MPI_Finalize();
  return 0;
}
