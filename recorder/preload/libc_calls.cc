// The calls into libc by which an MPI library reaches files and gives up.
#undef _FORTIFY_SOURCE
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>

#include "recorder/preload/interface.h"
#include "recorder/preload/next_function.h"

namespace rmacheck::recorder {
namespace {

using Kind = FileActivity::Kind;

// clang-format off
#define FUNCTIONS(X) \
  X(pread) X(pread64) X(pwrite) X(pwrite64) X(preadv) X(preadv64) X(pwritev) X(pwritev64) \
  X(fcntl) X(fcntl64) X(fflush) X(_exit)
// clang-format on

FUNCTIONS(DECLARE_NEXT)
[[gnu::constructor]] void FindEarly() { FUNCTIONS(FIND_NEXT) }

// Null unless the recording is deep and the library is running.
const Observer* LibraryObserver() {
  if (this_thread.depth == 0 || this_thread.busy) return nullptr;
  const Observer* recorder = observer.load(std::memory_order_acquire);
  return recorder != nullptr && recorder->file_activity != nullptr ? recorder : nullptr;
}

ssize_t Moved(ssize_t size, Kind kind, int file, const iovec* pieces, off64_t offset,
              Origin origin) {
  const Observer* recorder = LibraryObserver();
  for (ssize_t left = size; recorder != nullptr && left > 0; ++pieces) {
    const auto length = static_cast<ssize_t>(pieces->iov_len);
    const ssize_t part = left < length ? left : length;
    recorder->file_activity(
        {kind, file, offset + size - left, part, reinterpret_cast<Word>(pieces->iov_base)}, origin);
    left -= part;
  }
  return size;
}

int Controlled(int result, int file, int command, const void* argument, Origin origin) {
  const bool locks = command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
                     command == F_OFD_SETLKW;
  const Observer* recorder = locks && result == 0 ? LibraryObserver() : nullptr;
  if (recorder == nullptr) return result;
  const auto& lock = *static_cast<const struct flock*>(argument);
  const Kind kind = lock.l_type == F_UNLCK   ? Kind::kUnlock
                    : lock.l_type == F_WRLCK ? Kind::kExclusiveLock
                                             : Kind::kSharedLock;
  recorder->file_activity({kind, file, lock.l_start, lock.l_len, 0}, origin);
  return result;
}

void NoteEnding(Ending ending, int number) {
  if (const Observer* recorder = observer.load(std::memory_order_acquire)) {
    recorder->ending(ending, number);
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

#define TRANSFER(name, Buffer, kind)                                                 \
  ssize_t name(int file, Buffer buffer, std::size_t size, off64_t offset) {          \
    const iovec piece{const_cast<void*>(static_cast<const void*>(buffer)), size};    \
    return Moved(NEXT(name)(file, buffer, size, offset), kind, file, &piece, offset, \
                 RMACHECK_ORIGIN());                                                 \
  }
TRANSFER(pread, void*, Kind::kRead)
TRANSFER(pread64, void*, Kind::kRead)
TRANSFER(pwrite, const void*, Kind::kWrite)
TRANSFER(pwrite64, const void*, Kind::kWrite)

#define VECTOR_TRANSFER(name, kind)                                                   \
  ssize_t name(int file, const iovec* pieces, int count, off64_t offset) {            \
    return Moved(NEXT(name)(file, pieces, count, offset), kind, file, pieces, offset, \
                 RMACHECK_ORIGIN());                                                  \
  }
VECTOR_TRANSFER(preadv, Kind::kRead)
VECTOR_TRANSFER(preadv64, Kind::kRead)
VECTOR_TRANSFER(pwritev, Kind::kWrite)
VECTOR_TRANSFER(pwritev64, Kind::kWrite)

// Every command's argument, if it has one, fits in a pointer.
#define CONTROL(name)                                                               \
  int name(int file, int command, ...) {                                            \
    std::va_list arguments;                                                         \
    va_start(arguments, command);                                                   \
    void* argument = va_arg(arguments, void*);                                      \
    va_end(arguments);                                                              \
    return Controlled(NEXT(name)(file, command, argument), file, command, argument, \
                      RMACHECK_ORIGIN());                                           \
  }
CONTROL(fcntl)
CONTROL(fcntl64)

// MPICH says why it aborts, flushes that, and asks the launcher to kill every rank.
int fflush(std::FILE* stream) {
  if (stream == stderr && this_thread.call != nullptr) NoteEnding(Ending::kComplaint, 0);
  return NEXT(fflush)(stream);
}

void _exit(int status) {
  NoteEnding(Ending::kExit, status);
  NEXT(_exit)(status);
  __builtin_unreachable();
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace rmacheck::recorder
