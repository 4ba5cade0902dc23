#include "checker/library/data/file_bytes.h"

#include <algorithm>
#include <tuple>

#include "checker/library/data/window_blame.h"

namespace rmacheck::bytes {
namespace {

using Kind = Judgement::Kind;

constexpr std::int64_t kWholeFile = std::int64_t{1} << 61;
constexpr std::size_t kBatchBytes = 1 << 25;
constexpr std::size_t kMostHeldBytes = 1 << 30;
constexpr std::size_t kMostSuspects = 256;
constexpr std::size_t kShortestSought = 2;
constexpr int kMostPlacesTried = 64;

std::size_t SizeOf(const DataAccess& access) {
  return sizeof access + access.payloads.sent.all().size() + access.payloads.got.all().size() +
         access.before.size();
}

}  // namespace

FileBytes::FileBytes(std::string path, bool writes_are_known, const sim::State& state,
                     Completions& completions, Tally& tally)
    : path_(std::move(path)),
      writes_are_known_(writes_are_known),
      state_(state),
      completions_(completions),
      tally_(tally),
      bytes_before_comparing_(kBatchBytes) {}

void FileBytes::Began(const sim::Access& begun, const sim::StartClocks& past, Payloads payloads) {
  const Op op = begun.place.op;
  // Only the order in which the ranks arrived says where these went.
  if (UsesSharedPointer(op) && !(writes_are_known_ && IsOrderedAccess(op))) payloads = {};
  if (!begun.kind.writes && payloads.got.empty()) return;
  auto access = std::make_shared<DataAccess>(DataAccess{.place = begun.place,
                                                        .bytes = begun.bytes,
                                                        .kind = begun.kind,
                                                        .payloads = std::move(payloads),
                                                        .issued = past.issue});
  completions_.Await(access, begun);
  if (access->writes()) return AddWrite(std::move(access));
  access->before = AtEntry(begun.place.rank, begun.bytes);
  // What a read returns from beyond the end of the file has no meaning.
  if (!writes_are_known_) access->bytes = access->bytes.Slice(0, std::ssize(access->before));
  Observe(Purpose::kRead, begun.place, std::move(access));
}

void FileBytes::AddWrite(std::shared_ptr<DataAccess> write) {
  std::erase_if(suspects_, [&](const Suspicion& suspect) {
    const ByteRange range = suspect.corruption.range();
    return FindOverlap(write->bytes, {range.begin, range.end}) && !Precedes(*suspect.seen, *write);
  });
  if (IsCollectiveAccess(write->place.op)) {
    std::int64_t& end = collective_ends_[write->kind.object];
    end = std::max(end, write->bytes.end());
  }
  held_bytes_ += SizeOf(*write);
  writes_.push_back(std::move(write));
}

void FileBytes::Observe(Purpose purpose, const sim::CallInstance& call,
                        std::shared_ptr<DataAccess> access) {
  if (access->bytes.empty()) return;
  held_bytes_ += SizeOf(*access);
  const DataAccess* key = access.get();
  observations_.emplace(key, Observation{purpose, call, std::move(access)});
}

// As many of the first bytes as the rank looked at when it entered its latest call.
std::string FileBytes::AtEntry(Rank rank, const ByteSet& bytes) const {
  const auto found = entry_looks_.find(rank);
  if (found == entry_looks_.end()) return {};
  std::map<std::int64_t, std::string_view> runs;
  for (const Event& look : found->second.events) {
    for (const auto& [offset, run] : RunsOf(look)) runs[offset] = run;
  }
  std::int64_t seen = 0;
  for (const auto& [offset, run] : runs) seen += std::ssize(run);
  std::string prefix;
  bool whole = true;
  bytes.Slice(0, seen).ForEachRun([&](ByteRange wanted) {
    while (whole && wanted.begin < wanted.end) {
      auto run = runs.upper_bound(wanted.begin);
      whole = run != runs.begin() && wanted.begin < (--run)->first + std::ssize(run->second);
      if (!whole) return;
      const auto part = run->second.substr(wanted.begin - run->first, wanted.end - wanted.begin);
      prefix += part;
      wanted.begin += std::ssize(part);
    }
  });
  return prefix;
}

std::shared_ptr<DataAccess> FileBytes::AccessOfLook(const Event& look,
                                                    sim::ContextId object) const {
  const sim::RankState& self = state_.ranks[look.rank];
  std::vector<ByteSet> parts;
  for (const auto& [offset, run] : RunsOf(look))
    parts.emplace_back(offset, offset + std::ssize(run));
  const sim::Stamp now{look.rank, self.tick};
  return std::make_shared<DataAccess>(
      DataAccess{.place = self.place,
                 .bytes = ByteSet::Concatenate(parts),
                 .kind = {.role = sim::Role::kFileData, .object = object},
                 .payloads = {.got = PayloadsOf(look).sent},
                 .issued = self.clock,
                 .completed = now,
                 .completed_early = now});
}

void FileBytes::Looked(const Event& look, const sim::CallInstance& call, sim::ContextId object) {
  if (look.size < 0 || look.size >= kWholeFile) return;
  const bool entering = look.Has(flag::kEntering);
  if (entering && !writes_are_known_) {
    EntryLook& entry = entry_looks_[look.rank];
    if (entry.index < call.index) entry.events.clear();
    entry.index = state_.ranks[look.rank].place.index;
    entry.events.push_back(look);
    return;
  }
  std::shared_ptr<DataAccess> access = AccessOfLook(look, object);
  if (entering) {
    std::swap(access->payloads.sent, access->payloads.got);
    access->kind.writes = true;
    return AddWrite(std::move(access));
  }
  if (FamilyOf(call.op) == Family::kFileAccess) {
    access->before = AtEntry(look.rank, access->bytes);
    return Observe(Purpose::kHoles, call, std::move(access));
  }
  auto beyond = std::make_shared<DataAccess>(*access);
  beyond->bytes = {look.size, kWholeFile};
  beyond->payloads = {};
  Observe(Purpose::kAfterSync, call, std::move(access));
  Observe(Purpose::kBeyondEnd, call, std::move(beyond));
}

void FileBytes::LoseSightOf(const sim::RankState& rank) {
  AddWrite(std::make_shared<DataAccess>(
      DataAccess{.place = rank.place,
                 .bytes = {0, kWholeFile},
                 .kind = {.role = sim::Role::kFileData, .writes = true},
                 .issued = rank.clock}));
}

void FileBytes::Tidy() {
  if (held_bytes_ < bytes_before_comparing_) return;
  CompareAll();
  Forget();
  bytes_before_comparing_ = std::max(kBatchBytes, held_bytes_ + held_bytes_ / 2);
}

// More writes only make more results legal, so what passes now has passed for good.
void FileBytes::CompareAll() {
  if (observations_.empty()) return;
  Sweep sweep;
  for (const std::shared_ptr<DataAccess>& write : writes_) tally_.AddTo(sweep, *write);
  for (const auto& [access, observation] : observations_) tally_.AddTo(sweep, *observation.access);
  sweep.ForEachSegment([&](ByteRange segment, std::span<const AccessPart> parts) {
    for (const AccessPart& part : parts) {
      if (!part.access->writes()) Compare(observations_.at(part.access), part, segment, parts);
    }
  });
  observations_.clear();
}

void FileBytes::Compare(const Observation& observation, const AccessPart& read, ByteRange segment,
                        std::span<const AccessPart> parts) {
  DataAccess& access = *read.access;
  const std::int64_t length = segment.end - segment.begin;
  const std::string_view actual = read.Got(length);
  Writes writes{.length = length, .base = read.Before(length)};
  for (const AccessPart& part : parts) {
    const DataAccess& write = *part.access;
    if (!write.writes() || Precedes(access, write)) continue;
    // Once a write is synchronised, the program may change the bytes without MPI.
    const bool unsynced =
        write.place.rank == access.place.rank &&
        (!write.completed || write.completed.tick > sim::EnterTick(observation.call.index));
    if (!Precedes(write, access)) {
      writes.possible.push_back(part);
    } else if (writes_are_known_ || unsynced) {
      writes.certain.push_back(part);
    }
  }
  if (observation.purpose == Purpose::kHoles) {
    // Another rank may still be writing this one's data, so wrong bytes are no fault yet.
    if (!writes.certain.empty() && Judge(writes, actual).kind == Kind::kIllegal) {
      wrong_on_return_.insert(writes.certain.back().access->place.serial);
    }
    if (!writes.certain.empty() || !writes.possible.empty() ||
        segment.begin >= collective_ends_[access.kind.object]) {
      return;
    }
  }
  Judgement judgement;
  if (observation.purpose != Purpose::kBeyondEnd) {
    judgement = Judge(writes, actual);
  } else if (std::string lost = writes.possible.empty() ? Settle(writes) : ""; !lost.empty()) {
    judgement = {Kind::kIllegal, 0, std::move(lost), writes.certain.back()};
  }
  if (judgement.kind == Kind::kUnknown) return;
  tally_.Count(access);
  for (const AccessPart& part : writes.certain) tally_.Count(*part.access);
  if (judgement.kind == Kind::kIllegal) Suspect(observation, read, segment, judgement);
}

void FileBytes::Suspect(const Observation& observation, const AccessPart& read, ByteRange segment,
                        const Judgement& judgement) {
  const DataAccess& access = *read.access;
  Corruption corruption{.path = path_,
                        .fetched = observation.purpose == Purpose::kRead,
                        .call = observation.call,
                        .evidence = access.place,
                        .position = read.position,
                        .found_at = state_.calls};
  Describe(judgement, segment, read.Got(segment.end - segment.begin), corruption);
  const auto serial = [](const Corruption& of) { return of.writer.value_or(of.call).serial; };
  const auto same = std::ranges::find_if(suspects_, [&](const Suspicion& suspect) {
    return serial(suspect.corruption) == serial(corruption);
  });
  if (same != suspects_.end() || suspects_.size() == kMostSuspects) return;
  if (observation.purpose == Purpose::kAfterSync) corruption.elsewhere = Search(access, corruption);
  const bool plain = writes_are_known_ || corruption.elsewhere ||
                     (!corruption.fetched && wrong_on_return_.contains(serial(corruption)));
  corruption.doubt = plain ? Corruption::Doubt::kNone : Corruption::Doubt::kOtherWriter;
  // The look's bytes are of no more use, and may be many.
  auto seen =
      observation.purpose == Purpose::kRead
          ? observation.access
          : std::make_shared<DataAccess>(DataAccess{.place = access.place,
                                                    .kind = access.kind,
                                                    .completed = access.completed,
                                                    .completed_early = access.completed_early});
  suspects_.push_back({std::move(corruption), std::move(seen)});
}

// Where the look shows the lost bytes, although no write put them there.
std::optional<std::int64_t> FileBytes::Search(const DataAccess& look,
                                              const Corruption& lost) const {
  const std::string_view all = look.payloads.got.all();
  const std::string& wanted = lost.expected;
  if (wanted.size() < kShortestSought || wanted.find_first_not_of(wanted[0]) == std::string::npos) {
    return std::nullopt;
  }
  std::size_t at = all.find(wanted);
  for (int tried = 0; at != std::string_view::npos && tried < kMostPlacesTried; ++tried) {
    const ByteSet place = look.bytes.Slice(static_cast<std::int64_t>(at), std::ssize(wanted));
    const auto wrote = [&](const std::shared_ptr<DataAccess>& write) {
      return MayHaveWritten(*write, place.begin(), wanted.front());
    };
    if (place.contiguous() && !place.empty() && std::ranges::none_of(writes_, wrote))
      return place.begin();
    at = all.find(wanted, at + 1);
  }
  return std::nullopt;
}

void FileBytes::Forget() {
  if (!writes_are_known_) {
    const std::vector<sim::Tick> frontier = state_.Frontier(true);
    std::erase_if(writes_, [&](const std::shared_ptr<DataAccess>& write) {
      return write->completed && write->completed.tick <= frontier[write->completed.rank];
    });
  }
  std::map<std::tuple<Rank, std::int64_t, std::int64_t>, DataAccess*> latest;
  for (const std::shared_ptr<DataAccess>& write : writes_) {
    if (write->completed && !writes_are_known_) write->payloads = {};
    DataAccess*& earlier = latest[{write->place.rank, write->bytes.begin(), write->bytes.end()}];
    if (earlier != nullptr && earlier->bytes == write->bytes && Precedes(*earlier, *write)) {
      earlier->payloads = {};
    }
    earlier = write.get();
  }
  held_bytes_ = 0;
  for (const std::shared_ptr<DataAccess>& write : writes_) {
    if (held_bytes_ > kMostHeldBytes && !write->payloads.sent.empty()) {
      write->payloads = {};
      tally_.spent_budgets.insert(
          "the bytes beyond the first GiB that is written between two syncs");
    }
    held_bytes_ += SizeOf(*write);
  }
}

void FileBytes::Finish() {
  CompareAll();
  std::ranges::stable_sort(
      suspects_, {}, [](const Suspicion& suspect) { return suspect.corruption.evidence.serial; });
  for (Suspicion& suspect : std::exchange(suspects_, {}))
    tally_.report(std::move(suspect.corruption));
}

}  // namespace rmacheck::bytes
