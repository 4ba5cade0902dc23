// Looks at files behind the library's back: at what a rank has written once it has synced, at what
// it is about to read, and at the holes of a collective write before and after.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "recorder/data/buffers.h"
#include "recorder/process/event_log.h"
#include "traces/layout/file_view.h"

namespace rmacheck::recorder {

class FileWatch {
 public:
  FileWatch(EventLog& log, const Buffers& buffers) : log_(log), buffers_(buffers) {}

  // False where the file's bytes are not the buffer's.
  [[nodiscard]] bool IsWatched(Handle file) const;
  // An access of `size` bytes to a file that is watched. Throws as Buffers::Select does.
  void Entering(const Event& call, std::int64_t size);
  void Left(const Event& call);

 private:
  using Ranges = std::map<std::int64_t, std::int64_t>;  // ends by beginnings; none touch

  struct File {
    std::string path;
    int descriptor = -1;
    FileView view;
    bool native = true;
    Ranges unsynced;
  };

  void Open(const Event& call);
  void SetView(File& file, const Event& call);
  void Look(const File& file, const Ranges& ranges, SiteId site, std::int64_t flags);

  EventLog& log_;
  const Buffers& buffers_;
  std::unordered_map<Handle, File> files_;
  Ranges holes_;  // around the collective write that is running
};

}  // namespace rmacheck::recorder
