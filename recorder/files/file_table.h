// The regular files that the program has open, and what it has done that is not written yet.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "recorder/files/open_file.h"
#include "recorder/process/spin_lock.h"

namespace rmacheck::recorder {

class FileTable {
 public:
  // A test for a file, or an open that did not find it. It is not written if a loop repeats it
  // until the answer changes.
  struct Look {
    Event event;
    Stack* stack = nullptr;
    std::string name;  // as the program spells it
    const ThreadState* thread = &this_thread;
  };

  // Null for what is no regular file of the program's. One that is new is looked at, unless
  // `may_be_new` is false.
  OpenFile* Find(int descriptor, bool may_be_new, Origin origin);
  // `event` is an open without the facts about its file.
  void Add(int descriptor, Event event, Stack* stack, const FileCall* open = nullptr);
  void Remove(int descriptor, Stack* stack);
  // The file may have a run now.
  void NoteUse(OpenFile& file);

  void FlushStreams(Stack* stack);
  // Writes all that the current thread, or else any, has done.
  void Settle(bool of_any_thread);

  SpinLock lock;
  std::optional<Look> look;

 private:
  std::unordered_map<int, std::optional<OpenFile>> files_;
  std::vector<OpenFile*> used_;  // since they were settled
};

// Set while the table has anything to write.
inline constinit std::atomic<bool> has_unwritten_file_events = false;

void ForgetFileShortcuts();

}  // namespace rmacheck::recorder
