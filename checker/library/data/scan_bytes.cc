#include "checker/library/data/scan_bytes.h"

#include <bit>
#include <deque>
#include <unordered_map>

#include "checker/folding.h"
#include "checker/library/data/file_bytes.h"
#include "checker/library/data/window_bytes.h"
#include "checker/witness/playback.h"
#include "sim/rma/elements.h"
#include "traces/basic_type.h"

namespace rmacheck::bytes {
namespace {

constexpr std::int64_t kCallsBetweenClockReadings = 1 << 10;
// Stands for a struct that has padded members among others.
constexpr Handle kMixed = -1;

bool CarriesData(const Event& event) {
  const Family family = FamilyOf(event.op);
  return (family == Family::kOneSided && event.peer >= 0) ||
         (family == Family::kFileAccess && event.count > 0) || event.op == Op::kLoad ||
         event.op == Op::kStore;
}

// The recorder writes these next to a call, between it and its looks.
bool IsAside(const Event& event) {
  return FamilyOf(event.op) == Family::kLook ||
         IsAnyOf(event.op, {Op::kOmitted, Op::kUnreadable, Op::kAcquireFence, Op::kReleaseFence}) ||
         (FamilyOf(event.op) == Family::kMemory && event.op != Op::kLoad && event.op != Op::kStore);
}

// Whether another rank may learn from it what this one has completed. A long write is taken for
// data, and not for a flag.
bool MayTell(const Event& event) {
  switch (FamilyOf(event.op)) {
    case Family::kOneSided:
      return event.op != Op::kGet && (HasOneElement(event.op) || event.Has(flag::kHasValue));
    case Family::kEpoch:
      return !IsPassiveTarget(event.op) || Unlocks(event.op) || event.op == Op::kWinSync;
    case Family::kHandle:
    case Family::kDatatype:
    case Family::kLook:
      return false;
    case Family::kMemory:
      return event.op == Op::kStore;
    default:
      return true;
  }
}

class Pass final : Playback {
 public:
  Pass(const Trace& trace, const Deadline& deadline)
      : Playback(trace, replay::Replayer::WithCertainOrder(trace.info())),
        info_(trace.info()),
        deadline_(deadline),
        lines_(info_),
        tally_{.report = [this](Corruption corruption) { Fold(std::move(corruption)); }},
        actors_(info_.actors()) {
    for (Rank rank = 0; rank < info_.ranks; ++rank) {
      windows_.emplace_back(rank, info_, state(), completions_, tally_);
    }
  }

  ByteScan Run() && {
    const bool finished = scheduler_.Run();
    const std::vector<sim::RankStatus> statuses = scheduler_.Statuses();
    for (Rank rank = 0; rank < info_.actors(); ++rank) {
      const Event* call = statuses[rank].call;
      const bool stuck = call != nullptr && !call->Has(flag::kUnfinished);
      if (stuck || !finished || state().halted) LoseSightOf(rank);
    }
    for (WindowBytes& window : windows_) window.Finish();
    for (auto& [path, file] : files_) file.Finish();
    if (!finished)
      tally_.spent_budgets.insert("the time limit ran out before all bytes were compared");
    for (const std::string& what : tally_.spent_budgets) {
      scan_.gaps.push_back({.what = what, .fatal = true});
    }
    scan_.compared = tally_.compared;
    return std::move(scan_);
  }

 private:
  struct Actor {
    sim::Clock before_call;
    sim::CallInstance call;
    sim::ContextId file = sim::kNoContext;  // of that call
    std::int64_t time = 0;                  // the latest that it has passed
  };

  FileBytes& File(const std::string& path) {
    return files_.try_emplace(path, path, info_.has_accesses, state(), completions_, tally_)
        .first->second;
  }

  void Fold(Corruption corruption) {
    if (corruption.found_at == 0) corruption.found_at = state().calls;
    const FindingKey key = lines_.KeyOf(
        sim::Kind::kCorruption, corruption.writer.value_or(corruption.call), corruption.call);
    const auto [entry, fresh] = positions_.try_emplace(key, scan_.corruptions.size());
    if (fresh) scan_.corruptions.emplace_back();
    FoldedCorruption& folded = scan_.corruptions[entry->second];
    const auto is_plain = [](const Corruption& it) { return it.doubt == Corruption::Doubt::kNone; };
    if (fresh || (is_plain(corruption) && !is_plain(folded.first)))
      folded.first = std::move(corruption);
    ++folded.count;
  }

  [[nodiscard]] Handle PaddedTypeIn(Rank rank, Handle type) const {
    if (IsBasicType(type)) return sim::HasPadding(type) ? type : kNullHandle;
    const auto found = padded_types_.find({state().ranks[rank].place.process, type});
    return found != padded_types_.end() ? found->second : kNullHandle;
  }

  void FollowPadding(const Event& constructor) {
    const std::vector<Handle>& members = constructor.more().handles;
    Handle padded =
        PaddedTypeIn(constructor.rank, members.empty() ? constructor.type : members.front());
    for (const Handle member : members) {
      if (PaddedTypeIn(constructor.rank, member) != padded) padded = kMixed;
    }
    if (padded != kNullHandle)
      padded_types_[{state().ranks[constructor.rank].place.process, constructor.created}] = padded;
  }

  void LoseSightOf(Rank rank) {
    for (WindowBytes& window : windows_) window.LoseSightOf(state().ranks[rank]);
    for (auto& [path, file] : files_) file.LoseSightOf(state().ranks[rank]);
  }

  bool Entering(const Event& event) override {
    Actor& actor = actors_[event.rank];
    actor.time = std::max(actor.time, event.entered);
    if (CarriesData(event)) {
      Payloads& payloads = payloads_by_call_[state().calls] = PayloadsOf(event);
      payloads.not_before = actor.time;
      payloads.padded_type =
          PaddedTypeIn(event.rank, event.op == Op::kGetAccumulate ? event.target_type : event.type);
      if (payloads.padded_type == kMixed) payloads = {};
    }
    if (FamilyOf(event.op) == Family::kDatatype) FollowPadding(event);
    if (IsAside(event)) return true;
    if (FamilyOf(event.op) != Family::kOneSided)
      actor.before_call = state().ranks[event.rank].clock;
    if (IsFileCall(event.op)) EnterFileCall(event, actor);
    return state().calls % kCallsBetweenClockReadings != 0 || !deadline_.Passed();
  }

  void EnterFileCall(const Event& event, Actor& actor) {
    const auto& live = state().ProcessOf(event.rank).handles.live;
    const auto handle = live.find(event.object);
    const bool is_file = handle != live.end() && handle->second.kind == sim::HandleKind::kFile;
    actor.file = is_file ? handle->second.membership.context : sim::kNoContext;
    if (!is_file) return;
    FileBytes& file = File(state().files.open.at(actor.file).path);
    file.Tidy();
    if (WritesFile(event.op) && event.Has(flag::kFailed))
      file.LoseSightOf(state().ranks[event.rank]);
  }

  void Entered(const Event& event) override {
    Actor& actor = actors_[event.rank];
    if (!IsAside(event)) actor.call = state().ranks[event.rank].place;
    if (MayTell(event)) completions_.Tell(sim::EntryOf(state().ranks[event.rank].place));
    if (IsAnyOf(event.op, {Op::kCut, Op::kUnmodelled, Op::kOmitted})) LoseSightOf(event.rank);
    if (event.op == Op::kFileHolds) File(event.more().text).Looked(event, actor.call, actor.file);
    if (event.op == Op::kChanged) {
      for (WindowBytes& window : windows_) window.SourceChanged(event.rank, event.address);
      for (auto& [serial, payloads] : payloads_by_call_) {
        if (payloads.source == event.address) payloads.sent = {};
      }
    }
    if (event.rank >= info_.ranks) return;
    if (event.op == Op::kHolds) windows_[event.rank].EnteredLook(event);
    if (!IsAside(event)) windows_[event.rank].EnteredCall(event, actor.before_call);
  }

  void Left(const Event& event) override {
    actors_[event.rank].time = std::max(actors_[event.rank].time, event.returned);
    // A rank that locks another of its targets follows all of the epoch.
    if (event.op == Op::kWinUnlockAll)
      completions_.Tell(sim::EntryOf(state().ranks[event.rank].place));
    if (FamilyOf(event.op) != Family::kOneSided) {
      payloads_by_call_.erase(state().ranks[event.rank].place.serial);
    }
  }

  Payloads TakePayloads(const sim::Access& access) {
    const auto node = payloads_by_call_.extract(access.place.serial);
    if (!node) return {};
    Payloads& payloads = node.mapped();
    const bool foreign_order = info_.big_endian != (std::endian::native == std::endian::big);
    const bool computes =
        access.kind.role == sim::Role::kTarget && access.kind.reduction != Reduction::kReplace;
    if (foreign_order && computes) payloads.sent = {};
    return std::move(payloads);
  }

  void Began(const sim::Access& access, const sim::StartClocks& past,
             const sim::Holds& /*holds*/) override {
    const sim::Role role = access.kind.role;
    if (FamilyOf(access.place.op) == Family::kPlainFile) {
      // What the program writes without MPI is not recorded.
      if (sim::IsInFile(role) && access.kind.writes)
        File(state().files.contents.at(access.space).path)
            .LoseSightOf(state().ranks[access.place.rank]);
    } else if (role == sim::Role::kFileData || role == sim::Role::kFileResize) {
      File(state().files.open.at(access.kind.object).path)
          .Began(access, past, TakePayloads(access));
    } else if (role == sim::Role::kTarget || role == sim::Role::kBuffer) {
      const bool has_payloads =
          role == sim::Role::kTarget || FamilyOf(access.place.op) == Family::kMemory;
      Payloads payloads = has_payloads ? TakePayloads(access) : Payloads();
      // Any rank may store to a shared window at any time.
      if (access.space < info_.ranks)
        windows_[access.space].Began(access, past, std::move(payloads));
    }
  }

  void Completed(sim::CompletionGroup completion, sim::Stamp when,
                 const sim::Holds& /*holds*/) override {
    completions_.Complete(completion, when);
  }

  const TraceInfo& info_;
  const Deadline& deadline_;
  Lines lines_;
  Completions completions_;
  Tally tally_;
  std::vector<Actor> actors_;
  std::deque<WindowBytes> windows_;  // by owner
  std::map<std::string, FileBytes> files_;
  std::unordered_map<std::int64_t, Payloads>
      payloads_by_call_;  // by serial, until their accesses begin
  std::map<std::pair<Rank, Handle>, Handle> padded_types_;
  std::map<FindingKey, std::size_t> positions_;
  ByteScan scan_;
};

}  // namespace

ByteScan ScanBytes(const Trace& trace, const Deadline& deadline) {
  return Pass(trace, deadline).Run();
}

}  // namespace rmacheck::bytes
