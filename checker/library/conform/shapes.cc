#include "checker/library/conform/shapes.h"

#include <algorithm>

namespace rmacheck::conform {
namespace {

constexpr std::int64_t kMostBlocks = 64;

std::int64_t SmallFactor(std::int64_t number) {
  for (const std::int64_t factor : {2, 3, 5}) {
    if (number % factor == 0 && number > factor) return factor;
  }
  return 1;
}

// Blocks of uneven lengths, from the highest address down.
Details Scattered(std::int64_t elements) {
  Details blocks;
  const std::int64_t scale = elements / kMostBlocks + 1;
  for (std::int64_t done = 0, at = 1; done < elements;) {
    const std::int64_t length =
        std::min(scale * (1 + std::ssize(blocks.lengths) % 3), elements - done);
    blocks.lengths.insert(blocks.lengths.begin(), length);
    blocks.displacements.insert(blocks.displacements.begin(), at);
    done += length;
    at += length + 1;
  }
  return blocks;
}

}  // namespace

Shape ChooseShape(Chooser& choose, const std::string& name) {
  return static_cast<Shape>(choose.Kind(
      name, {"plain", "vector", "indexed", "subarray", "resized", "contiguous", "struct"}));
}

Typed LayOut(Builder& builder, Rank rank, Shape shape, Handle element, std::int64_t elements) {
  const std::int64_t extent = builder.TypeOf(element).extent;
  const std::int64_t block = SmallFactor(elements);
  const std::int64_t blocks = elements / block;
  const auto define = [&](Event constructor) {
    constructor.type = constructor.op == Op::kTypeStruct ? kNullHandle : element;
    return builder.DefineType(rank, std::move(constructor));
  };
  switch (shape) {
    case Shape::kPlain:
      break;
    case Shape::kVector:
      return {1, define({.op = Op::kTypeVector,
                         .count = blocks,
                         .block_length = block,
                         .stride = block + 1})};
    case Shape::kIndexed:
      return {1, define({.op = Op::kTypeIndexed, .details = Share(Scattered(elements))})};
    case Shape::kSubarray:
      return {1, define({.op = Op::kTypeSubarray,
                         .details = Share({.lengths = {blocks, block},
                                           .displacements = {1, 1},
                                           .sizes = {blocks + 1, block + 2}})})};
    case Shape::kResized:
      return {elements, define({.op = Op::kTypeResized, .size = 2 * extent})};
    case Shape::kContiguous:
      return {blocks, define({.op = Op::kTypeContiguous, .count = block})};
    case Shape::kStruct:
      return {1, define({.op = Op::kTypeStruct,
                         .details = Share({.handles = {element, element},
                                           .lengths = {elements - elements / 2, elements / 2},
                                           .displacements = {extent, (elements + 2) * extent}})})};
  }
  return {elements, element};
}

}  // namespace rmacheck::conform
