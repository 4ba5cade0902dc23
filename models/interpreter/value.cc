#include "models/interpreter/value.h"

#include <algorithm>
#include <cstring>

#include "sim/order/symmetric_hash.h"

namespace rmacheck::model {
namespace {

std::int64_t BitsOf(std::span<const Cell> cells, bool big_endian) {
  std::uint64_t bits = 0;
  for (std::size_t place = 0; place < cells.size(); ++place) {
    bits |= std::uint64_t{cells[big_endian ? cells.size() - 1 - place : place].byte} << (8 * place);
  }
  return static_cast<std::int64_t>(bits);
}

bool IsHead(Cell cell) { return cell.tag == Tag::kActor || cell.tag == Tag::kPointer; }

std::uint64_t HashOf(std::uint64_t hash, std::span<const Cell> cells) {
  constexpr std::size_t kPerWord = sizeof(std::uint64_t) / sizeof(Cell);
  for (std::size_t at = 0; at < cells.size(); at += kPerWord) {
    std::uint64_t word = 0;
    std::memcpy(&word, &cells[at], std::min(kPerWord, cells.size() - at) * sizeof(Cell));
    hash = sim::Mix(hash, word);
  }
  return sim::Mix(hash, cells.size());
}

}  // namespace

void Encode(Value value, std::span<Cell> cells, bool big_endian) {
  const Tag rest = value.tag == Tag::kPlain ? Tag::kPlain : Tag::kTail;
  for (std::size_t place = 0; place < cells.size(); ++place) {
    cells[big_endian ? cells.size() - 1 - place : place] = {
        static_cast<std::uint8_t>(value.bits >> (8 * place)), rest};
  }
  cells[0].tag = value.tag;
}

Value Decode(std::span<const Cell> cells, Scalar scalar, bool big_endian) {
  Value value{Wrap(BitsOf(cells, big_endian), scalar), cells[0].tag};
  const Tag rest = IsHead(cells[0]) ? Tag::kTail : Tag::kPlain;
  for (const Cell cell : cells.subspan(1)) {
    if (cell.tag == rest || value.tag == Tag::kUnwritten) continue;
    value.tag = cell.tag == Tag::kUnwritten ? Tag::kUnwritten : Tag::kTail;
  }
  const bool fits =
      value.tag == Tag::kPointer ? scalar == Scalar::kPointer : scalar < Scalar::kDouble;
  if (IsHead({0, value.tag}) && !fits) value.tag = Tag::kTail;
  return value;
}

void Contents::Summary::Build(std::span<const Cell> cells, bool big_endian) {
  hash = 0;
  references.clear();
  for (std::span<const Cell> rest = cells;;) {
    const std::size_t head = std::ranges::find_if(rest, IsHead) - rest.begin();
    hash = HashOf(hash, rest.first(head));
    if (head == rest.size()) break;
    rest = rest.subspan(head);
    std::size_t width = 1;
    while (width < std::min<std::size_t>(rest.size(), 8) && rest[width].tag == Tag::kTail) ++width;
    hash = sim::Mix(hash, width);
    references.push_back({std::ssize(cells) - std::ssize(rest),
                          {BitsOf(rest.first(width), big_endian), rest[0].tag}});
    rest = rest.subspan(width);
  }
}

}  // namespace rmacheck::model
