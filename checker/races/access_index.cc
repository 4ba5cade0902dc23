#include "checker/races/access_index.h"

#include <bit>
#include <utility>

#include "sim/core/hash.h"

namespace rmacheck {
namespace {

int BitsFor(std::int64_t size) { return std::bit_width(static_cast<std::uint64_t>(size - 1)); }

}  // namespace

AccessIndex::Phases AccessIndex::Grid::PhasesNear(const ByteSet& bytes) const {
  const std::int64_t cell_width = std::int64_t{1} << shape.width_bits;
  const std::int64_t period = (shape.stride + cell_width - 1) >> shape.width_bits;
  const std::optional<Comb> comb = bytes.contiguous() ? std::nullopt : bytes.AsComb();
  const std::int64_t width =
      comb && comb->stride % shape.stride == 0 ? comb->width : bytes.end() - bytes.begin();
  // One cell more, as the last cell of the period may be narrow.
  const std::int64_t count = ((width + cell_width - 1) >> shape.width_bits) + 3;
  if (count >= period) return {0, period, period};
  return {PhaseOf(bytes.begin() - cell_width + 1) >> shape.width_bits, count, period};
}

std::uint64_t AccessIndex::KeyInHotBucket(const sim::Access& access) {
  return sim::Hash(access.space, access.bytes.begin(), access.place.rank, access.place.site);
}

AccessIndex::Shape AccessIndex::ShapeOf(const sim::Access& access) {
  const ByteSet& bytes = access.bytes;
  Shape shape{.writes = access.kind.writes, .extent_bits = BitsFor(bytes.end() - bytes.begin())};
  if (const std::optional<Comb> comb = bytes.contiguous() ? std::nullopt : bytes.AsComb()) {
    shape.stride = comb->stride;
    shape.width_bits = BitsFor(comb->width);
  }
  shape.atomic = sim::AtomicKindOf(access);
  return shape;
}

AccessIndex::Lane::Lane(AccessIndex& index, const sim::Access& like, ByteRange extent)
    : nodes_(index.nodes_.data()) {
  const Shape shape = ShapeOf(like);
  for (const Grid& grid : index.GridsOf(like.space)) {
    if (grid.shape == shape && !grid.straddles) {
      grid_ = &grid;
    } else if ((grid.shape.writes || shape.writes) && grid.low < extent.end &&
               extent.begin < grid.high) {
      grid_ = nullptr;
      return;
    }
  }
}

AccessIndex::Grid& AccessIndex::GridFor(const sim::Access& access) {
  const Shape shape = ShapeOf(access);
  std::vector<Grid>& grids = GridsOf(access.space);
  for (Grid& grid : grids) {
    if (grid.shape == shape) return grid;
  }
  return grids.emplace_back(Grid{.shape = shape});
}

AccessIndex::Id AccessIndex::Add(Grid& grid, const sim::Access& access) {
  if (2 * grid.count >= grid.heads.size()) {
    grid.bucket_bits += 2;
    Rebuild(grid, [](const PastAccess&) { return false; });
  }
  Id id = static_cast<Id>(nodes_.size());
  if (unused_.empty()) {
    nodes_.emplace_back();
  } else {
    id = unused_.back();
    unused_.pop_back();
  }
  nodes_[id].past = {.access = access};
  Link(grid, id);
  return id;
}

AccessIndex::Id AccessIndex::NewestInHotBucket(const sim::Access& access) const {
  const auto found = hot_buckets_.find(KeyInHotBucket(access));
  return found == hot_buckets_.end() ? kNone : found->second;
}

AccessIndex::Id AccessIndex::AddToHotBucket(Grid& grid, const sim::Access& access) {
  grid.has_hot_buckets = true;
  const Id id = Add(grid, access);
  Id& newest = hot_buckets_.try_emplace(KeyInHotBucket(access), kNone).first->second;
  nodes_[id].older = std::exchange(newest, id);
  return id;
}

void AccessIndex::ThinHotBuckets(const std::function<bool(const PastAccess&)>& spent) {
  for (auto& [key, newest] : hot_buckets_) {
    for (Id* link = &newest; *link != kNone;) {
      Node& node = nodes_[*link];
      if (spent(node.past)) {
        *link = node.older;
      } else {
        link = &node.older;
      }
    }
  }
  std::erase_if(hot_buckets_, [](const auto& bucket) { return bucket.second == kNone; });
}

void AccessIndex::Link(Grid& grid, Id id) {
  const ByteSet& bytes = nodes_[id].past.access.bytes;
  const sim::ContextId window = nodes_[id].past.access.kind.object;
  grid.sole_window = grid.count == 0 || grid.sole_window == window ? window : sim::kNoContext;
  const Cell cell = grid.CellOf(bytes.begin());
  grid.low = grid.count == 0 ? bytes.begin() : std::min(grid.low, bytes.begin());
  grid.high = grid.count == 0 ? bytes.end() : std::max(grid.high, bytes.end());
  grid.straddles |= (bytes.end() - 1) >> grid.shape.extent_bits != cell.row;
  ++grid.count;
  nodes_[id].next = std::exchange(grid.heads[grid.Bucket(cell)], id);
}

void AccessIndex::Rebuild(Grid& grid, const std::function<bool(const PastAccess&)>& spent) {
  std::vector<Id> kept;
  for (const Id head : grid.heads) {
    for (Id id = head; id != kNone; id = nodes_[id].next) {
      const bool drop = spent(nodes_[id].past);
      if (drop) nodes_[id].past = {};
      (drop ? unused_ : kept).push_back(id);
    }
  }
  while (grid.bucket_bits > 2 && (std::size_t{1} << grid.bucket_bits) > 16 * kept.size()) {
    --grid.bucket_bits;
  }
  grid.heads.assign(std::size_t{1} << grid.bucket_bits, kNone);
  grid.count = 0;
  grid.straddles = false;
  for (auto id = kept.rbegin(); id != kept.rend(); ++id) Link(grid, *id);
}

void AccessIndex::EraseIf(const std::function<bool(const PastAccess&)>& spent) {
  ThinHotBuckets(spent);
  const auto prune = [&](std::vector<Grid>& grids) {
    for (Grid& grid : grids) Rebuild(grid, spent);
    std::erase_if(grids, [](const Grid& grid) { return grid.count == 0; });
  };
  for (std::vector<Grid>& grids : memories_) prune(grids);
  for (auto& [space, grids] : other_spaces_) prune(grids);
  std::erase_if(other_spaces_, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace rmacheck
