#include "recorder/shmem/intercept.h"

#include <string>

#include "recorder/files/file_calls.h"
#include "recorder/process/ending.h"
#include "recorder/process/python_stack.h"
#include "recorder/process/settings.h"
#include "recorder/process/start.h"
#include "recorder/process/unobserved.h"
#include "recorder/shmem/call.h"
#include "recorder/shmem/steering.h"

namespace rmacheck::recorder {
namespace {

// Makes a call that has no event. What the library calls meanwhile is its own business.
void ForwardUnrecorded(ShmemInvocation& invocation) {
  ++this_thread.depth;
  invocation.Forward();
  --this_thread.depth;
}

std::string LibraryName() {
  // SHMEM_MAX_NAME_LEN is 256 in both ABIs.
  char name[1024] = "";
  int major = 0, minor = 0;
  ShmemFunctionNamed<void(char*)>("shmem_info_get_name")(name);
  ShmemFunctionNamed<void(int*, int*)>("shmem_info_get_version")(&major, &minor);
  if (settings.simulator != nullptr) return name;
  return std::string(name) + ", OpenSHMEM " + std::to_string(major) + "." + std::to_string(minor);
}

// A program need not finalize if it has begun with start_pes, and libraries let any other do so
// too.
void OnExit(int status) {
  if (status != 0 || this_thread.depth > 0 || this_thread.busy) return;
  const Unobserved unobserved;
  Recording& recording = *Recording::Current();
  if (this_pe->finalized || !recording.TryEnterBetweenCalls()) return;
  if (recording.accesses) recording.accesses->Flush();
  recording.log.Write({.op = Op::kFinalize, .form = Form::kShmem, .site = this_pe->site_of_init});
  recording.LeaveCall();
}

void StartRecordingPe(const ShmemAbi& abi, Origin origin) {
  constexpr int kThreadMultiple = 3;
  int level = 0;
  ShmemFunctionNamed<void(int*)>("shmem_query_thread")(&level);
  auto pe = std::make_unique<Pe>(Pe{abi, ShmemFunctionNamed<int()>("shmem_my_pe")(),
                                    ShmemFunctionNamed<int()>("shmem_n_pes")()});
  const Range statics = ExecutableRange();
  Event init{.op = Op::kInit,
             .form = Form::kShmem,
             .address = static_cast<std::int64_t>(statics.begin),
             .size = static_cast<std::int64_t>(statics.size())};
  if (!StartRecording({pe->number, pe->pes, level == kThreadMultiple, LibraryName()}, init, origin))
    return;
  pe->objects[statics.begin] = statics.end;
  pe->site_of_init = init.site;
  this_pe = pe.release();
  shmem_exit_listener = OnExit;
  if (IsSteered()) SteerShmem(init);
  Recording& recording = *Recording::Current();
  if (!recording.EnterCall()) return;
  if (recording.accesses) recording.accesses->Left(init);
  if (recording.data) recording.data->Stop("--data does not follow OpenSHMEM");
  recording.LeaveCall();
}

[[gnu::noinline]] void BeforeInit(ShmemInvocation& invocation) {
  const ShmemArguments call(invocation);
  const ShmemAbi* const abi = [] {
    const Unobserved unobserved;
    return IdentifyShmemAbi(FindVariable);
  }();
  if (abi == nullptr || this_pe != nullptr) return ForwardUnrecorded(invocation);
  const bool initialises = call.row.routine == Routine::kInit;
  static constinit bool has_begun = false;
  if (!(has_begun |= initialises) && call.row.routine != Routine::kFinalize &&
      Recording::Current() == nullptr) {
    const Unobserved unobserved;
    WriteBeforeInit(ViolationEvent(Violation::kBeforeInit, call.name()), invocation.origin,
                    "OpenSHMEM");
  }
  if (initialises && IsSteered()) AwaitOtherRanks(invocation.origin);
  ForwardUnrecorded(invocation);
  if (!initialises || (call.Has(Argument::kBuffer) && static_cast<int>(invocation.result) != 0))
    return;
  const Unobserved unobserved;
  ++this_thread.depth;
  StartRecordingPe(*abi, invocation.origin);
  --this_thread.depth;
}

void RecordFinalize(ShmemCall& call) {
  call.TakeEntryTime();
  call.Make();
  call.pe.finalized = true;
  call.pe.seen_words.clear();
  if (!mpi_needs_finalize) NoteFinalized();
}

void RecordUnmodelled(ShmemCall& call, std::string_view what) {
  call.event = {.op = Op::kUnmodelled, .site = call.event.site, .details = DetailsWithText(what)};
  call.Make();
}

void RecordAfterFinalize(ShmemCall& call) {
  if (call.row.routine == Routine::kInit)
    return RecordUnmodelled(call, "a shmem_init after shmem_finalize");
  if (call.row.routine != Routine::kFinalize && call.row.routine != Routine::kExit)
    call.Violates(Violation::kAfterFinalize);
  call.Forward();
}

void Record(ShmemCall& call) {
  if (call.pe.finalized) [[unlikely]]
    return RecordAfterFinalize(call);
  if (!call.pe.seen_words.empty()) LookAtSeenWords(call);
  switch (call.row.routine) {
    case Routine::kOperation:
      return RecordOperation(call);
    case Routine::kOrdering:
      return RecordOrdering(call);
    case Routine::kOneWord:
    case Routine::kAllWords:
    case Routine::kAnyWord:
    case Routine::kSomeWords:
    case Routine::kSignal:
      return RecordWait(call);
    case Routine::kCollective:
      return RecordCollective(call);
    case Routine::kLock:
      return RecordLock(call);
    case Routine::kFinalize:
      return RecordFinalize(call);
    case Routine::kExit:
      call.event.exit_code = call.Get<int>(Argument::kInteger);
      NoteEnding(Ending::kAbort, call.Get<int>(Argument::kInteger));
      return call.Make();
    case Routine::kHeap:
      return RecordHeapCall(call);
    case Routine::kPointer:
      return RecordPointer(call);
    case Routine::kCreateContext:
      return RecordContextCreation(call);
    case Routine::kDestroyContext:
      return RecordContextDestruction(call);
    case Routine::kSplit:
      return RecordSplit(call);
    case Routine::kDestroyTeam:
      return RecordTeamDestruction(call);
    case Routine::kUnmodelled:
      return RecordUnmodelled(call, call.name());
    default:
      return call.Forward();
  }
}

}  // namespace

void InterceptShmem(ShmemInvocation& invocation) {
  Recording* const recording = Recording::Current();
  if (this_pe == nullptr || recording == nullptr) [[unlikely]]
    return BeforeInit(invocation);
  std::optional<PythonScope> python;
  if (kHasPython) python.emplace(PythonScope::Gil::kAwait);
  WriteFileEvents();
  const int saved_errno = Errno();
  this_thread.busy = true;
  if (!recording->EnterCall()) [[unlikely]] {
    this_thread.busy = false;
    Errno() = saved_errno;
    return ForwardUnrecorded(invocation);
  }
  ShmemCall call(*recording, invocation, saved_errno);
  Record(call);
}

}  // namespace rmacheck::recorder
