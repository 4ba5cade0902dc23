// Values, and the bytes that hold them. Both remember whether they name an actor, so that a state
// can be compared with one in which actors have swapped names.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "models/arithmetic.h"
#include "traces/event.h"

namespace rmacheck::model {

template <typename Item, std::size_t kInline>
using Few = boost::container::small_vector<Item, kInline>;

enum class Tag : std::uint8_t {
  kUnwritten,
  kPlain,
  kActor,  // the number of a rank or thread that has equals; its bits are the actor
  kPointer,
  kTail,  // in memory, the bytes after the first of an actor or a pointer
};

struct Value {
  std::int64_t bits = 0;
  Tag tag = Tag::kPlain;
};

// Every actor has an arena of blocks, and the director's holds the globals.
struct Pointer {
  static constexpr int kOffsetBits = 28;
  static constexpr int kSlotBits = 21;
  static constexpr std::int64_t kByActor = std::int64_t{1} << 62;

  Rank arena = 0;
  std::int32_t slot = 0;
  std::int64_t offset = 0;
  bool by_actor = false;  // an actor's number chose the element, which is renamed with that actor

  static constexpr Pointer From(std::int64_t bits) {
    return {static_cast<Rank>((bits & ~kByActor) >> (kOffsetBits + kSlotBits)) - 1,
            static_cast<std::int32_t>(bits >> kOffsetBits) & ((1 << kSlotBits) - 1),
            bits & ((1 << kOffsetBits) - 1), (bits & kByActor) != 0};
  }
  [[nodiscard]] constexpr Value value() const {
    return {((std::int64_t{arena + 1} << kSlotBits | slot) << kOffsetBits) | offset |
                (by_actor ? kByActor : 0),
            Tag::kPointer};
  }
};

struct Cell {
  std::uint8_t byte = 0;
  Tag tag = Tag::kUnwritten;
};

void Encode(Value value, std::span<Cell> cells, bool big_endian);
// Tag::kUnwritten if any byte is, and Tag::kTail if the cells mix parts of tagged values.
Value Decode(std::span<const Cell> cells, Scalar scalar, bool big_endian);

// The bytes of a block, or of data on its way. States share it until one of them changes it.
class Contents {
 public:
  struct Reference {
    std::int64_t position = 0;
    Value value;
  };

  struct Summary {
    std::uint64_t hash = 0;  // of all but the references' values
    Few<Reference, 2> references;

    void Build(std::span<const Cell> cells, bool big_endian);
  };

  explicit Contents(std::int64_t size, Cell filler = {}) : cells_(size, filler) {}

  [[nodiscard]] std::int64_t size() const { return std::ssize(cells_); }
  [[nodiscard]] std::span<const Cell> cells() const { return {cells_.data(), cells_.size()}; }
  std::span<Cell> Change() {
    summarised_ = false;
    return {cells_.data(), cells_.size()};
  }
  // New bytes are zero, as in a file.
  void Resize(std::int64_t size) {
    summarised_ = false;
    cells_.resize(size, {0, Tag::kPlain});
  }
  [[nodiscard]] const Summary& Summarise(bool big_endian) const {
    if (!std::exchange(summarised_, true)) summary_.Build(cells(), big_endian);
    return summary_;
  }

 private:
  Few<Cell, 16> cells_;
  mutable Summary summary_;
  mutable bool summarised_ = false;
};

using SharedBytes = std::shared_ptr<Contents>;

}  // namespace rmacheck::model
