// Every way to start, complete and free a request.
#include "program.h"

static int in[2] = {1, 2}, out[4];

// Both libraries give all of these the same handle.
static void complete_at_once(void) {
  MPI_Request request, copies[3];
  MPI_Status status;
  //= 0: isend request=$a
  MPI_Isend(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
  copies[0] = request;
  //= 0: isend request=$b
  MPI_Isend(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
  copies[1] = request;
  //= 0: isend request=$c
  MPI_Isend(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
  copies[2] = request;
  //= 0: wait request=$b
  MPI_Wait(&copies[1], &status);
  //= 0: wait request=$a
  MPI_Wait(&copies[0], &status);
  //= 0: request_free request=$c
  MPI_Request_free(&copies[2]);
  REQUIRE(copies[1] == MPI_REQUEST_NULL && copies[2] == MPI_REQUEST_NULL);
  //= 0: none
  MPI_Waitall(3, copies, MPI_STATUSES_IGNORE);
}

static void complete_some(void) {
  MPI_Request requests[4];
  int position, done, positions[4];
  //= 0: irecv tag=0 request=$r0 bytes=8
  MPI_Irecv(out, 2, MPI_INT, 0, 0, WORLD, &requests[0]);
  //= 0: irecv tag=1 request=$r1 bytes=4 status_ignored
  MPI_Irecv(out + 2, 1, MPI_INT, 0, 1, WORLD, &requests[1]);
  //= 0: irecv tag=2 request=$r2 bytes=0
  MPI_Irecv(out + 3, 1, MPI_INT, 0, 2, WORLD, &requests[2]);
  //= 0: irecv tag=3 request=$r3 cancelled !bytes
  MPI_Irecv(NULL, 0, MPI_INT, 0, 3, WORLD, &requests[3]);
  //= 0: none
  MPI_Testany(4, requests, &position, &done, IGNORE);
  MPI_Send(in, 1, MPI_INT, 0, 1, WORLD);
  //= 0: waitany request=$r1
  MPI_Waitany(4, requests, &position, IGNORE);
  MPI_Send(in, 0, MPI_INT, 0, 2, WORLD);
  //= 0: waitsome request=$r2
  MPI_Waitsome(4, requests, &done, positions, MPI_STATUSES_IGNORE);
  MPI_Send(in, 2, MPI_INT, 0, 0, WORLD);
  //= 0: request_get_status request=$r0
  for (done = 0; !done;) MPI_Request_get_status(requests[0], &done, IGNORE);
  //= 0: test request=$r0
  MPI_Testsome(4, requests, &done, positions, MPI_STATUSES_IGNORE);
  MPI_Cancel(&requests[3]);
  //= 0: test request=$r3
  for (done = 0; !done;) MPI_Test(&requests[3], &done, IGNORE);
}

static void cancel_and_free(void) {
  MPI_Request request;
  //= 0: irecv source=any request=$unwanted cancelled
  MPI_Irecv(out, 1, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, &request);
  MPI_Cancel(&request);
  //= 0: request_free request=$unwanted
  MPI_Request_free(&request);

  //= 0: irecv request=$too_late bytes=4 !cancelled
  MPI_Irecv(out, 1, MPI_INT, 0, 6, WORLD, &request);
  MPI_Ssend(in, 1, MPI_INT, 0, 6, WORLD);
  MPI_Cancel(&request);
  //= 0: request_free request=$too_late
  MPI_Request_free(&request);

  //= 0: isend request=$received !cancelled
  MPI_Isend(in, 1, MPI_INT, 0, 7, WORLD, &request);
  MPI_Recv(out, 1, MPI_INT, 0, 7, WORLD, IGNORE);
  MPI_Cancel(&request);
  //= 0: request_free request=$received
  MPI_Request_free(&request);
}

static void persistent(void) {
  MPI_Request requests[2];
  //= 0: recv_init source=any request=$receive
  MPI_Recv_init(out, 2, MPI_INT, MPI_ANY_SOURCE, 4, WORLD, &requests[0]);
  //= 0: send_init request=$send !payload
  MPI_Send_init(in, 1, MPI_INT, 0, 4, WORLD, &requests[1]);
  //= 0: start request=$receive from=0 got_tag=4 bytes=4 recv_payload=$one
  //= 0: start request=$send payload=$one
  MPI_Startall(2, requests);
  //= 0: test requests=$receive,$send
  for (int done = 0; !done;) MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
  //= 0: none
  MPI_Wait(&requests[0], IGNORE);
  in[0] = 5;
  //= 0: start request=$receive recv_payload=$five
  MPI_Start(&requests[0]);
  //= 0: start request=$send payload=$five
  MPI_Start(&requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

int main(void) {
  start();
  complete_at_once();
  complete_some();
  cancel_and_free();
  persistent();
  MPI_Finalize();
  return 0;
}
