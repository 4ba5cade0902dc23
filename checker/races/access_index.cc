#include "checker/races/access_index.h"

#include <bit>
#include <utility>

#include "sim/core/hash.h"

namespace rmacheck {
namespace {

// Each is searched, so further strides go by their extents alone.
constexpr std::ptrdiff_t kMostStridedGrids = 64;
constexpr std::size_t kFewOpen = 32;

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
  return sim::Hash(access.space, access.bytes.begin(), access.bytes.end(), access.place.rank,
                   access.place.site, access.kind.writes);
}

AccessIndex::Shape AccessIndex::ShapeOf(const sim::Access& access) const {
  const ByteSet& bytes = access.bytes;
  Shape shape{.writes = access.kind.writes, .extent_bits = BitsFor(bytes.end() - bytes.begin())};
  if (const std::optional<Comb> comb = bytes.contiguous() ? std::nullopt : bytes.AsComb()) {
    shape.stride = comb->stride;
    shape.width_bits = BitsFor(comb->width);
  }
  if (access.kind.Has(sim::trait::kAtomic)) shape.atomic = sim::AtomicKindOf(access);
  shape.of_loads_or_stores = sim::IsLoadOrStore(access.kind);
  // In a shared window, the locks of different targets cover the same memory.
  if (access.kind.role == sim::Role::kTarget && !has_threads_ &&
      access.space < std::ssize(memories_))
    shape.lock = access.kind.lock;
  return shape;
}

void AccessIndex::NoteOpen(Grid& grid, Id id) {
  if (grid.shape.lock == sim::LockMode::kNone || (!grid.open.empty() && grid.open.back() == id))
    return;
  if (grid.open.size() > grid.open_before_pruning) PruneOpen(grid, nodes_[id].past.access.space);
  grid.open.push_back(id);
}

void AccessIndex::PruneOpen(Grid& grid, sim::Space space) {
  std::erase_if(grid.open, [&](Id id) {
    const Node& node = nodes_[id];
    return node.past.end || node.extent == ByteRange() || node.grid != grid.position ||
           node.past.access.space != space;
  });
  std::ranges::sort(grid.open);
  grid.open.erase(std::unique(grid.open.begin(), grid.open.end()), grid.open.end());
  grid.open_before_pruning = 2 * grid.open.size() + kFewOpen;
}

bool AccessIndex::HasFewOpen(Grid& grid, sim::Space space) {
  // In a long epoch, the newest has not ended either.
  if (grid.open.size() > kFewOpen && !nodes_[grid.open.back()].past.end) return false;
  if (!grid.open.empty()) PruneOpen(grid, space);
  return grid.open.size() <= kFewOpen;
}

AccessIndex::Lane::Lane(AccessIndex& index, const sim::Access& like, ByteRange extent)
    : nodes_(index.nodes_.data()) {
  const Shape shape = index.ShapeOf(like);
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

std::vector<AccessIndex::Id> AccessIndex::ListNear(sim::Space space, const ByteSet& bytes) {
  std::vector<Id> near;
  for (const Grid& grid : GridsOf(space)) {
    if (bytes.end() <= grid.low || grid.high <= bytes.begin()) continue;
    const std::int64_t cell = std::int64_t{1} << std::min(grid.shape.extent_bits, 60);
    Search(grid, grid.shape.stride != 0 ? bytes : ByteSet(bytes.begin() - cell, bytes.end() + cell),
           [&](Id id) { near.push_back(id); });
  }
  return near;
}

AccessIndex::Grid& AccessIndex::GridFor(sim::Space space, Shape shape) {
  std::vector<Grid>& grids = GridsOf(space);
  for (Grid& grid : grids) {
    if (grid.shape == shape) return grid;
  }
  const auto is_strided = [](const Grid& grid) { return grid.shape.stride != 0; };
  if (shape.stride != 0 && std::ranges::count_if(grids, is_strided) >= kMostStridedGrids)
    return GridFor(space, {shape.writes, shape.extent_bits, 0, 0, shape.atomic,
                           shape.of_loads_or_stores, shape.lock});
  return grids.emplace_back(Grid{shape, static_cast<std::uint32_t>(grids.size())});
}

void AccessIndex::MakeRoomIn(Grid& grid) {
  if (2 * grid.count < grid.heads.size()) return;
  grid.bucket_bits += 2;
  Rebuild(grid, [](const PastAccess&) { return false; });
}

AccessIndex::Id AccessIndex::Add(Grid& grid, const sim::Access& access) {
  MakeRoomIn(grid);
  Id id = static_cast<Id>(nodes_.size());
  if (unused_.empty()) {
    nodes_.emplace_back();
  } else {
    id = unused_.back();
    unused_.pop_back();
  }
  nodes_[id].past = {.access = access};
  nodes_[id].extent = {access.bytes.begin(), access.bytes.end()};
  Link(grid, id);
  return id;
}

AccessIndex::Id AccessIndex::NewestInHotBucket(const sim::Access& access) const {
  const auto found = hot_buckets_.find(KeyInHotBucket(access));
  return found == hot_buckets_.end() ? kNone : found->second;
}

AccessIndex::Id AccessIndex::AddToHotBucket(Grid& grid, const sim::Access& access) {
  grid.has_hot_buckets = true;
  return hot_buckets_[KeyInHotBucket(access)] = Add(grid, access);
}

void AccessIndex::Release(Id id) {
  nodes_[id] = {};
  unused_.push_back(id);
}

void AccessIndex::UnlinkEmptied(Id& head) {
  for (Id* link = &head; *link != kNone;) {
    Node& node = nodes_[*link];
    if (node.extent == ByteRange()) {
      *link = node.next;
    } else {
      link = &node.next;
    }
  }
}

void AccessIndex::Erase(Id id) {
  Node& node = nodes_[id];
  Grid& grid = GridsOf(node.past.access.space)[node.grid];
  Id& head = grid.heads[grid.Bucket(grid.CellOf(std::exchange(node.extent, {}).begin))];
  UnlinkEmptied(head);
  if (--grid.count == 0) grid.low = grid.high = 0;
  Release(id);
}

void AccessIndex::Narrow(sim::Space space, std::span<const Narrowing> narrowings) {
  std::vector<std::pair<std::uint32_t, std::size_t>> buckets;
  for (const Narrowing& each : narrowings) {
    Node& node = nodes_[each.id];
    Grid& grid = GridsOf(space)[node.grid];
    buckets.emplace_back(node.grid, grid.Bucket(grid.CellOf(node.extent.begin)));
    node.extent = {};
    --grid.count;
  }
  std::ranges::sort(buckets);
  buckets.erase(std::unique(buckets.begin(), buckets.end()), buckets.end());
  for (const auto& [grid, bucket] : buckets) UnlinkEmptied(GridsOf(space)[grid].heads[bucket]);
  for (const auto& [id, extent] : narrowings) {
    if (extent.begin >= extent.end) {
      Release(id);
      continue;
    }
    // What is left has all sizes, and would otherwise make many grids.
    Shape shape = ShapeOf(nodes_[id].past.access);
    shape.extent_bits =
        std::min(shape.extent_bits, (BitsFor(extent.end - extent.begin) + 2) / 3 * 3);
    Grid& grid = GridFor(space, shape);
    MakeRoomIn(grid);
    nodes_[id].extent = extent;
    Link(grid, id);
  }
}

void AccessIndex::Link(Grid& grid, Id id) {
  const ByteRange extent = nodes_[id].extent;
  const sim::ContextId window = nodes_[id].past.access.kind.object;
  grid.sole_window = grid.count == 0 || grid.sole_window == window ? window : sim::kNoContext;
  const Rank process = nodes_[id].past.access.place.process;
  grid.sole_process = grid.count == 0 || grid.sole_process == process ? process : -1;
  const Cell cell = grid.CellOf(extent.begin);
  grid.low = grid.count == 0 ? extent.begin : std::min(grid.low, extent.begin);
  grid.high = grid.count == 0 ? extent.end : std::max(grid.high, extent.end);
  grid.straddles |= (extent.end - 1) >> grid.shape.extent_bits != cell.row;
  ++grid.count;
  nodes_[id].grid = grid.position;
  nodes_[id].next = std::exchange(grid.heads[grid.Bucket(cell)], id);
  if (!nodes_[id].past.end) NoteOpen(grid, id);
}

void AccessIndex::Rebuild(Grid& grid, const std::function<bool(const PastAccess&)>& spent) {
  std::vector<Id> kept;
  for (const Id head : grid.heads) {
    for (Id id = head, next = kNone; id != kNone; id = next) {
      next = nodes_[id].next;
      spent(nodes_[id].past) ? Release(id) : kept.push_back(id);
    }
  }
  while (grid.bucket_bits > 2 && (std::size_t{1} << grid.bucket_bits) > 16 * kept.size()) {
    --grid.bucket_bits;
  }
  grid.heads.assign(std::size_t{1} << grid.bucket_bits, kNone);
  grid.count = 0;
  grid.straddles = false;
  grid.open.clear();
  for (auto id = kept.rbegin(); id != kept.rend(); ++id) Link(grid, *id);
}

void AccessIndex::EraseIf(const std::function<bool(const PastAccess&)>& spent) {
  const auto prune = [&](std::vector<Grid>& grids) {
    std::size_t kept = 0;
    for (std::size_t position = 0; position < grids.size(); ++position) {
      grids[position].position = static_cast<std::uint32_t>(kept);
      Rebuild(grids[position], spent);
      if (grids[position].count > 0) std::swap(grids[kept++], grids[position]);
    }
    grids.resize(kept);
  };
  for (std::vector<Grid>& grids : memories_) prune(grids);
  for (auto& [space, grids] : other_spaces_) prune(grids);
  std::erase_if(other_spaces_, [](const auto& entry) { return entry.second.empty(); });
  std::erase_if(hot_buckets_,
                [&](const auto& bucket) { return nodes_[bucket.second].extent == ByteRange(); });
}

}  // namespace rmacheck
