#include "recorder/files/open_file.h"

#include <stdio_ext.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "recorder/files/paths.h"
#include "recorder/process/recording.h"

namespace rmacheck::recorder {
namespace {

// glibc keeps these two in its ABI, for the inline getc.
std::int64_t Unread(std::FILE* stream) {
  return __fwriting(stream) != 0 ? 0 : stream->_IO_read_end - stream->_IO_read_ptr;
}

// Whether a full buffer has just been written is luck: its size depends on the file system.
bool MayHoldWrites(std::FILE* stream) {
  return __fpending(stream) > 0 || (__flbf(stream) == 0 && __fbufsize(stream) > 1);
}

}  // namespace

void WriteFileEvent(Event event, Stack* stack) {
  Recording* const recording = Recording::Current();
  if (recording == nullptr) return;
  if (event.entered == 0) event.entered = recording->log.Now();
  recording->Declare({std::move(event), stack});
}

bool OpenFile::Continues(Kind kind, bool writes, const Stack* stack) const {
  return run_.kind == kind && run_.writes == writes && run_.thread == &this_thread &&
         (run_.stack == stack || is_busy());
}

void OpenFile::Begin(Kind kind, bool writes, Stack* stack, std::int64_t begin) {
  runs_ = std::min(runs_ + 1, kMostRunsByLine);
  run_ = {.kind = kind,
          .writes = writes,
          .stack = stack,
          .thread = &this_thread,
          .begin = begin,
          .end = begin,
          .calls = 1};
}

std::int64_t OpenFile::Position(bool writes) const {
  return writes && appends_ ? StatusOf(descriptor_, "").value_or(FileStatus()).size
                            : lseek(descriptor_, 0, SEEK_CUR);
}

void OpenFile::UseStream(std::FILE* stream, bool writes, Stack* stack) {
  if (run_.kind == Kind::kStream && run_.calls == 0 && !writes) run_.stack = stack;
  if (Continues(Kind::kStream, writes, stack) && run_.stream == stream) {
    ++run_.calls;
    return;
  }
  EndRun();
  Begin(Kind::kStream, writes, stack,
        writes && appends_ ? Position(true) + static_cast<std::int64_t>(__fpending(stream))
                           : ftello(stream));
  run_.stream = stream;
  run_.buffered_end = run_.begin + (writes ? 0 : Unread(stream));
}

void OpenFile::NoteSought(std::FILE* stream, Stack* stack) {
  const std::int64_t position = Unread(stream) > 0 ? ftello(stream) : -1;
  if (position < 0 || position + Unread(stream) == fill_end_) return;
  Begin(Kind::kStream, false, stack, position);
  run_.stream = stream;
  run_.buffered_end = position;
  run_.calls = 0;
}

void OpenFile::UseOwnPosition(bool writes, Stack* stack) {
  if (Continues(Kind::kOwnPosition, writes, stack)) return;
  EndRun();
  Begin(Kind::kOwnPosition, writes, stack, Position(writes));
}

void OpenFile::UseRange(bool writes, std::int64_t offset, std::int64_t size, Stack* stack) {
  if (!Continues(Kind::kRange, writes, stack) || offset != run_.end) {
    EndRun();
    Begin(Kind::kRange, writes, stack, offset);
  }
  run_.end = offset + size;
}

void OpenFile::NoteFill(std::int64_t size, std::int64_t got, Stack* stack) {
  const std::int64_t begin = lseek(descriptor_, 0, SEEK_CUR) - got;
  // It reads on only when the program has taken all that it had.
  const bool goes_on = run_.kind == Kind::kFill && !run_.is_stale && begin == fill_end_;
  if (goes_on) run_.end = run_.possible_end = begin;
  if (!goes_on || !Continues(Kind::kFill, false, stack)) {
    EndRun();
    Begin(Kind::kFill, false, stack, begin);
  }
  run_.end = begin + 1;
  run_.possible_end = begin + size;
  run_.is_measured = false;
  consumed_end_ = fill_begin_ = begin;
  fill_end_ = begin + got;
}

void OpenFile::NoteConsumed(std::int64_t end, std::int64_t size, Stack* stack) {
  if (end == FileCall::kOwnPosition) end = fill_begin_ + size;
  if (end <= consumed_end_) return;
  if (run_.kind != Kind::kFill) {
    EndRun();
    Begin(Kind::kFill, false, stack, consumed_end_);
    run_.is_stale = run_.is_measured = true;
  }
  // A later statement may have skipped bytes within the buffer.
  if (!std::exchange(run_.is_measured, true)) run_.end = end;
  consumed_end_ = run_.possible_end = end;
}

void OpenFile::Write(const Run& run, std::int64_t begin, std::int64_t end,
                     std::int64_t flags) const {
  if (begin < 0 || end < begin || (begin == end && run.calls > 0)) return;
  WriteFileEvent({.op = run.writes ? Op::kWrite : Op::kRead,
                  .flags = flags | (run.writes && appends_ ? flag::kAppend : 0),
                  .descriptor = descriptor_,
                  .offset = begin,
                  .size = end - begin},
                 run.stack);
}

void OpenFile::EndStreamRun(const Run& run) {
  const std::int64_t end = ftello(run.stream);
  if (run.writes) {
    const bool stays = MayHoldWrites(run.stream);
    if (!stays) Flush(run.stack);
    holds_writes_ = stays;
    fill_end_ = -1;
    return Write(run, run.begin, end, stays ? flag::kBuffered : 0);
  }
  fill_end_ = end + Unread(run.stream);
  const std::int64_t old_end = std::clamp(end, run.begin, std::max(run.begin, run.buffered_end));
  if (run.begin < old_end) Write(run, run.begin, old_end, flag::kBuffered);
  // To find the end is to read the byte that is not there.
  Write(run, old_end, end + (feof_unlocked(run.stream) != 0 ? 1 : 0), 0);
}

void OpenFile::EndRun(std::int64_t missing) {
  // Another thread may hold the stream while it waits for the recorder.
  if (run_.kind == Kind::kStream && ftrylockfile(run_.stream) != 0) return;
  const Run run = std::exchange(run_, {});
  switch (run.kind) {
    case Kind::kNone:
      return;
    case Kind::kStream:
      EndStreamRun(run);
      return funlockfile(run.stream);
    case Kind::kOwnPosition:
      return Write(run, run.begin, lseek(descriptor_, 0, SEEK_CUR) + missing, 0);
    case Kind::kRange:
      return Write(run, run.begin, run.end, 0);
    case Kind::kFill:
      Write(run, run.begin, run.end, 0);
      return Write(run, run.end, run.possible_end,
                   flag::kReadAhead | (run.is_stale ? flag::kBuffered : 0));
  }
}

void OpenFile::Flush(Stack* stack) {
  EndRun();
  if (std::exchange(holds_writes_, false))
    WriteFileEvent({.op = Op::kFflush, .descriptor = descriptor_}, stack);
}

void OpenFile::Settle() {
  EndRun();
  runs_ = 0;
}

}  // namespace rmacheck::recorder
