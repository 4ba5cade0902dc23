// The calls that --fail makes fail: allocations, attachments, opens, reads and writes.

#include "recorder/mpi/steering/steered_call.h"
#include "recorder/steering/asking.h"
#include "recorder/steering/channel.h"

namespace rmacheck::recorder {

namespace {

bool Returns(MPI_Errhandler handler) {
  const bool returns = handler == MPI_ERRORS_RETURN;
  PMPI(Errhandler_free)(&handler);
  return returns;
}

// MPI_SUCCESS unless the call can fail for a cause outside the program, and would then return.
int PossibleError(const Call& call) {
  const Op op = call.row.op;
  MPI_Errhandler handler{};
  if (op == Op::kAllocMem) {
    // MPI 3 gives such an error to the first of these, and MPI 4 to the second.
    for (const MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
      PMPI(Comm_get_errhandler)(comm, &handler);
      if (Returns(handler)) return MPI_ERR_NO_MEM;
    }
  } else if (op == Op::kFileOpen) {
    PMPI(File_get_errhandler)(MPI_FILE_NULL, &handler);
    if (Returns(handler)) return MPI_ERR_IO;
  } else if (call.event.object == kNullHandle) {
    return MPI_SUCCESS;
  } else if (op == Op::kWinAttach) {
    PMPI(Win_get_errhandler)(call.Argument<MPI_Win>(0), &handler);
    if (Returns(handler)) return MPI_ERR_RMA_ATTACH;
  } else if (FamilyOf(op) == Family::kFileAccess && call.row.form != Form::kSplitEnd &&
             (call.row.form == Form::kPlain || !IsCollective(op))) {
    PMPI(File_get_errhandler)(call.Argument<MPI_File>(0), &handler);
    if (Returns(handler)) return WritesFile(op) ? MPI_ERR_NO_SPACE : MPI_ERR_IO;
  }
  return MPI_SUCCESS;
}

bool IsToFail(const Call& call) {
  Tell({.kind = steering::Kind::kMayFail, .event = {.op = call.row.op, .site = call.event.site}});
  return Listen(MakeAllProgress).id != 0;
}

// It fails on all ranks, as the first decides.
int OpenOrFail(SteeredCall& steered, int error) {
  const auto comm = steered.call.Argument<MPI_Comm>(0);
  if (DescribeCommunicator(comm).rank != 0 || error == MPI_SUCCESS || !IsToFail(steered.call))
    error = MPI_SUCCESS;
  steered.Ask();
  PMPI(Bcast)(&error, 1, MPI_INT, 0, comm);
  if (error == MPI_SUCCESS) return steered.Forward();
  *steered.call.LastArgument<MPI_File*>() = MPI_FILE_NULL;
  return error;
}

}  // namespace

std::optional<int> MakeFailing(SteeredCall& steered, int (*make)(SteeredCall&)) {
  const Call& call = steered.call;
  if (call.is_illegal || call.has_unknown_handle()) return std::nullopt;
  const int error = PossibleError(call);
  if (call.row.op == Op::kFileOpen && call.event.object != kNullHandle)
    return OpenOrFail(steered, error);
  if (error == MPI_SUCCESS || !IsToFail(call)) return std::nullopt;
  // The other ranks of a collective access need this one.
  if (IsCollective(call.row.op)) make(steered);
  return error;
}

}  // namespace rmacheck::recorder
