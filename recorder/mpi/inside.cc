#include "recorder/mpi/inside.h"

#include <unistd.h>

#include <climits>
#include <string>

#include "recorder/files/paths.h"
#include "recorder/mpi/call.h"
#include "recorder/mpi/start.h"

namespace rmacheck::recorder {
namespace {

Op OpOf(FileActivity::Kind kind) {
  switch (kind) {
    case FileActivity::Kind::kRead:
      return Op::kPread;
    case FileActivity::Kind::kWrite:
      return Op::kPwrite;
    case FileActivity::Kind::kUnlock:
      return Op::kUnlockBytes;
    case FileActivity::Kind::kSharedLock:
    case FileActivity::Kind::kExclusiveLock:
      break;
  }
  return Op::kLockBytes;
}

}  // namespace

int MadeByLibrary(Invocation& invocation) {
  const Row& row = kRows[invocation.row];
  if (row.op == Op::kAbort) NoteEnding(Ending::kAbort, static_cast<int>(invocation.arguments[1]));
  Call* parent = this_thread.call;
  Recording* recording = Recording::Current();
  if (!settings.deep || parent == nullptr || recording == nullptr || !parent->Shows(row)) {
    return invocation.Forward();
  }
  const int saved_errno = Errno();
  this_thread.busy = true;
  recording->Lock();
  static auto* const objects = new Objects(recorded_objects);
  parent->Open();
  Call call(*recording, *objects, row, invocation, saved_errno, parent);
  if (row.treatment == Treatment::kUnmodelled) {
    call.WriteUnmodelled(row.name);
    call.Forward();
  } else {
    row.record(call);
  }
  return call.result();
}

void OnFileActivity(const FileActivity& activity, Origin origin) {
  Call* call = this_thread.call;
  Recording* recording = Recording::Current();
  if (call == nullptr || recording == nullptr || call->is_inside()) return;
  if (!IsFileCall(call->row.op) && FamilyOf(call->row.op) != Family::kCompletion) return;
  const Unobserved unobserved;
  if (!StatusOf(activity.descriptor, "").value_or(FileStatus()).is_regular) return;
  const std::string path = PathOf(activity.descriptor);
  recording->Lock();
  call->Open();
  if (activity.address != 0) recording->blocks.Touch(activity.address);
  EventLog& log = recording->log;
  log.Write({.op = OpOf(activity.kind),
             .site = log.SiteOf(origin),
             .flags = activity.kind == FileActivity::Kind::kExclusiveLock ? flag::kExclusive : 0,
             .address = static_cast<std::int64_t>(activity.address),
             .offset = activity.offset,
             .size = activity.size,
             .details = DetailsWithText(path)});
  recording->Unlock();
}

}  // namespace rmacheck::recorder
