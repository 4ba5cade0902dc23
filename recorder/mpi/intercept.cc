// Where every interposed MPI call arrives.
#include <string>
#include <string_view>
#include <utility>

#include "recorder/files/file_calls.h"
#include "recorder/mpi/arguments.h"
#include "recorder/mpi/call.h"
#include "recorder/mpi/errors.h"
#include "recorder/mpi/handles/callbacks.h"
#include "recorder/mpi/handles/lifetime.h"
#include "recorder/mpi/inside.h"
#include "recorder/mpi/loop.h"
#include "recorder/mpi/start.h"
#include "recorder/mpi/steering/repairs.h"
#include "recorder/process/declarations.h"
#include "recorder/process/observer.h"
#include "recorder/process/python_stack.h"
#include "recorder/process/unobserved.h"

namespace rmacheck::recorder {
namespace {

// Makes a call that has no event. What MPI calls meanwhile is its own business.
int ForwardUnrecorded(const Invocation& invocation) {
  struct InsideMpi {
    InsideMpi() { ++this_thread.depth; }
    ~InsideMpi() { --this_thread.depth; }
  } inside_mpi;
  return invocation.Forward();
}

[[gnu::noinline]] int BeforeInit(const Row& row, Invocation& invocation) {
  if (std::string_view(row.name).find("_from_group") != std::string_view::npos) {
    RunUnrecorded("it uses MPI sessions without MPI_Init");
  } else {
    CheckCallBeforeInit(row, invocation);
  }
  WrapCallbacks(row, invocation);
  const int result = ForwardUnrecorded(invocation);
  if (row.op == Op::kInit && result == MPI_SUCCESS) {
    ++this_thread.depth;
    StartRecordingMpi(invocation.origin);
    --this_thread.depth;
  }
  return result;
}

[[gnu::cold]] void WriteFailure(Recording& recording, const Row& row, Origin origin, int code) {
  const Unobserved unobserved;
  if (!recording.TryEnterBetweenCalls()) return;
  Event event{.op = Op::kUse,
              .site = recording.log.SiteOf(origin),
              .flags = flag::kFailed | ExpectedErrorFlag(),
              .details = DetailsWithText(row.name)};
  AddError(code, event);
  recording.log.Write(std::move(event));
  recording.LeaveCall();
}

// Any thread may make these at any time, so they are checked only when that costs no wait.
[[gnu::noinline]] int Harmless(Recording& recording, const Row& row, const Invocation& invocation) {
  bool illegal = false;
  if (!row.arguments.empty()) {
    const Unobserved unobserved;
    if (recording.TryEnterBetweenCalls()) {
      illegal = CheckArguments(recording, *recorded_objects, row, invocation);
      recording.LeaveCall();
    }
  }
  const int result = ForwardUnrecorded(invocation);
  if (result != MPI_SUCCESS && !illegal) WriteFailure(recording, row, invocation.origin, result);
  return result;
}

[[gnu::noinline]] void RecordUnmodelled(Call& call, std::string_view reason) {
  call.objects.incomplete = true;
  call.event = {.op = Op::kUnmodelled, .details = DetailsWithText(reason)};
  call.Make();
}

// The thread has entered the Recording.
[[gnu::noinline]] int GiveToHandler(Recording& recording, const Row& row, Invocation& invocation,
                                    bool wrapped, int saved_errno) {
  Call call(recording, *recorded_objects, row, invocation, saved_errno);
  if (!wrapped) [[unlikely]] {
    RecordUnmodelled(call,
                     std::string(row.name) + " with more callbacks than the recorder can follow");
  } else if (row.treatment == Treatment::kUnmodelled) [[unlikely]] {
    RecordUnmodelled(call, row.name);
  } else {
    if (!row.arguments.empty())
      call.is_illegal = CheckArguments(recording, call.objects, row, invocation);
    row.record(call);
  }
  return call.result();
}

[[gnu::flatten]] int Record(Recording& recording, const Row& row, Invocation& invocation) {
  if (mpi_is_finalized.load(std::memory_order_relaxed) && CheckCallAfterFinalize(row, invocation))
      [[unlikely]]
    return ForwardUnrecorded(invocation);
  const bool wrapped = row.arguments.empty() || WrapCallbacks(row, invocation);
  if (row.treatment == Treatment::kHarmless && wrapped) return Harmless(recording, row, invocation);
  WriteFileEvents();
  const int saved_errno = Errno();
  this_thread.busy = true;
  if (!recording.EnterCall()) [[unlikely]] {
    this_thread.busy = false;
    Errno() = saved_errno;
    return ForwardUnrecorded(invocation);
  }
  if (latest_loop.Continues(recording, invocation))
    return latest_loop.Make(invocation, saved_errno);
  return GiveToHandler(recording, row, invocation, wrapped, saved_errno);
}

int Intercept(Invocation& invocation);

[[gnu::noinline]] int InsideAnotherCall(Invocation& invocation) {
  if (this_thread.busy) return invocation.Forward();
  if (!IsInFortranBindings(invocation.origin.return_address)) return MadeByLibrary(invocation);
  const CallbackScope scope(/*error_handler=*/false);
  return Intercept(invocation);
}

int Intercept(Invocation& invocation) {
  if (this_thread.depth > 0 || this_thread.busy) return InsideAnotherCall(invocation);
  const Row& row = kRows[invocation.row];
  Recording* recording = Recording::Current();
  const bool follows_mpi = recording != nullptr && (recorded_objects != nullptr ||
                                                    (row.op != Op::kInit && FollowMpiOfShmem()));
  return follows_mpi ? Record(*recording, row, invocation) : BeforeInit(row, invocation);
}

int InterceptInPython(Invocation& invocation) {
  if (this_thread.depth > 0 || this_thread.busy) return InsideAnotherCall(invocation);
  const PythonScope scope(PythonScope::Gil::kAwait);
  return Intercept(invocation);
}

int InterceptWithRepairs(Invocation& invocation) { return MakeRepaired(invocation, Intercept); }

}  // namespace

const Observer* rmacheck_start_observer() {
  return StartObserver(kHasPython     ? InterceptInPython
                       : HasRepairs() ? InterceptWithRepairs
                                      : Intercept,
                       OnFileActivity);
}

}  // namespace rmacheck::recorder
