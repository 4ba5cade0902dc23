// The calls into libc that open, close, name and move about in files, and those that use
// descriptors.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <string_view>

#include "recorder/preload/forwarding.h"
#include "recorder/preload/libc_calls.h"

namespace rmacheck::recorder {
namespace {

using Kind = FileCall::Kind;
using Text = const char*;

FileCall OnPath(Kind kind, Word folder, Word path, Word flags = 0) {
  return {
      .kind = kind, .descriptor = As<int>(folder), .path = As<Text>(path), .flags = As<int>(flags)};
}

FileCall OnDescriptor(Kind kind, Word descriptor, Word flags = 0) {
  return {.kind = kind, .descriptor = As<int>(descriptor), .flags = As<int>(flags)};
}

FileCall OnStream(Kind kind, Word stream, Word flags = 0) {
  return {.kind = kind, .stream = As<std::FILE*>(stream), .flags = As<int>(flags)};
}

FileCall Sized(FileCall call, Word size) {
  call.size = As<std::int64_t>(size);
  return call;
}

FileCall Transfer(Kind kind, Word descriptor, Word buffer, Word size,
                  Word offset = FileCall::kOwnPosition) {
  return {.kind = kind,
          .descriptor = As<int>(descriptor),
          .offset = As<std::int64_t>(offset),
          .size = As<std::int64_t>(size),
          .buffer = buffer};
}

FileCall Rename(Word folder, Word path, Word new_folder, Word new_path) {
  FileCall call = OnPath(Kind::kRename, folder, path);
  call.new_folder = As<int>(new_folder);
  call.new_path = As<Text>(new_path);
  return call;
}

FileCall OpenStream(Word path, Word mode, Word reopened = 0) {
  const std::string_view letters(As<Text>(mode), std::strcspn(As<Text>(mode), ","));
  const auto has = [&](char letter) { return letters.find(letter) != std::string_view::npos; };
  const int flags = (has('+')   ? O_RDWR
                     : has('r') ? O_RDONLY
                                : O_WRONLY) |
                    (has('w') ? O_CREAT | O_TRUNC : 0) | (has('a') ? O_CREAT | O_APPEND : 0) |
                    (has('x') ? O_EXCL : 0);
  FileCall call = OnPath(Kind::kOpenStream, AT_FDCWD, path, flags);
  call.stream = As<std::FILE*>(reopened);
  return call;
}

FileCall Lock(Word descriptor, FileCall::Lock owner, int type, int whence, std::int64_t offset,
              std::int64_t size) {
  return {.kind = Kind::kLock,
          .descriptor = As<int>(descriptor),
          .flags = whence,
          .offset = offset,
          .size = size,
          .lock_type = type,
          .lock_owner = owner};
}

FileCall RangeLock(Word descriptor, Word command, Word argument) {
  const bool of_descriptor = As<int>(command) == F_OFD_SETLK || As<int>(command) == F_OFD_SETLKW;
  if (argument == 0 ||
      (!of_descriptor && As<int>(command) != F_SETLK && As<int>(command) != F_SETLKW))
    return {Kind::kOther};
  const auto& lock = *As<const struct flock*>(argument);
  return Lock(descriptor,
              of_descriptor ? FileCall::Lock::kOfDescriptor : FileCall::Lock::kOfProcess,
              lock.l_type, lock.l_whence, lock.l_start, lock.l_len);
}

FileCall SectionLock(Word descriptor, Word command, Word size) {
  if (As<int>(command) == F_TEST) return {Kind::kOther};
  return Lock(descriptor, FileCall::Lock::kOfProcess,
              As<int>(command) == F_ULOCK ? F_UNLCK : F_WRLCK, SEEK_CUR, 0, As<std::int64_t>(size));
}

FileCall WholeLock(Word descriptor, Word operation) {
  const int type = (operation & LOCK_UN) != 0   ? F_UNLCK
                   : (operation & LOCK_EX) != 0 ? F_WRLCK
                                                : F_RDLCK;
  return Lock(descriptor, FileCall::Lock::kFlock, type, SEEK_SET, 0, 0);
}

Word Make(const FileCall& call, const Forwarded& real, Origin origin) {
  const Observer* recorder = ProgramObserver();
  if (recorder == nullptr) return MakeForLibrary(call, real, origin);
  if (fortran_open != nullptr) fortran_open->has_opened |= call.kind == Kind::kOpen;
  if (call.kind == Kind::kOther || (call.kind == Kind::kTest && fortran_open != nullptr))
    return real.Make();
  return recorder->file_call(call, real, origin);
}

FileCall Vectored(FileCall call) {
  call.is_vectored = true;
  return call;
}

}  // namespace

#define CALL(name, description)                                                               \
  RMACHECK_FIND_EARLY(name)                                                                   \
  RMACHECK_STAND_IN(Word, name, (Word a, Word b, Word c, Word d, Word e)) {                   \
    return Make(description, {Next(next_##name, #name), {a, b, c, d, e}}, RMACHECK_ORIGIN()); \
  }
#define CALLS(name, description) CALL(name, description) CALL(name##64, description)

// clang-format off
CALLS(open, OnPath(Kind::kOpen, AT_FDCWD, a, b))
CALL(__open_2, OnPath(Kind::kOpen, AT_FDCWD, a, b))
CALL(__open64_2, OnPath(Kind::kOpen, AT_FDCWD, a, b))
CALLS(openat, OnPath(Kind::kOpen, a, b, c))
CALL(__openat_2, OnPath(Kind::kOpen, a, b, c))
CALL(__openat64_2, OnPath(Kind::kOpen, a, b, c))
CALLS(creat, OnPath(Kind::kOpen, AT_FDCWD, a, O_WRONLY | O_CREAT | O_TRUNC))
CALLS(fopen, OpenStream(a, b))
CALLS(freopen, OpenStream(a, b, c))
CALL(close, OnDescriptor(Kind::kClose, a))
CALL(dup2, OnDescriptor(As<int>(a) != As<int>(b) ? Kind::kClose : Kind::kOther, b))
CALL(dup3, OnDescriptor(Kind::kClose, b))
CALL(fclose, OnStream(Kind::kClose, a))
CALL(fcloseall, OnStream(Kind::kFlush, 0))

CALL(read, Transfer(Kind::kRead, a, b, c))
CALL(__read_chk, Transfer(Kind::kRead, a, b, c))
CALL(write, Transfer(Kind::kWrite, a, b, c))
CALLS(pread, Transfer(Kind::kRead, a, b, c, d))
CALL(__pread_chk, Transfer(Kind::kRead, a, b, c, d))
CALL(__pread64_chk, Transfer(Kind::kRead, a, b, c, d))
CALLS(pwrite, Transfer(Kind::kWrite, a, b, c, d))
CALL(readv, Vectored(Transfer(Kind::kRead, a, b, 0)))
CALL(writev, Vectored(Transfer(Kind::kWrite, a, b, 0)))
CALLS(preadv, Vectored(Transfer(Kind::kRead, a, b, 0, d)))
CALLS(pwritev, Vectored(Transfer(Kind::kWrite, a, b, 0, d)))

CALLS(lseek, OnDescriptor(As<int>(c) == SEEK_CUR && b == 0 ? Kind::kOther : Kind::kSeek, a, c))
CALL(fseek, OnStream(Kind::kSeek, a, c))
CALLS(fseeko, OnStream(Kind::kSeek, a, c))
CALLS(fsetpos, OnStream(Kind::kSeek, a, SEEK_SET))
CALL(rewind, OnStream(Kind::kSeek, a, SEEK_SET))
CALL(fflush, OnStream(Kind::kFlush, a))
CALL(fflush_unlocked, OnStream(Kind::kFlush, a))
CALL(fsync, OnDescriptor(Kind::kSync, a))
CALL(fdatasync, OnDescriptor(Kind::kSync, a))
CALLS(ftruncate, Sized(OnDescriptor(Kind::kTruncate, a), b))
CALLS(truncate, Sized(OnPath(Kind::kTruncate, AT_FDCWD, a), b))
CALLS(fcntl, RangeLock(a, b, c))
CALLS(lockf, SectionLock(a, b, c))
CALL(flock, WholeLock(a, b))

CALL(access, OnPath(Kind::kTest, AT_FDCWD, a))
CALL(faccessat, OnPath(Kind::kTest, a, b))
CALLS(stat, OnPath(Kind::kTest, AT_FDCWD, a))
CALLS(lstat, OnPath(Kind::kTest, AT_FDCWD, a))
CALLS(fstatat, OnPath(Kind::kTest, a, b))
CALLS(__xstat, OnPath(Kind::kTest, AT_FDCWD, b))
CALLS(__lxstat, OnPath(Kind::kTest, AT_FDCWD, b))
CALL(statx, OnPath(Kind::kTest, a, b))
CALL(unlink, OnPath(Kind::kUnlink, AT_FDCWD, a))
CALL(remove, OnPath(Kind::kUnlink, AT_FDCWD, a))
CALL(unlinkat, OnPath(Kind::kUnlink, a, b))
CALL(rename, Rename(AT_FDCWD, a, AT_FDCWD, b))
CALL(renameat, Rename(a, b, c, d))
CALL(renameat2, Rename(a, b, c, d))
// clang-format on

}  // namespace rmacheck::recorder
