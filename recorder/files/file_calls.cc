#include "recorder/files/file_calls.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <unordered_map>

#include "recorder/files/paths.h"
#include "recorder/process/modules.h"
#include "recorder/process/python_stack.h"
#include "recorder/process/recording.h"
#include "recorder/process/settings.h"
#include "recorder/process/unobserved.h"
#include "traces/known_libraries.h"
#include "traces/site.h"

namespace rmacheck::recorder {
namespace {

using Kind = FileCall::Kind;

// Never destroyed: files are written until the very end.
FileTable& table = *new FileTable;
// The latest open, if it was exclusive and found the file there.
__thread const Stack* refused_open;

// The thread must be Unobserved, and must not hold the table's lock: the loader has its own.
Library LibraryAt(Word address) {
  static constinit SpinLock lock;
  static auto& known = *new std::unordered_map<Word, Library>;
  {
    const std::lock_guard guard(lock);
    if (const auto found = known.find(address); found != known.end()) return found->second;
  }
  const Library library = LibraryOf({.module = FindModule(address).value_or(Module()).path});
  const std::lock_guard guard(lock);
  return known[address] = library;
}

// Likewise, as it may wait for Python's lock.
Stack* StackOf(Origin origin) {
  std::optional<PythonScope> python;
  if (kHasPython) python.emplace(PythonScope::Gil::kAwait);
  return StackCache::OfThisThread().Capture(origin);
}

// Where threads are not told apart, the calls of all count as one sequence.
void Settle() {
  const Recording* recording = Recording::Current();
  table.Settle(recording == nullptr || recording->lanes == nullptr);
}

std::int64_t FlagsOfOpen(std::int64_t flags) {
  const auto has = [&](std::int64_t bits, std::int64_t flag) {
    return (flags & bits) == bits ? flag : 0;
  };
  return ((flags & O_ACCMODE) == O_RDONLY ? flag::kReadOnly : has(O_WRONLY, flag::kWriteOnly)) |
         has(O_CREAT, flag::kCreate) | has(O_CREAT | O_EXCL, flag::kExclusive) |
         has(O_APPEND, flag::kAppend) | has(O_TRUNC, flag::kTruncating);
}

// One call. It runs Unobserved, except while the real call is made.
class Turn {
 public:
  Turn(const FileCall& call, const Forwarded& real, Origin origin)
      : call_(call), real_(real), origin_(origin) {}

  Word Take() {
    caller_ = LibraryAt(origin_.return_address);
    if (caller_ == Library::kMpi) return Make();
    if (call_.path == nullptr) {
      call_.kind == Kind::kFlush&& call_.stream == nullptr ? FlushAll() : UseDescriptor();
    } else if (call_.path[0] != '\0' && !IsOfSystem(call_.path)) {
      UseName();
    } else if (call_.stream != nullptr) {
      UseDescriptor();
    }
    return made_ ? result_ : Make();
  }

 private:
  Word Make() {
    unobserved_.reset();
    result_ = real_.Make();
    error_ = errno;
    made_ = true;
    unobserved_.emplace();
    return result_;
  }

  [[nodiscard]] bool succeeded() const {
    return call_.kind == Kind::kOpenStream ? result_ != 0 : static_cast<int>(result_) >= 0;
  }
  static std::int64_t Now() {
    const Recording* recording = Recording::Current();
    return recording != nullptr ? recording->log.Now() : 0;
  }

  // Runs `work` on the call's file, unless another thread has closed it.
  template <typename Work>
  void With(const Work& work) {
    const std::lock_guard guard(table.lock);
    ForgetFileShortcuts();
    if (OpenFile* file = table.Find(descriptor_, false, origin_)) {
      table.NoteUse(*file);
      work(*file);
    }
  }

  void Write(Event event) {
    With([&](OpenFile&) {
      Settle();
      event.descriptor = descriptor_;
      WriteFileEvent(std::move(event), stack_);
    });
  }

  void FlushAll() {
    stack_ = StackOf(origin_);
    const std::lock_guard guard(table.lock);
    ForgetFileShortcuts();
    table.FlushStreams(stack_);
  }

  void UseDescriptor() {
    descriptor_ = call_.stream != nullptr ? fileno(call_.stream) : call_.descriptor;
    const bool closes = call_.kind == Kind::kClose || call_.kind == Kind::kOpenStream;
    {
      const std::lock_guard guard(table.lock);
      if (table.Find(descriptor_, !closes, origin_) == nullptr) {
        if (!closes) return;
        ForgetFileShortcuts();
        return table.Remove(descriptor_, nullptr);
      }
    }
    // The child of a vfork shares the table, but not the descriptors.
    if (closes && getpid() != settings.process) return;
    stack_ = StackOf(origin_);
    switch (call_.kind) {
      case Kind::kRead:
      case Kind::kWrite:
        return Transfer();
      case Kind::kSeek:
        return Seek();
      case Kind::kFlush:
        return With([&](OpenFile& file) { file.Flush(stack_); });
      case Kind::kSync:
        return Write({.op = Op::kFsync});
      case Kind::kTruncate:
        if (Make(); succeeded()) Write({.op = Op::kTruncate, .size = call_.size});
        return;
      case Kind::kLock:
        return Lock();
      case Kind::kConsumed:
        return With([&](OpenFile& file) { file.NoteConsumed(call_.offset, call_.size, stack_); });
      default:
        // A close may give up locks.
        return With([&](OpenFile&) {
          Settle();
          table.Remove(descriptor_, stack_);
        });
    }
  }

  void Transfer() {
    const bool writes = call_.kind == Kind::kWrite;
    const bool has_offset = call_.offset != FileCall::kOwnPosition;
    const bool fills = !writes && !has_offset && caller_ == Library::kSystem;
    if (!has_offset && !fills) With([&](OpenFile& file) { file.UseOwnPosition(writes, stack_); });
    const auto moved = static_cast<std::int64_t>(Make());
    if (moved < 0 || (writes && !has_offset)) return;
    // What a read does not find, another rank may be about to write.
    const std::int64_t size = writes ? moved : std::max(moved, call_.size);
    With([&](OpenFile& file) {
      if (has_offset) return file.UseRange(writes, call_.offset, size, stack_);
      if (!fills) return moved < size ? file.EndRun(size - moved) : void();
      file.NoteFill(size, moved, stack_);
      file_shortcuts.filled_descriptor = descriptor_;
      file_shortcuts.filled_buffer = call_.buffer;
    });
  }

  void Seek() {
    bool finds_end = false;
    With([&](OpenFile& file) {
      call_.stream != nullptr ? file.Flush(stack_) : file.EndRun();
      finds_end = call_.flags == SEEK_END && !file.appends();
    });
    if (finds_end) Write({.op = Op::kSeekEnd});
    Make();
    if (call_.stream != nullptr)
      With([&](OpenFile& file) { file.NoteSought(call_.stream, stack_); });
  }

  void Lock() {
    const std::int64_t base = call_.flags == SEEK_CUR ? lseek(descriptor_, 0, SEEK_CUR)
                              : call_.flags == SEEK_END
                                  ? StatusOf(descriptor_, "").value_or(FileStatus()).size
                                  : 0;
    Event event{
        .op = call_.lock_type == F_UNLCK ? Op::kUnlockFile : Op::kLockFile,
        .flags = (call_.lock_type == F_WRLCK ? flag::kExclusive : 0) |
                 (call_.lock_owner == FileCall::Lock::kOfDescriptor ? flag::kOfDescriptor : 0) |
                 (call_.lock_owner == FileCall::Lock::kFlock ? flag::kFlock : 0),
        .offset = base + call_.offset + std::min<std::int64_t>(call_.size, 0),
        .size = std::abs(call_.size)};
    // Programs also say "to the end" with the largest length.
    constexpr std::int64_t kLargest = std::int64_t{1} << 60;
    if (event.offset < 0 || event.offset > kLargest) return;
    if (event.size > kLargest) event.size = 0;
    // An unlock has the time before its call and a lock that after, so they replay in their order.
    if (event.op == Op::kLockFile && (Make(), !succeeded())) return;
    Write(std::move(event));
  }

  [[nodiscard]] Event Named(Op op, bool follows_link) const {
    const NamedPath path = Resolve(call_.descriptor, call_.path, follows_link);
    const NamedPath other =
        call_.new_path != nullptr ? Resolve(call_.new_folder, call_.new_path, false) : NamedPath();
    return {
        .op = op,
        .new_folder = other.folder,
        .folder = path.folder,
        .details = std::make_shared<Details>(Details{.text = path.text, .argument = other.text})};
  }

  bool Announce(Op op, bool follows_link, std::int64_t flags = 0) const {
    if (name_listener == nullptr) return false;
    Event event = Named(op, follows_link);
    event.flags = flags;
    return name_listener(std::move(event), origin_);
  }

  // As if another rank had been quicker, or slower, to create or delete the file.
  void MakeWithOtherAnswer() {
    const int file =
        openat(call_.descriptor, call_.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0) {
      close(file);
      Make();
      unlinkat(call_.descriptor, call_.path, 0);
      return;
    }
    unobserved_.reset();
    result_ = ~Word{0};
    errno = error_ = ENOENT;
    made_ = true;
    unobserved_.emplace();
  }

  // If the call repeats the latest look, whether that found the file missing.
  [[nodiscard]] std::optional<bool> RepeatsLook(bool looks = true) const {
    const std::lock_guard guard(table.lock);
    if (looks && table.look && table.look->stack == stack_ && table.look->name == call_.path)
      return table.look->event.Has(flag::kMissing);
    Settle();
    return std::nullopt;
  }

  void UseName() {
    if (call_.stream != nullptr) UseDescriptor();
    stack_ = StackOf(origin_);
    if (call_.kind == Kind::kUnlink || call_.kind == Kind::kRename) return Remove();
    if (call_.kind == Kind::kTruncate) return TruncateByName();
    const bool creates = call_.kind != Kind::kTest && (call_.flags & O_CREAT) != 0;
    const std::optional<bool> was_missing = RepeatsLook(!creates);
    const bool is_exclusive = creates && (call_.flags & O_EXCL) != 0;
    const bool retries = was_missing || (is_exclusive && refused_open == stack_);
    if (retries && settings.simulator != nullptr && name_listener == nullptr)
      settings.simulator->yield();
    // What is a step must not depend on the files that an earlier run has left.
    const bool has_other_answer =
        (retries || creates || call_.kind == Kind::kTest) &&
        Announce(creates ? Op::kOpen : Op::kStat, true,
                 (retries ? flag::kPolling : 0) | (is_exclusive ? flag::kExclusive : 0));
    const bool is_new = creates && !StatusOf(call_.descriptor, call_.path);
    // Those who see the new file must replay after this, and an exclusive open after the unlink.
    const std::int64_t time = is_new && !is_exclusive ? Now() : 0;
    if (has_other_answer) {
      MakeWithOtherAnswer();
    } else {
      Make();
    }
    refused_open = is_exclusive && !succeeded() ? stack_ : nullptr;
    const bool is_missing = !succeeded() && error_ == ENOENT;
    if ((!succeeded() && (!is_missing || creates)) ||
        (was_missing == is_missing && (is_missing || call_.kind == Kind::kTest)))
      return;

    const std::int64_t flags =
        (is_missing ? flag::kMissing : 0) | (was_missing ? flag::kPolling : 0);
    if (call_.kind == Kind::kTest || is_missing) return Look(flags);
    const std::lock_guard guard(table.lock);
    if (was_missing) table.look.reset();
    ForgetFileShortcuts();
    table.Add(
        call_.kind == Kind::kOpen ? static_cast<int>(result_)
                                  : fileno(reinterpret_cast<std::FILE*>(result_)),
        {.op = Op::kOpen,
         .flags = flags | FlagsOfOpen(call_.flags) | (is_new || is_exclusive ? flag::kNewFile : 0),
         .entered = time},
        stack_, &call_);
  }

  void Look(std::int64_t flags) {
    Event event = Named(
        call_.kind == Kind::kOpen || call_.kind == Kind::kOpenStream ? Op::kOpen : Op::kStat, true);
    if (IsOfSystem(event.more().text)) return;
    event.flags = flags;
    event.entered = Now();
    if (event.op == Op::kOpen) event.descriptor = -1;
    Defer(std::move(event));
  }

  void Defer(Event look) const {
    const bool has_waited = look.Has(flag::kPolling);
    const std::lock_guard guard(table.lock);
    table.look = {std::move(look), stack_, call_.path};
    // What it has waited for comes before all that follows.
    if (has_waited) return Settle();
    has_unwritten_file_events = true;
  }

  void Remove() {
    const Op op = call_.kind == Kind::kUnlink ? Op::kUnlink : Op::kRename;
    Event event = Named(op, false);
    const std::optional<FileStatus> status = StatusOf(call_.descriptor, call_.path);
    if ((status && !status->is_regular) || IsOfSystem(event.more().text)) return;
    const bool retries = RepeatsLook().has_value();
    retries ? Announce(Op::kStat, false, flag::kPolling) : Announce(op, false);
    event.entered = Now();
    if (Make(); !succeeded() && error_ != ENOENT) return;
    if (!succeeded()) {
      event.flags = flag::kMissing;
      return Defer(std::move(event));
    }
    // A loop has waited for the file by trying to remove it.
    if (retries) {
      Look(flag::kPolling);
      event.entered = Now();
    }
    WriteFileEvent(std::move(event), stack_);
  }

  // To the trace, it goes through a descriptor of its own.
  void TruncateByName() {
    if (Make(); !succeeded()) return;
    descriptor_ = openat(call_.descriptor, call_.path, O_PATH | O_CLOEXEC);
    if (descriptor_ < 0) return;
    const std::lock_guard guard(table.lock);
    Settle();
    table.Add(descriptor_, {.op = Op::kOpen}, stack_);
    if (table.Find(descriptor_, false, origin_) != nullptr)
      WriteFileEvent({.op = Op::kTruncate, .descriptor = descriptor_, .size = call_.size}, stack_);
    table.Remove(descriptor_, stack_);
    close(descriptor_);
  }

  const FileCall& call_;
  const Forwarded& real_;
  const Origin origin_;
  std::optional<Unobserved> unobserved_{std::in_place};
  Library caller_ = Library::kNone;
  int descriptor_ = -1;
  Stack* stack_ = nullptr;
  Word result_ = 0;
  int error_ = 0;
  bool made_ = false;
};

}  // namespace

Word OnFileCall(const FileCall& call, const Forwarded& real, Origin origin) {
  return Recording::Current() != nullptr ? Turn(call, real, origin).Take() : real.Make();
}

void OnUsingStream(std::FILE* stream, bool writes, Origin origin) {
  if (Recording::Current() == nullptr || stream == nullptr) return;
  const Unobserved unobserved;
  if (LibraryAt(origin.return_address) == Library::kMpi) return;
  const int descriptor = fileno(stream);
  std::unique_lock guard(table.lock);
  FileShortcuts::Run& shortcut = file_shortcuts.runs[writes ? 1 : 0];
  const auto allow = [&](Word caller) {
    shortcut.caller.store(caller, std::memory_order_relaxed);
    shortcut.stream.store(stream, std::memory_order_relaxed);
  };
  if (table.Find(descriptor, true, origin) == nullptr) return allow(0);
  guard.unlock();
  Stack* const stack = StackOf(origin);
  guard.lock();
  OpenFile* const file = table.Find(descriptor, false, origin);
  if (file == nullptr) return;
  for (FileShortcuts::Run& run : file_shortcuts.runs) {
    if (run.stream.load(std::memory_order_relaxed) == stream)
      run.stream.store(nullptr, std::memory_order_relaxed);
  }
  table.NoteUse(*file);
  file->UseStream(stream, writes, stack);
  if (file->is_busy() || file->is_in_loop()) allow(file->is_busy() ? 0 : origin.return_address);
}

void WriteFileEventsSlowly(bool of_any_thread) {
  const Unobserved unobserved;
  const std::lock_guard guard(table.lock);
  of_any_thread ? table.Settle(true) : Settle();
}

}  // namespace rmacheck::recorder
