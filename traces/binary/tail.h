// The tail file: the chunk that a running rank is filling, mapped so that it outlives the process.
//
// One aligned store of the commit word publishes each record, so the file is consistent whenever
// the process dies.
#pragma once

#include <cstdint>
#include <cstring>

#include "traces/binary/bytes.h"
#include "traces/binary/format.h"

namespace rmacheck::binary {

inline constexpr std::size_t kTailCommitOffset = kPreambleSize;
// Two slots for the size of the rank's file that the tail continues. The commit word names the one
// in force, so that the other can be rewritten.
inline constexpr std::size_t kTailSlotsOffset = kTailCommitOffset + 8;
inline constexpr std::size_t kTailPayloadOffset = kTailSlotsOffset + 16;

// The low half of the commit word.
inline constexpr std::uint32_t kInCallBit = 1;
inline constexpr int kSlotShift = 1;
inline constexpr int kErrorShift = 2;  // eight bits: the errno that stopped the recording
// In place of an errno, in a tail that is not mapped: the rank may have gone on since it was saved.
inline constexpr int kMayBeBehind = 255;
inline constexpr int kLengthShift = 10;
inline constexpr std::size_t kMaxTailSize = std::size_t{1} << (32 - kLengthShift);

// Ties a tail to the file and the place that it continues.
inline std::uint32_t TailSeed(std::uint64_t identity, std::uint64_t sealed_size) {
  return static_cast<std::uint32_t>(Checksum("tail", identity + sealed_size));
}

// `sum` is the plain sum of the payload's bytes: it costs one instruction each, and notices any
// change to one of them. The manifest adds a real checksum after the run.
constexpr std::uint64_t CommitWord(std::uint32_t state, std::uint64_t sum, std::uint32_t seed) {
  return (sum ^ seed ^ state) << 32 | state;
}

// Writes where there is known to be room, and sums as it goes. Passed by value, it stays in
// registers.
struct Cursor : Encodings<Cursor> {
  void Byte(std::uint8_t byte) {
    *next++ = static_cast<char>(byte);
    sum += byte;
  }

  // As Bytes, but a word at a time.
  void Copy(std::string_view bytes) {
    constexpr std::uint64_t kEvenBytes = 0x00ff00ff00ff00ff;
    constexpr std::size_t kStride = 256;  // after which a sum of 16 bits is still far from full
    for (; bytes.size() >= kStride; bytes.remove_prefix(kStride), next += kStride) {
      std::uint64_t words[kStride / 8];
      std::memcpy(words, bytes.data(), kStride);
      std::memcpy(next, words, kStride);
      std::uint64_t lanes = 0;
      for (const std::uint64_t word : words)
        lanes += (word & kEvenBytes) + (word >> 8 & kEvenBytes);
      sum += lanes * 0x0001000100010001 >> 48;
    }
    Bytes(bytes);
  }

  char* next = nullptr;
  std::uint64_t sum = 0;
};

}  // namespace rmacheck::binary
