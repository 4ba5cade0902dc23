// Calls that the program makes while MPI runs its callbacks.
#include "program.h"

static MPI_Comm kept;
static MPI_Datatype type;

static int copy_attribute(MPI_Comm comm, int key, void* state, void* in, void* out, int* copied) {
  //= 0: comm_dup new=$kept comm=self
  MPI_Comm_dup(MPI_COMM_SELF, &kept);
  *(void**)out = in;
  *copied = 1;
  return MPI_SUCCESS;
}

// The communicator is still alive here, so its comm_free must come later in the trace.
static int delete_attribute(MPI_Comm comm, int key, void* value, void* state) {
  REQUIRE(state == &kept);
  MPI_Barrier(comm);
  return MPI_SUCCESS;
}

static int at_finalize(MPI_Comm comm, int key, void* value, void* state) {
  //= 0: comm_free comm=$kept
  MPI_Comm_free(&kept);
  //= 0: free addr=&buffer
  free(value);
  return MPI_SUCCESS;
}

static int query(void* state, MPI_Status* status) {
  MPI_Status_set_elements(status, MPI_BYTE, 0);
  return MPI_Status_set_cancelled(status, 0);
}

static int release(void* state) {
  //= 0: type_free
  return MPI_Type_free(&type);
}

static int cancel(void* state, int complete) { return MPI_SUCCESS; }

static void on_error(MPI_Comm* comm, int* code, ...) {
  //= 0: barrier comm=self
  MPI_Barrier(MPI_COMM_SELF);
}

int main(void) {
  start();
  int key, last_key;
  MPI_Comm first, second;
  MPI_Comm_create_keyval(copy_attribute, delete_attribute, &key, &kept);
  MPI_Comm_dup(WORLD, &first);
  MPI_Comm_set_attr(first, key, &key);
  //= 0: comm_dup new=$second
  MPI_Comm_dup(first, &second);
  //= 0: comm_free comm=$second
  MPI_Comm_free(&second);
  MPI_Comm_delete_attr(first, key);

  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(on_error, &handler);
  MPI_Comm_set_errhandler(first, handler);
  //= 0: send dest=9 failed
  MPI_Send(&key, 1, MPI_INT, 9, 0, first);
  MPI_Errhandler_free(&handler);
  MPI_Comm_free(&first);

  MPI_Request request;
  MPI_Type_contiguous(2, MPI_INT, &type);
  //= 0: grequest_start request=$request
  MPI_Grequest_start(query, release, cancel, NULL, &request);
  MPI_Grequest_complete(request);
  //= 0: wait request=$request
  MPI_Wait(&request, IGNORE);

  int* buffer = calloc(1, sizeof(int));
  NAME(buffer);
  MPI_Bcast(buffer, 1, MPI_INT, 0, WORLD);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &last_key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, last_key, buffer);
  //= 0: finalize
  MPI_Finalize();
  return 0;
}
