#include "recorder/files/file_table.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "recorder/files/paths.h"
#include "traces/site.h"

namespace rmacheck::recorder {

void ForgetFileShortcuts() {
  for (FileShortcuts::Run& run : file_shortcuts.runs)
    run.stream.store(nullptr, std::memory_order_relaxed);
}

OpenFile* FileTable::Find(int descriptor, bool may_be_new, Origin origin) {
  // The ranks of a launcher may share the standard streams, and their positions with them.
  if (descriptor > STDERR_FILENO && may_be_new && !files_.contains(descriptor)) {
    const bool appends = (fcntl(descriptor, F_GETFL) & O_APPEND) != 0;
    Add(descriptor, {.op = Op::kOpen, .flags = flag::kInherited | (appends ? flag::kAppend : 0)},
        StackCache::OfThisThread().Capture(origin));
  }
  const auto found = files_.find(descriptor);
  return found != files_.end() && found->second ? &*found->second : nullptr;
}

void FileTable::Add(int descriptor, Event event, Stack* stack, const FileCall* open) {
  Remove(descriptor, stack);
  std::optional<OpenFile>& file = files_[descriptor];
  const std::optional<FileStatus> status = StatusOf(descriptor, "");
  if (!status || !status->is_regular) return;
  std::string path = PathOf(descriptor);
  // Another rank may have renamed or deleted it since.
  if (open != nullptr && BaseName(path) != BaseName(open->path))
    path = Resolve(open->descriptor, open->path, true).text;
  if (IsOfSystem(path)) return;
  event.descriptor = descriptor;
  event.folder =
      StatusOf(AT_FDCWD, path.substr(0, path.rfind('/') + 1).c_str()).value_or(FileStatus()).inode;
  event.inode = status->inode;
  if (!event.Has(flag::kTruncating)) event.size = status->size;
  event.details = std::make_shared<Details>(Details{.text = path});
  file.emplace(descriptor, event.Has(flag::kAppend));
  WriteFileEvent(std::move(event), stack);
}

void FileTable::Remove(int descriptor, Stack* stack) {
  auto entry = files_.extract(descriptor);
  if (!entry || !entry.mapped()) return;
  entry.mapped()->EndRun();
  std::erase(used_, &*entry.mapped());
  if (file_shortcuts.filled_descriptor == descriptor) file_shortcuts.filled_buffer = 0;
  WriteFileEvent({.op = Op::kClose, .descriptor = descriptor}, stack);
}

void FileTable::NoteUse(OpenFile& file) {
  if (std::ranges::count(used_, &file) == 0) used_.push_back(&file);
  has_unwritten_file_events.store(true, std::memory_order_relaxed);
}

void FileTable::FlushStreams(Stack* stack) {
  for (auto& [descriptor, file] : files_) {
    if (file) file->Flush(stack);
  }
}

void FileTable::Settle(bool of_any_thread) {
  ForgetFileShortcuts();
  const auto is_due = [&](const ThreadState* thread) {
    return of_any_thread || thread == nullptr || thread == &this_thread;
  };
  if (look && is_due(look->thread)) {
    WriteFileEvent(std::move(look->event), look->stack);
    look.reset();
  }
  std::erase_if(used_, [&](OpenFile* file) {
    if (is_due(file->thread())) file->Settle();
    return file->thread() == nullptr;
  });
  has_unwritten_file_events.store(look || !used_.empty(), std::memory_order_relaxed);
}

}  // namespace rmacheck::recorder
