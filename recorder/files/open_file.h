// The reads and writes through one descriptor. Those that follow each other form a run, which
// becomes an event when something else happens. Positions are asked for only then.
#pragma once

#include <cstdint>
#include <cstdio>

#include "recorder/preload/interface.h"
#include "recorder/process/stack_cache.h"
#include "traces/event.h"

namespace rmacheck::recorder {

// Writes an event of Family::kPlainFile.
void WriteFileEvent(Event event, Stack* stack);

class OpenFile {
 public:
  OpenFile(int descriptor, bool appends) : descriptor_(descriptor), appends_(appends) {}

  // Each of these goes on with the run, or begins another.
  void UseStream(std::FILE* stream, bool writes, Stack* stack);
  void UseOwnPosition(bool writes, Stack* stack);
  void UseRange(bool writes, std::int64_t offset, std::int64_t size, Stack* stack);
  // A runtime has asked for `size` bytes to fill its buffer, and has got `got`.
  void NoteFill(std::int64_t size, std::int64_t got, Stack* stack);
  // It has given the program the bytes of that read up to `end`, or the first `size` of them.
  void NoteConsumed(std::int64_t end, std::int64_t size, Stack* stack);
  // A seek has returned, which may have filled the stream's buffer.
  void NoteSought(std::FILE* stream, Stack* stack);

  // `missing` more bytes were asked for than the file had.
  void EndRun(std::int64_t missing = 0);
  // The stream is about to hand its bytes to the file.
  void Flush(Stack* stack);
  // Something has happened that may order the rank with others.
  void Settle();

  [[nodiscard]] bool appends() const { return appends_; }
  [[nodiscard]] const ThreadState* thread() const {
    return run_.kind != Kind::kNone ? run_.thread : nullptr;
  }
  // Whether runs have changed their line so often that the line no longer ends one.
  [[nodiscard]] bool is_busy() const { return runs_ >= kMostRunsByLine; }
  [[nodiscard]] bool is_in_loop() const { return run_.calls >= kCallsOfLoop; }

 private:
  static constexpr int kMostRunsByLine = 64;
  static constexpr int kCallsOfLoop = 8;

  enum class Kind : std::uint8_t { kNone, kStream, kOwnPosition, kRange, kFill };
  struct Run {
    Kind kind = Kind::kNone;
    bool writes = false;
    Stack* stack = nullptr;
    const ThreadState* thread = nullptr;
    std::FILE* stream = nullptr;
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::int64_t buffered_end = 0;  // of a stream: what it had read before the run
    std::int64_t possible_end = 0;  // of a fill: what the program may have taken
    std::int64_t calls = 0;         // zero if a seek has begun it
    bool is_stale = false;          // a fill's bytes were read before the run
    bool is_measured = false;       // the runtime has said how much was taken
  };

  [[nodiscard]] bool Continues(Kind kind, bool writes, const Stack* stack) const;
  void Begin(Kind kind, bool writes, Stack* stack, std::int64_t begin);
  void Write(const Run& run, std::int64_t begin, std::int64_t end, std::int64_t flags) const;
  void EndStreamRun(const Run& run);
  [[nodiscard]] std::int64_t Position(bool writes) const;

  int descriptor_;
  bool appends_;
  Run run_;
  int runs_ = 0;                 // since it was last settled
  bool holds_writes_ = false;    // its stream does
  std::int64_t fill_begin_ = 0;  // of the latest read by a runtime
  std::int64_t fill_end_ = -1;   // of that, or of what its stream has read
  std::int64_t consumed_end_ = 0;
};

}  // namespace rmacheck::recorder
