// Reads the program's buffers through their datatypes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "recorder/heap/known_blocks.h"
#include "traces/layout/datatype.h"

namespace rmacheck::recorder {

inline constexpr std::int64_t kMostBytesInEvent = 256 << 20;

inline Range RangeOf(ByteRange range) {
  return {static_cast<Word>(range.begin), static_cast<Word>(range.end)};
}
inline Range HullOf(const ByteSet& bytes) { return RangeOf({bytes.begin(), bytes.end()}); }

class Buffers {
 public:
  explicit Buffers(const KnownBlocks& blocks) : blocks_(blocks) {}

  // Learns of the datatype that an event makes or frees, if any.
  void FollowDatatypes(const Event& event);
  // These two throw std::logic_error and std::overflow_error for arguments that are not valid.
  [[nodiscard]] const rmacheck::Datatype& TypeOf(Handle type) const;
  [[nodiscard]] ByteSet Select(std::int64_t address, std::int64_t count, Handle type) const;

  // False if the bytes cannot be read.
  bool Gather(const ByteSet& bytes, std::string& data) const;
  [[nodiscard]] bool Holds(const ByteSet& bytes, std::string_view data) const;
  // As in Event::value. Nothing unless the bytes are few and contiguous.
  [[nodiscard]] std::optional<std::int64_t> ValueOf(const ByteSet& bytes) const;

 private:
  const KnownBlocks& blocks_;
  std::unordered_map<Handle, rmacheck::Datatype> types_;
};

}  // namespace rmacheck::recorder
