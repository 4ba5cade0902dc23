
#include <algorithm>

#include "checker/library/data/scan_bytes.h"
#include "checker/witness/playback.h"
#include "checker/witness/witness.h"
#include "traces/printable.h"
#include "traces/text/text.h"

namespace rmacheck::bytes {
namespace {

constexpr std::int64_t kMostCalls = 10'000;
constexpr std::size_t kMostBytesKeptWhole = 1 << 14;
constexpr std::size_t kMostBytes = 1 << 22;
constexpr std::int64_t kContext = 64;

class Prefix final : Playback {
 public:
  Prefix(const Trace& trace, std::int64_t calls)
      : Playback(trace, replay::Replayer::WithCertainOrder(trace.info())), calls_(calls) {
    scheduler_.Run();
    const std::vector<sim::RankStatus> statuses = scheduler_.Statuses();
    for (Rank rank = 0; rank < std::ssize(statuses); ++rank) {
      if (statuses[rank].call != nullptr) {
        Left(*statuses[rank].call);
        events_.back().event.flags |= flag::kUnfinished;
      } else if (!statuses[rank].ended) {
        events_.push_back(
            {.event = CutEvent(rank, "the witness ends here"), .place = {.index = -1}});
      }
    }
  }

  std::vector<RecordedCall> Take() && { return std::move(events_); }

 private:
  bool Entering(const Event& /*event*/) override { return state().calls < calls_; }
  void Left(const Event& event) override {
    if (event.op != Op::kCut) events_.push_back({event, state().ranks[event.rank].place});
  }

  std::int64_t calls_;
  std::vector<RecordedCall> events_;
};

Event ClipLook(Event look, const Corruption& corruption) {
  std::vector<ByteRange> wanted = {{corruption.address - kContext, corruption.address + kContext}};
  if (const auto there = corruption.elsewhere;
      there && std::abs(*there - corruption.address) < 2 * kContext) {
    wanted[0] = {corruption.address - 3 * kContext, corruption.address + 3 * kContext};
  } else if (there) {
    wanted.insert(*there < corruption.address ? wanted.begin() : wanted.end(),
                  {*there - kContext, *there + kContext});
  }
  Details kept{.text = look.more().text};
  for (const auto& [address, bytes] : RunsOf(look)) {
    for (const ByteRange& range : wanted) {
      const std::int64_t begin = std::max(address, range.begin);
      const std::int64_t end = std::min(address + std::ssize(bytes), range.end);
      if (begin >= end) continue;
      kept.displacements.push_back(begin - look.address);
      kept.lengths.push_back(end - begin);
      kept.data += bytes.substr(begin - address, end - begin);
    }
  }
  look.details = std::make_shared<Details>(std::move(kept));
  return look;
}

// Keeps only the bytes that are wrong, and those around them.
Event Clip(const RecordedCall& call, const Corruption& corruption) {
  Event event = call.event;
  if (event.op == Op::kHolds || event.op == Op::kFileHolds) return ClipLook(event, corruption);
  const Family family = FamilyOf(event.op);
  if (family != Family::kOneSided && family != Family::kFileAccess && family != Family::kMemory) {
    return event;
  }
  const bool wrote = corruption.writer && call.place.SameCall(*corruption.writer);
  const bool fetched = call.place.SameCall(corruption.evidence);
  if (!wrote && !fetched) event.flags &= ~(flag::kHasValue | flag::kHasFetched);
  const std::int64_t first =
      (wrote ? corruption.writer_position : corruption.position) - event.skipped;
  Details kept;
  for (const auto bytes : {&Details::data, &Details::result}) {
    const std::string& all = event.more().*bytes;
    if ((wrote || fetched) && first >= 0 && first < std::ssize(all)) {
      kept.*bytes = all.substr(first, corruption.expected.size());
    }
  }
  const bool keeps = kept != Details();
  event.skipped = keeps ? event.skipped + first : 0;
  event.details = keeps ? std::make_shared<Details>(std::move(kept)) : nullptr;
  return event;
}

// Empty unless the events show the corruption. Times are kept only where they tell that no store
// can have come between.
std::string TryEvents(const TraceInfo& info, const std::vector<Event>& timed,
                      const Corruption& corruption, const std::string& headline) {
  TraceInfo header = WitnessHeader(info);
  header.hosts = info.hosts;
  const auto shows = [&](const Trace& witness) {
    return std::ranges::any_of(ScanBytes(witness, {}).corruptions, [&](const auto& found) {
      return found.first.call.site == corruption.call.site && found.first.doubt <= corruption.doubt;
    });
  };
  std::vector<Event> events = timed;
  for (Event& event : events) event.entered = event.returned = 0;
  if (shows(*MakeTrace(header, events))) return FormatSchedule(header, events, headline);
  const std::unique_ptr<Trace> witness = MakeTrace(header, timed);
  if (!shows(*witness)) return {};
  return TimedWitness(*witness, headline);
}

}  // namespace

std::string WriteWitness(const Trace& trace, const Corruption& corruption,
                         const sim::Finding& finding) {
  if (corruption.evidence.serial >= kMostCalls) return StateFinding(trace.info(), finding);
  for (const std::int64_t calls : {std::min(corruption.found_at, kMostCalls), kMostCalls}) {
    const std::vector<RecordedCall> prefix = Prefix(trace, calls).Take();
    std::size_t size = 0;
    for (const RecordedCall& call : prefix)
      size += call.event.more().data.size() + call.event.more().result.size();
    for (const bool clips : {true, false}) {
      if (clips ? size <= kMostBytesKeptWhole : size > kMostBytes) continue;
      std::vector<Event> events;
      events.reserve(prefix.size());
      for (const RecordedCall& call : prefix)
        events.push_back(clips ? Clip(call, corruption) : call.event);
      std::string text = TryEvents(trace.info(), events, corruption, Headline(finding));
      if (!text.empty()) return text;
    }
  }
  return StateFinding(trace.info(), finding);
}

}  // namespace rmacheck::bytes
