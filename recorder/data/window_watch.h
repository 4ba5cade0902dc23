// Looks at this rank's window memory where other ranks' operations may begin or end, and writes
// what has changed.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "recorder/heap/known_blocks.h"
#include "recorder/process/event_log.h"

namespace rmacheck::recorder {

class WindowWatch {
 public:
  WindowWatch(EventLog& log, const KnownBlocks& blocks) : log_(log), blocks_(blocks) {}

  void Entering(const Event& call);
  // `member` is this rank in a window that the call has created.
  void Left(const Event& call, int member);

 private:
  struct Region {
    std::unique_ptr<char, void (*)(void*)> copy{nullptr, std::free};  // as of the latest look
    int windows = 0;
  };
  struct Window {
    int member = 0;
    bool owns_memory = false;
    std::map<Word, Word> lent;  // sizes by address
  };

  void Lend(Window& window, Word address, Word size);
  void TakeBack(Word address, Word size);
  void Drop(Handle window);
  [[nodiscard]] bool IsOwnLock(const Event& call) const;
  void Look(const Event& call, std::int64_t flags);
  void LookAt(Range range, Region& region, Event look);

  EventLog& log_;
  const KnownBlocks& blocks_;
  std::unordered_map<Handle, Window> windows_;
  std::map<std::pair<Word, Word>, Region> regions_;  // by first and last address
  std::string scratch_;
  // Looking may take only a share of the program's time.
  std::int64_t credit_ = 0;
  std::int64_t credited_at_ = 0;
  bool resting_ = false;
};

}  // namespace rmacheck::recorder
