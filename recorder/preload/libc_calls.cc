#include "recorder/preload/libc_calls.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>

#include "recorder/preload/forwarding.h"

namespace rmacheck::recorder {
namespace {

using Kind = FileActivity::Kind;

void TellOfTransfer(const Observer& recorder, const FileCall& call, std::int64_t size,
                    Origin origin) {
  const iovec whole{As<void*>(call.buffer), static_cast<std::size_t>(call.size)};
  const iovec* piece = call.is_vectored ? As<const iovec*>(call.buffer) : &whole;
  for (std::int64_t left = size; left > 0; ++piece) {
    const std::int64_t part = std::min(left, static_cast<std::int64_t>(piece->iov_len));
    recorder.file_activity(
        {call.kind == FileCall::Kind::kRead ? Kind::kRead : Kind::kWrite, call.descriptor,
         call.offset + size - left, part, reinterpret_cast<Word>(piece->iov_base)},
        origin);
    left -= part;
  }
}

void NoteEnding(Ending ending, int number) {
  if (const Observer* recorder = observer.load(std::memory_order_acquire))
    recorder->ending(ending, number);
}

}  // namespace

Word MakeForLibrary(const FileCall& call, const Forwarded& real, Origin origin) {
  // MPICH says why it aborts, flushes that, and asks the launcher to kill every rank.
  if (call.kind == FileCall::Kind::kFlush && call.stream == stderr && this_thread.call != nullptr)
    NoteEnding(Ending::kComplaint, 0);
  const Word result = real.Make();
  const Observer* recorder = observer.load(std::memory_order_acquire);
  if (this_thread.depth == 0 || this_thread.busy || recorder == nullptr ||
      recorder->file_activity == nullptr)
    return result;
  if (call.kind == FileCall::Kind::kLock) {
    const Kind kind = call.lock_type == F_UNLCK   ? Kind::kUnlock
                      : call.lock_type == F_WRLCK ? Kind::kExclusiveLock
                                                  : Kind::kSharedLock;
    if (As<int>(result) == 0 && call.lock_owner != FileCall::Lock::kFlock)
      recorder->file_activity({kind, call.descriptor, call.offset, call.size, 0}, origin);
  } else if (call.offset != FileCall::kOwnPosition) {
    TellOfTransfer(*recorder, call, As<std::int64_t>(result), origin);
  }
  return result;
}

RMACHECK_FIND_EARLY(_exit)
RMACHECK_STAND_IN(void, _exit, (int status)) {
  NoteEnding(Ending::kExit, status);
  NEXT(_exit)(status);
}

}  // namespace rmacheck::recorder
