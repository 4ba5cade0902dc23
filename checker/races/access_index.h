// The accesses that can still race, found by the bytes that they touch.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "checker/races/race.h"
#include "sim/core/access.h"
#include "sim/core/conflict.h"

namespace rmacheck {

// A hashed grid for each size of access, so that a search meets only its neighbours, whatever the
// sizes. Strided accesses have a second coordinate, their phase, which keeps columns apart.
class AccessIndex {
 public:
  using Id = std::uint32_t;
  static constexpr Id kNone = ~Id{0};

  // Without threads, what a process has completed comes before all its later accesses.
  explicit AccessIndex(Rank ranks, bool has_threads = true)
      : memories_(ranks), has_threads_(has_threads) {}

  PastAccess& operator[](Id id) { return nodes_[id].past; }
  // Where the access is looked for. It is the hull of its bytes, unless it has been narrowed.
  [[nodiscard]] ByteRange ExtentOf(Id id) const { return nodes_[id].extent; }
  [[nodiscard]] std::size_t size() const { return nodes_.size() - unused_.size(); }

  // Calls visit(const PastAccess&) for each access whose extent meets that of `access`, where one
  // of the two writes. It may pass over those that cannot conflict with it. Returns how many
  // accesses it has looked at.
  template <typename Visit>
  std::size_t ForEachNear(const sim::Access& access, const Visit& visit) {
    std::size_t seen = 0;
    for (Grid& grid : GridsOf(access.space)) {
      if ((!grid.shape.writes && !access.kind.writes) || access.bytes.end() <= grid.low ||
          grid.high <= access.bytes.begin() || grid.IsHarmlessTo(access))
        continue;
      if (grid.IsLockedAgainst(access) && HasFewOpen(grid, access.space)) {
        for (const Id id : grid.open) {
          if (nodes_[id].extent.Overlaps({access.bytes.begin(), access.bytes.end()}))
            visit(nodes_[id].past);
        }
      } else {
        seen += Search(grid, access.bytes, [&](Id id) { visit(nodes_[id].past); });
      }
    }
    return seen;
  }
  // All that a search for `bytes` may look at, also those that only share its cells.
  std::vector<Id> ListNear(sim::Space space, const ByteSet& bytes);

  // False only if no write's extent meets `range`.
  bool MayHaveWrite(sim::Space space, ByteRange range) {
    return std::ranges::any_of(GridsOf(space), [&](const Grid& grid) {
      return grid.shape.writes && grid.low < range.end && range.begin < grid.high;
    });
  }

  // An access of the same rank and site to the same bytes that is_duplicate(const PastAccess&)
  // accepts. If it finds none, it adds `access` and sets `added`.
  template <typename IsDuplicate>
  Id FindOrAdd(const sim::Access& access, const IsDuplicate& is_duplicate, bool& added) {
    Grid& grid = GridFor(access);
    const auto fits = [&](Id id) {
      return nodes_[id].extent == ByteRange{access.bytes.begin(), access.bytes.end()} &&
             nodes_[id].past.access.bytes == access.bytes && is_duplicate(nodes_[id].past);
    };
    if (grid.has_hot_buckets) {
      const Id id = NewestInHotBucket(access);
      if (id != kNone && nodes_[id].past.access.space == access.space && fits(id)) return id;
    }
    Id id = grid.heads[grid.Bucket(grid.CellOf(access.bytes.begin()))];
    for (int patience = kLongestChain; id != kNone && patience-- > 0; id = nodes_[id].next) {
      if (fits(id)) return id;
    }
    added = true;
    return id == kNone ? Add(grid, access) : AddToHotBucket(grid, access);
  }

  // An access that had ended stands for a new one.
  void Reopen(Id id) {
    const sim::Access& access = nodes_[id].past.access;
    if (access.kind.lock != sim::LockMode::kNone)
      NoteOpen(GridsOf(access.space)[nodes_[id].grid], id);
  }

  // A quick way to the accesses like one, for a series of them.
  class Lane;

  struct Narrowing {
    Id id = kNone;
    ByteRange extent;
  };
  // Each access is from now on found only within its new extent, and is erased if that is empty.
  // They lie in one space. One that is strided can only be erased.
  void Narrow(sim::Space space, std::span<const Narrowing> narrowings);

  void Erase(Id id);
  void EraseIf(const std::function<bool(const PastAccess&)>& spent);

 private:
  static constexpr int kLongestChain = 32;

  struct Node {
    Id next = kNone;
    std::uint32_t grid = 0;  // its position among those of the space
    ByteRange extent;        // empty if it is in no grid
    PastAccess past;
  };

  struct Shape {
    bool writes = false;
    int extent_bits = 0;
    std::int64_t stride = 0;  // 0 if it has none
    int width_bits = 0;
    std::optional<sim::AtomicKind> atomic;
    bool of_loads_or_stores = false;
    sim::LockMode lock = sim::LockMode::kNone;  // of the epoch of an operation at its target

    bool operator==(const Shape&) const = default;
  };

  struct Cell {
    std::int64_t row = 0;
    std::int64_t phase = 0;

    bool operator==(const Cell&) const = default;
  };

  // The phases from `first`, wrapping round at the stride.
  struct Phases {
    std::int64_t first = 0;
    std::int64_t count = 1;
    std::int64_t period = 1;
  };

  struct Grid {
    Shape shape;
    std::uint32_t position = 0;
    std::int64_t low = 0;
    std::int64_t high = 0;
    bool straddles = false;  // some access reaches into the row after its own
    bool has_hot_buckets = false;
    sim::ContextId sole_window = sim::kNoContext;
    Rank sole_process = -1;
    std::size_t count = 0;
    int bucket_bits = 2;
    std::vector<Id> heads = std::vector<Id>(4, kNone);
    // Under a lock: those that have not ended, and perhaps others.
    std::vector<Id> open;
    std::size_t open_before_pruning = 0;

    // Then only its own process's accesses can race with it, and only those that have not ended.
    [[nodiscard]] bool IsLockedAgainst(const sim::Access& access) const {
      return access.kind.role == sim::Role::kTarget && sole_window == access.kind.object &&
             sim::Excludes(shape.lock, access.kind.lock);
    }

    [[nodiscard]] Cell CellOf(std::int64_t address) const {
      return {address >> shape.extent_bits,
              shape.stride == 0 ? 0 : PhaseOf(address) >> shape.width_bits};
    }
    [[nodiscard]] std::int64_t PhaseOf(std::int64_t address) const {
      return (address % shape.stride + shape.stride) % shape.stride;
    }
    // Neighbouring cells get neighbouring buckets, which the processor's cache likes.
    [[nodiscard]] std::size_t Bucket(Cell cell) const {
      constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
      const std::uint64_t key = static_cast<std::uint64_t>(cell.row) + cell.phase * kOdd;
      return (key + (((key >> bucket_bits) * kOdd) >> 32)) & (heads.size() - 1);
    }
    [[nodiscard]] Phases PhasesNear(const ByteSet& bytes) const;
    [[nodiscard]] bool IsHarmlessTo(const sim::Access& access) const {
      if (shape.of_loads_or_stores)
        return sim::IsLoadOrStore(access.kind) && sole_process == access.place.process;
      return shape.atomic && sim::NeverConflict(*shape.atomic, sole_window, access.kind) &&
             sim::AtomicKindOf(access);
    }
  };

  template <typename Visit>
  std::size_t Search(const Grid& grid, const ByteSet& bytes, const Visit& visit) {
    const ByteRange hull{bytes.begin(), bytes.end()};
    std::size_t seen = 0;
    const int bits = grid.shape.extent_bits;
    const std::int64_t reach = grid.straddles ? (std::int64_t{1} << bits) - 1 : 0;
    const std::int64_t first = std::max(bytes.begin() - reach, grid.low) >> bits;
    const std::int64_t last = (std::min(bytes.end(), grid.high) - 1) >> bits;
    const Phases phases = grid.shape.stride == 0 ? Phases{} : grid.PhasesNear(bytes);
    std::int64_t cells = 0;
    if (__builtin_mul_overflow(last - first + 1, phases.count, &cells) ||
        cells > std::ssize(grid.heads)) {
      for (const Id head : grid.heads) {
        for (Id id = head; id != kNone; id = nodes_[id].next, ++seen) {
          if (nodes_[id].extent.Overlaps(hull)) visit(id);
        }
      }
      return seen;
    }
    for (std::int64_t row = first; row <= last; ++row) {
      for (std::int64_t step = 0; step < phases.count; ++step) {
        const std::int64_t phase = phases.first + step;
        const Cell cell{row, phase < phases.period ? phase : phase - phases.period};
        for (Id id = grid.heads[grid.Bucket(cell)]; id != kNone; id = nodes_[id].next, ++seen) {
          const ByteRange other = nodes_[id].extent;
          if (other.Overlaps(hull) && grid.CellOf(other.begin) == cell) visit(id);
        }
      }
    }
    return seen;
  }

  std::vector<Grid>& GridsOf(sim::Space space) {
    return space < std::ssize(memories_) ? memories_[space] : other_spaces_[space];
  }
  static std::uint64_t KeyInHotBucket(const sim::Access& access);
  [[nodiscard]] Shape ShapeOf(const sim::Access& access) const;
  void NoteOpen(Grid& grid, Id id);
  void PruneOpen(Grid& grid, sim::Space space);
  bool HasFewOpen(Grid& grid, sim::Space space);
  Grid& GridFor(const sim::Access& access) { return GridFor(access.space, ShapeOf(access)); }
  Grid& GridFor(sim::Space space, Shape shape);
  void MakeRoomIn(Grid& grid);
  Id Add(Grid& grid, const sim::Access& access);
  [[nodiscard]] Id NewestInHotBucket(const sim::Access& access) const;
  Id AddToHotBucket(Grid& grid, const sim::Access& access);
  void Release(Id id);
  void UnlinkEmptied(Id& head);
  void Link(Grid& grid, Id id);
  void Rebuild(Grid& grid, const std::function<bool(const PastAccess&)>& spent);

  std::vector<Node> nodes_;
  std::vector<Id> unused_;

  std::vector<std::vector<Grid>> memories_;
  bool has_threads_;
  std::unordered_map<sim::Space, std::vector<Grid>> other_spaces_;
  // Where many ranks touch the same bytes, each finds the newest of its own accesses here.
  // An entry may be out of date.
  std::unordered_map<std::uint64_t, Id> hot_buckets_;
};

// It is valid until the index is added to.
class AccessIndex::Lane {
 public:
  // For contiguous accesses of the space, size and direction of `like`, within `extent`.
  Lane(AccessIndex& index, const sim::Access& like, ByteRange extent);

  void Prefetch(std::int64_t begin) const {
    if (grid_ == nullptr) return;
    const Id id = grid_->heads[grid_->Bucket({begin >> grid_->shape.extent_bits})];
    if (id == kNone) return;
    const auto* node = reinterpret_cast<const char*>(&nodes_[id]);
    for (std::size_t offset = 0; offset < sizeof(Node); offset += 64)
      __builtin_prefetch(node + offset);
  }

  // The access to just these bytes, if it is quickly seen that no other is near.
  [[nodiscard]] Id SoleAt(std::int64_t begin, std::int64_t end) const {
    if (grid_ == nullptr) return kNone;
    const std::int64_t row = begin >> grid_->shape.extent_bits;
    if ((end - 1) >> grid_->shape.extent_bits != row) return kNone;
    Id sole = kNone;
    for (Id id = grid_->heads[grid_->Bucket({row})]; id != kNone; id = nodes_[id].next) {
      if (!nodes_[id].extent.Overlaps({begin, end})) continue;
      const ByteSet& other = nodes_[id].past.access.bytes;
      if (sole != kNone || other.begin() != begin || other.end() != end || !other.contiguous() ||
          nodes_[id].extent != ByteRange{begin, end})
        return kNone;
      sole = id;
    }
    return sole;
  }

 private:
  const Node* nodes_;
  const Grid* grid_ = nullptr;  // null if others have to be searched too
};

}  // namespace rmacheck
