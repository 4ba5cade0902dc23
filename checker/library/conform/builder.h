// Puts a Program together.
#pragma once

#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "checker/library/conform/program.h"
#include "traces/layout/datatype.h"

namespace rmacheck::conform {

std::shared_ptr<const Details> Share(Details details);
// The group of MPI_COMM_WORLD.
std::vector<std::int64_t> AllRanks(Rank ranks);

class Builder {
 public:
  explicit Builder(Rank ranks) : program_{.ranks = ranks}, tops_(ranks, kMemoryStart) {}

  [[nodiscard]] Rank ranks() const { return program_.ranks; }
  [[nodiscard]] std::size_t size() const { return program_.events.size(); }
  [[nodiscard]] std::int64_t MemoryOf(Rank rank) const { return tops_[rank] - kMemoryStart; }
  // Of all ranks, and without the gaps of sparse buffers.
  [[nodiscard]] std::int64_t used_memory() const { return used_memory_; }
  Program Take() && { return std::move(program_); }

  Handle NewHandle() { return next_handle_++; }
  void Add(Rank rank, Event event);
  void AddEverywhere(const Event& event);
  void Barrier() { AddEverywhere({.op = Op::kBarrier, .object = kCommWorld}); }

  // The rank builds and commits the type.
  Handle DefineType(Rank rank, Event constructor);
  [[nodiscard]] const Datatype& TypeOf(Handle type) const;
  void FreeTypes();

  // With room on both sides, at `offset` bytes from a multiple of `alignment`.
  std::int64_t Allocate(Rank rank, std::int64_t size, std::int64_t offset = 0,
                        std::int64_t alignment = kAlignment);
  std::int64_t AllocateBuffer(Rank rank, std::int64_t count, Handle type, std::int64_t offset = 0);
  // Where a block that MPI allocates is said to lie.
  std::int64_t AllocateInLibrary(std::int64_t size);

  // Valid elements of a basic type, on which `reduction` does not overflow. Any bytes for
  // kNullHandle.
  std::string Values(Handle type, std::int64_t size, Reduction reduction = Reduction::kReplace);

  // Stray writes this close to an allocation are seen.
  static constexpr std::int64_t kGuard = 16;

 private:
  static constexpr std::int64_t kAlignment = 64;

  Program program_;
  std::vector<std::int64_t> tops_;
  std::int64_t used_memory_ = 0;
  std::int64_t library_top_ = kLibraryMemoryStart;
  Handle next_handle_ = kFirstUserHandle;
  std::map<Handle, std::pair<Rank, Datatype>> types_;
  std::mt19937 random_;  // NOLINT(cert-msc51-cpp): equal recipes give equal programs
};

// The bytes of `set`, from its first to its last, with `data` in its places and zeros between.
std::string Spread(const ByteSet& set, std::string_view data);

// Whether its gaps are too wide to be copied along with it.
bool IsSparse(const ByteSet& set);
// Data for a reproducer that has to be short repeats after this many bytes of memory. That is a
// whole number of any basic elements, but no power of two.
inline constexpr std::int64_t kPeriod = 96;
// What one period holds, if `set` is longer than that and all its data fits one.
std::optional<std::string> PeriodOf(const ByteSet& set, std::string_view data);

}  // namespace rmacheck::conform
