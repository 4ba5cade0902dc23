#include "checker/library/deep/outline.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <tuple>

#include "traces/views.h"

namespace rmacheck::library {
namespace {

// The path, how many times each rank has opened it, and how many collective writes it has made.
using CallKey = std::tuple<std::string, std::int64_t, std::int64_t>;

std::int64_t EndOf(const Event& event) {
  std::int64_t end = 0;
  const bool to_the_end = event.size == 0 && event.op != Op::kPwrite;
  return to_the_end || __builtin_add_overflow(event.offset, event.size, &end)
             ? std::numeric_limits<std::int64_t>::max()
             : end;
}

class RankOutline {
 public:
  RankOutline(Outline& outline, std::map<CallKey, std::vector<FileWrite>>& writes)
      : outline_(outline), writes_(writes) {}

  void Add(const Event& event) {
    if (event.op == Op::kEnter) {
      entry_ = event;
    } else if (event.op == Op::kRetains) {
      outline_.retentions.push_back({entry_, event});
    } else if (event.Has(flag::kOpening)) {
      collective_ = KeyOf(event);
    } else if (BelongsToLibrary(event)) {
      ++outline_.events;
      AddFileActivity(event);
    } else {
      AddProgramCall(event);
    }
  }

 private:
  [[nodiscard]] std::optional<CallKey> KeyOf(const Event& call) const {
    const auto file = files_.find(call.object);
    const bool writes = WritesFile(call.op) && IsCollective(call.op) && call.form != Form::kRequest;
    return writes && file != files_.end() ? std::optional(file->second) : std::nullopt;
  }

  void AddProgramCall(const Event& call) {
    if (call.op == Op::kFileOpen)
      files_[call.created] = {call.more().text, ++opens_[call.more().text], 0};
    if (KeyOf(call)) ++std::get<2>(files_[call.object]);
    if (FamilyOf(call.op) != Family::kFileAccess) return;
    collective_.reset();
    outline_.has_nonblocking_access |= call.form == Form::kRequest;
  }

  void AddFileActivity(const Event& event) {
    const std::string& path = event.more().text;
    const auto overlaps = [&](const Event& lock) {
      return lock.more().text == path && lock.offset < EndOf(event) && event.offset < EndOf(lock);
    };
    if (event.op == Op::kLockBytes && event.Has(flag::kExclusive)) locks_.push_back(event);
    if (event.op == Op::kUnlockBytes) std::erase_if(locks_, overlaps);
    if (event.op != Op::kPwrite) return;
    const sim::CallInstance place{.index = pwrites_++,
                                  .rank = event.rank,
                                  .site = event.site,
                                  .op = event.op,
                                  .process = event.rank};
    if (!collective_ || event.size <= 0) return;
    sim::CallInstance outer = place;
    outer.site = entry_.site;
    writes_[*collective_].push_back({place,
                                     {entry_.more().text, outer},
                                     path,
                                     event.offset,
                                     EndOf(event),
                                     std::ranges::any_of(locks_, overlaps)});
  }

  Outline& outline_;
  std::map<CallKey, std::vector<FileWrite>>& writes_;
  Event entry_;
  std::optional<CallKey> collective_;  // that the rank is in
  std::map<Handle, CallKey> files_;
  std::map<std::string, std::int64_t> opens_;
  std::vector<Event> locks_;
  std::int64_t pwrites_ = 0;
};

}  // namespace

Outline OutlineLibrary(const Trace& trace) {
  Outline outline;
  std::map<CallKey, std::vector<FileWrite>> writes;
  for (Rank rank = 0; rank < trace.info().ranks; ++rank) {
    RankOutline part(outline, writes);
    ForEachEvent(trace, rank, [&](const Event& event) { part.Add(event); });
  }
  for (auto& [key, list] : writes) outline.collective_writes.push_back(std::move(list));
  return outline;
}

}  // namespace rmacheck::library
