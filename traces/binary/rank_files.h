// The two files that a running rank writes: sealed chunks, and the tail that follows them.
#pragma once

#include <endian.h>
#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "traces/binary/format.h"
#include "traces/binary/tail.h"

namespace rmacheck::binary {

// Maps `size` bytes of a new file, shared and writable. Null, with errno set, if that is refused.
char* MapForWriting(int descriptor, std::size_t size);

class RankFiles {
 public:
  RankFiles() = default;
  RankFiles(const RankFiles&) = delete;
  RankFiles& operator=(const RankFiles&) = delete;
  ~RankFiles();

  // Returns why it failed, or an empty string. `header` is the payload of the first chunk.
  std::string Create(const std::string& folder, Rank rank, std::string_view header,
                     std::size_t tail_capacity);

  [[nodiscard]] char* tail() const { return tail_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool stopped() const { return commit_ == &discarded_; }
  [[nodiscard]] bool in_call() const { return (word_ & kInCallBit) != 0; }

  [[nodiscard]] bool needs_saving() const { return tail_descriptor_ >= 0; }

  // Publishes the tail up to `end`.
  void Commit(Cursor end, bool in_call) {
    const auto length = static_cast<std::uint32_t>(end.next - tail());
    Publish(CommitWord(length << kLengthShift | in_call, end.sum, 0) ^ empty_word_);
  }
  void CommitReturn() {
    if (in_call()) Publish(word_ ^ CommitWord(kInCallBit, 0, 0));
  }

  // As RankWriter::Save.
  void Save(bool complete);

  // Appends a chunk, which takes effect at the next Commit. On failure it stops.
  bool Append(ChunkHeader header, std::string_view payload);
  // Leaves what was committed, marked as cut by `error`, and ignores everything later.
  void Stop(int error);
  // Ends the sealed chunks, which must hold everything, and removes the tail.
  void Finish();

 private:
  void Publish(std::uint64_t word) {
    word_ = word;
    std::atomic_ref(*commit_).store(htole64(word), std::memory_order_release);
  }
  int MapTail(std::size_t size);
  int Write(std::string_view first, std::string_view second);
  void PrepareSlot();

  char* tail_ = nullptr;
  std::uint64_t* commit_ = &discarded_;
  std::uint64_t word_ = 0;
  std::uint64_t empty_word_ = 0;  // the commit word of an empty tail after the last chunk

  std::uint64_t discarded_ = 0;
  char* mapping_ = nullptr;
  std::size_t mapping_size_ = 0;
  int descriptor_ = -1;
  int tail_descriptor_ = -1;  // kept only if the mapping is not of the file
  std::size_t saved_length_ = 0;
  pid_t owner_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t identity_ = 0;
  std::string tail_path_;
};

}  // namespace rmacheck::binary
