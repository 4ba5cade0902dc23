// The datatype constructors (MPI 4.1, Datatypes, "Derived Datatypes").
#include "traces/layout/datatype.h"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "traces/layout/arithmetic.h"
#include "traces/layout/signature.h"

namespace rmacheck {
namespace {

void Require(bool holds, const char* complaint) {
  if (!holds) throw std::invalid_argument(complaint);
}

Datatype Repeat(const Datatype& old, std::int64_t count, std::int64_t stride) {
  Require(count >= 0, "a count or block length is negative");
  if (count == 0) return {.basic = old.basic};
  const std::int64_t reach = CheckedProduct(count - 1, stride);
  Datatype type = old;
  type.bytes = old.bytes.Repeated(count, stride);
  type.size = CheckedProduct(old.size, count);
  type.lower_bound = CheckedSum(old.lower_bound, std::min<std::int64_t>(reach, 0));
  type.extent = Narrow(old.extent + std::max<Wide>(reach, -Wide{reach}));
  return type;
}

Datatype Contiguous(const Datatype& old, std::int64_t count) {
  return Repeat(old, count, old.extent);
}

Datatype Vector(const Datatype& old, const Event& event, std::int64_t unit) {
  const Datatype block = Contiguous(old, event.block_length);
  return Repeat(block, event.count,
                event.block_length == 0 ? 0 : CheckedProduct(event.stride, unit));
}

Datatype Resized(Datatype type, std::int64_t lower_bound, std::int64_t extent) {
  type.lower_bound = lower_bound;
  type.extent = extent;
  type.explicit_bounds = true;
  return type;
}

// Gathers the blocks of an indexed type or a struct.
class BlockList {
 public:
  void Add(const Datatype& old, std::int64_t length, std::int64_t displacement) {
    const Datatype block = Contiguous(old, length);
    if (block.size > 0) {
      type_.basic = type_.size == 0 || type_.basic == block.basic ? block.basic : kNullHandle;
      type_.size = CheckedSum(type_.size, block.size);
      type_.alignment = std::max(type_.alignment, block.alignment);
      parts_.push_back(block.bytes.Shifted(displacement));
      signature_.Append(block.signature, block.size);
    }
    if (block.size > 0 || block.explicit_bounds) Widen(block, displacement);
  }

  Datatype Build() {
    type_.bytes = ByteSet::Concatenate(parts_);
    type_.signature = signature_.Build();
    type_.lower_bound = Narrow(lower_);
    type_.extent = Narrow(upper_ - lower_);
    return type_;
  }

 private:
  // Bounds that were set by resizing override those of mere data.
  void Widen(const Datatype& block, std::int64_t displacement) {
    if (type_.explicit_bounds && !block.explicit_bounds) return;
    const bool first = !bounded_ || block.explicit_bounds != type_.explicit_bounds;
    const Wide lower = Wide{block.lower_bound} + displacement;
    lower_ = first ? lower : std::min(lower_, lower);
    upper_ = first ? lower + block.extent : std::max(upper_, lower + block.extent);
    bounded_ = true;
    type_.explicit_bounds = block.explicit_bounds;
  }

  Datatype type_;
  std::vector<ByteSet> parts_;
  SignatureBuilder signature_;
  bool bounded_ = false;
  Wide lower_ = 0;
  Wide upper_ = 0;
};

Datatype Indexed(const Datatype& old, const Event& event, std::int64_t unit) {
  const Details& more = event.more();
  const bool one_length = event.op == Op::kTypeIndexedBlock || event.op == Op::kTypeHindexedBlock;
  Require(one_length || more.lengths.size() == more.displacements.size(),
          "there must be one block length for each displacement");
  BlockList blocks;
  for (std::size_t i = 0; i < more.displacements.size(); ++i) {
    blocks.Add(old, one_length ? event.block_length : more.lengths[i],
               CheckedProduct(more.displacements[i], unit));
  }
  Datatype type = blocks.Build();
  type.basic = old.basic;
  return type;
}

Datatype Struct(const Details& more, const std::function<const Datatype&(Handle)>& find) {
  Require(more.lengths.size() == more.handles.size() &&
              more.displacements.size() == more.handles.size(),
          "there must be one block length and one displacement for each type");
  BlockList blocks;
  for (std::size_t i = 0; i < more.handles.size(); ++i) {
    blocks.Add(find(more.handles[i]), more.lengths[i], more.displacements[i]);
  }
  Datatype type = blocks.Build();
  if (!type.explicit_bounds) {
    type.extent = Narrow(CeilingQuotient(type.extent, type.alignment) * type.alignment);
  }
  return type;
}

// The indices of one dimension of an array: `blocks` runs of `length`, then a run of `tail`.
struct Dimension {
  std::int64_t size = 0;
  std::int64_t start = 0;
  std::int64_t length = 0;
  std::int64_t blocks = 1;
  std::int64_t step = 0;
  std::int64_t tail = 0;
};

Datatype Array(Datatype type, std::vector<Dimension> dimensions, const Event& event) {
  Require(!dimensions.empty(), "an array needs at least one dimension");
  if (!event.Has(flag::kFortranOrder)) std::reverse(dimensions.begin(), dimensions.end());
  for (const auto& [size, start, length, blocks, step, tail] : dimensions) {
    const std::int64_t extent = CheckedProduct(size, type.extent);
    const ByteSet parts[] = {
        type.Select(start * type.extent, length).Repeated(blocks, step * type.extent),
        tail == 0 ? ByteSet() : type.Select((start + blocks * step) * type.extent, tail),
    };
    type.bytes = ByteSet::Concatenate(parts);
    type.size = type.bytes.size();
    type = Resized(std::move(type), 0, extent);
  }
  return type;
}

Datatype Subarray(const Datatype& old, const Event& event) {
  const Details& more = event.more();
  Require(
      more.lengths.size() == more.sizes.size() && more.displacements.size() == more.sizes.size(),
      "there must be one subsize and one start for each size");
  std::vector<Dimension> dimensions;
  for (std::size_t i = 0; i < more.sizes.size(); ++i) {
    const Dimension dimension{
        .size = more.sizes[i], .start = more.displacements[i], .length = more.lengths[i]};
    Require(dimension.start >= 0 && dimension.length >= 0 &&
                Wide{dimension.start} + dimension.length <= dimension.size,
            "the subarray does not lie within the array");
    dimensions.push_back(dimension);
  }
  return Array(old, std::move(dimensions), event);
}

// What the process at `coordinate` gets when blocks are dealt out in turn.
Dimension Dealt(std::int64_t size, std::int64_t block, std::int64_t processes,
                std::int64_t coordinate) {
  Require(size >= 0 && (block > 0 || size == 0), "a size is negative, or a block is empty");
  const Wide start = Wide{block} * coordinate;
  if (size == 0 || start >= size) return {.size = size};
  const Wide step = std::min<Wide>(Wide{block} * processes, size);
  const Wide begun = CeilingQuotient(size - start, step);
  const Wide last = size - start - (begun - 1) * step;
  const Wide length = std::min(block, size);
  return {.size = size,
          .start = Narrow(start),
          .length = Narrow(length),
          .blocks = Narrow(last < length ? begun - 1 : begun),
          .step = Narrow(step),
          .tail = Narrow(last < length ? last : 0)};
}

Datatype DistributedArray(const Datatype& old, const Event& event) {
  const Details& more = event.more();
  Require(more.lengths.size() == more.sizes.size() && more.grid.size() == more.sizes.size(),
          "there must be one grid size and one block size for each size");
  std::vector<Dimension> dimensions(more.sizes.size());
  std::int64_t rank = event.peer;
  Require(rank >= 0, "the rank is not in the process grid");
  // The grid is in row-major order, whatever the order of the array.
  for (std::size_t i = dimensions.size(); i-- > 0;) {
    Require(more.grid[i] > 0, "a dimension of the process grid is empty");
    dimensions[i] = Dealt(more.sizes[i], more.lengths[i], more.grid[i], rank % more.grid[i]);
    rank /= more.grid[i];
  }
  Require(rank == 0, "the rank is not in the process grid");
  return Array(old, std::move(dimensions), event);
}

Datatype Derive(const Datatype& old, const Event& event) {
  switch (event.op) {
    case Op::kTypeContiguous:
      return Contiguous(old, event.count);
    case Op::kTypeVector:
      return Vector(old, event, old.extent);
    case Op::kTypeHvector:
      return Vector(old, event, 1);
    case Op::kTypeIndexed:
    case Op::kTypeIndexedBlock:
      return Indexed(old, event, old.extent);
    case Op::kTypeHindexed:
    case Op::kTypeHindexedBlock:
      return Indexed(old, event, 1);
    case Op::kTypeSubarray:
      return Subarray(old, event);
    case Op::kTypeDarray:
      return DistributedArray(old, event);
    case Op::kTypeResized:
      return Resized(old, event.offset, event.size);
    case Op::kTypeDup:
      return old;
    default:
      throw std::invalid_argument("the call is not a datatype constructor");
  }
}

}  // namespace

ByteSet Datatype::Select(std::int64_t address, std::int64_t count) const {
  if (count <= 0 || size == 0) return {};
  if (bytes.contiguous() && (extent == size || count == 1)) {
    const std::int64_t begin = CheckedSum(address, bytes.begin());
    return {begin, CheckedSum(begin, CheckedProduct(size, count))};
  }
  return bytes.Shifted(address).Repeated(count, extent);
}

Datatype BuildDatatype(const Event& constructor,
                       const std::function<const Datatype&(Handle)>& find) {
  Datatype type = constructor.op == Op::kTypeStruct ? Struct(constructor.more(), find)
                                                    : Derive(find(constructor.type), constructor);
  if (constructor.Has(flag::kHasSize)) {
    type.lower_bound = constructor.offset;
    type.extent = constructor.size;
  }
  return type;
}

}  // namespace rmacheck
