#include "recorder/mpi/handles/unique_request.h"

namespace rmacheck::recorder {
namespace {

int QueryStatus(void* saved, MPI_Status* status) {
  const int error = status->MPI_ERROR;
  *status = *static_cast<MPI_Status*>(saved);
  status->MPI_ERROR = error;
  return MPI_SUCCESS;
}

int FreeStatus(void* saved) {
  delete static_cast<MPI_Status*>(saved);
  return MPI_SUCCESS;
}

int IgnoreCancel(void*, int) { return MPI_SUCCESS; }

}  // namespace

void MakeUnique(MPI_Request* request) {
  int complete = 0;
  PMPI(Request_get_status)(*request, &complete, MPI_STATUS_IGNORE);
  if (!complete) return;
  MPI_Status status{};
  PMPI(Wait)(request, &status);
  *request = CompleteRequestWith(status);
}

MPI_Request PendingRequestWith(const MPI_Status& status) {
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI(Grequest_start)(QueryStatus, FreeStatus, IgnoreCancel, new MPI_Status(status), &request);
  return request;
}

MPI_Request CompleteRequestWith(const MPI_Status& status) {
  MPI_Request request = PendingRequestWith(status);
  PMPI(Grequest_complete)(request);
  return request;
}

}  // namespace rmacheck::recorder
