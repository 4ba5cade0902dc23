// Finds, in one pass, the conflicting accesses that forced order and locks do not keep apart.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "checker/races/access_index.h"
#include "checker/races/address_shard.h"
#include "checker/races/thinning.h"
#include "checker/replay/series.h"
#include "sim/core/conflict.h"
#include "sim/core/state.h"

namespace rmacheck {

// A run of up to this many calls is searched whole, so that finding nothing is a proof. That takes
// every pair of accesses.
inline constexpr std::int64_t kWholeRun = 10'000;

class RaceDetector {
 public:
  // It thins what it remembers once `calls_before_thinning` calls have been made.
  RaceDetector(const sim::State& state, const AddressShard& shard,
               std::int64_t calls_before_thinning, std::function<void(const Race&)> report);

  void Began(const sim::Access& access, const sim::StartClocks& past, const sim::Holds& holds);
  // Takes the calls up to the first that has to be compared with another, and returns how many.
  std::size_t BeganWithoutRace(const replay::Series& series);
  void Completed(sim::CompletionGroup completion, sim::Stamp when, const sim::Holds& holds);
  void Renewed(sim::Space space, ByteRange range);
  void Saw(const sim::Access& fetch, const sim::Clock& updates);
  void Polled(const sim::Access& load, bool waited);
  // Between calls, when the state accounts for every access that has yet to begin.
  void Tidy() {
    if (crowd_) ThinCrowd();
    if (index_.size() > size_before_forgetting_) ForgetThePast();
  }
  void Finish();
  [[nodiscard]] std::int64_t kept() const { return static_cast<std::int64_t>(index_.size()); }

 private:
  // Reads of a rank's own buffers that end together. Most are over before any write comes near,
  // and then they never have to be filed.
  struct UnfiledReads {
    struct Run {
      sim::Access first;
      std::size_t repeats = 0;  // by the calls that follow, in a series
    };

    std::vector<Run> runs;
    std::vector<std::int64_t> repeats;  // where each begins
    ByteRange extent;

    void Clear() {
      runs.clear();
      repeats.clear();
    }
  };

  // Where a search has met many accesses.
  struct Crowd {
    sim::Space space = 0;
    ByteSet bytes;
  };

  // A search that looks at more accesses has met a crowd.
  static constexpr std::size_t kLargestGroup = 12;

  void NoteSearch(const sim::Access& access, std::size_t seen) {
    if (seen > kLargestGroup) NoteEffort(access, seen);
  }
  void NoteEffort(const sim::Access& access, std::size_t effort);
  void ThinCrowd();
  void SawInShmem(const sim::Access& fetch, const sim::Clock& updates);
  [[nodiscard]] bool IsOfSoleActor(const sim::Access& access) const;
  [[nodiscard]] bool MayBeExposed(Rank rank, ByteRange range) const;
  // Whether it can no longer race, whatever the other ranks know.
  [[nodiscard]] bool IsSpent(const PastAccess& past) const;
  [[nodiscard]] bool CanStayUnfiled(const sim::Access& access) const;
  void SetAside(const sim::Access& read, std::span<const std::int64_t> repeats, ByteRange extent);
  void FileReadsNear(sim::Space space, ByteRange written);
  bool IsAlone(const sim::Access& access, const sim::StartClocks& past);
  std::size_t TakeBothEnds(const replay::Series& series);
  std::size_t TakeTargets(const replay::Series& series, ByteRange extent);
  void File(UnfiledReads& reads);
  void EndUnfiled(Rank rank, sim::CompletionGroup completion);
  void Add(const sim::Access& access, const sim::StartClocks& past, const sim::Holds& holds);
  void Compare(const PastAccess& earlier, const sim::Access& later, const sim::StartClocks& past);
  void ReportOrSuspect(const sim::Access& later, const sim::StartClocks& past,
                       const sim::Holds& holds);
  AccessIndex::Id Remember(const sim::Access& access, const sim::StartClocks& past,
                           const sim::Holds& holds);
  // Gives the entry of a duplicate that is over to `access`.
  void Reuse(AccessIndex::Id id, const sim::Access& access);
  void Enlist(sim::CompletionGroup completion, AccessIndex::Id id);
  void Judge(const std::vector<Race>& suspects, const sim::Holds& holds);
  void ForgetThePast();

  const sim::State& state_;
  AddressShard shard_;
  std::function<void(const Race&)> report_;
  AccessIndex index_;
  std::vector<std::vector<AccessIndex::Id>>
      pending_;                        // by completion group; some may have been erased
  std::vector<UnfiledReads> unfiled_;  // by rank
  // Pairs that a lock keeps apart, provided that the later one ends before its rank unlocks.
  std::map<AccessIndex::Id, std::vector<Race>> suspects_;
  std::vector<Race> found_;  // with the access that is being added
  std::vector<Race*> order_;
  std::vector<std::uint32_t> chosen_;
  std::size_t size_before_forgetting_;
  std::int64_t calls_before_thinning_;
  std::optional<Crowd> crowd_;
  // In accesses looked at. Tidying waits until searches have cost several times as much as it does.
  std::int64_t effort_before_thinning_ = 0;
  std::size_t effort_since_forgetting_ = 0;
};

inline void RaceDetector::Reuse(AccessIndex::Id id, const sim::Access& access) {
  PastAccess& entry = index_[id];
  entry.access = access;
  entry.end = entry.early_end = {};
  entry.obsolete = false;
  entry.seen_by = -1;
  entry.seen = {};
  entry.holds.reset();
  index_.Reopen(id);
  Enlist(access.completion, id);
  Enlist(access.early_completion, id);
}

inline void RaceDetector::Enlist(sim::CompletionGroup completion, AccessIndex::Id id) {
  if (completion == sim::kNoCompletion) return;
  if (completion >= std::ssize(pending_)) pending_.resize(completion + 1);
  pending_[completion].push_back(id);
}

}  // namespace rmacheck
