#include "checker/library/deep/misplaced_bytes.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <limits>

#include "checker/library/deep/leaks.h"
#include "checker/witness/playback.h"
#include "checker/witness/witness.h"
#include "traces/printable.h"
#include "traces/text/text.h"
#include "traces/views.h"

namespace rmacheck::library {
namespace {

constexpr std::size_t kMostDeliveries = 1 << 14;  // that are remembered for each rank
constexpr std::int64_t kMostEventsInWitness = 20'000;
constexpr std::size_t kMostBytesInWitness = 1 << 22;

// A call of the library's, and the bytes of a file or of an aggregator's memory that it writes.
struct Transfer {
  sim::CallInstance place;
  ByteSet bytes;
  SiteId outer = 0;  // of the program's call

  [[nodiscard]] std::int64_t DistanceTo(std::int64_t byte) const {
    if (FindOverlap(bytes, {byte, byte + 1})) return 0;
    return std::max({std::int64_t{1}, bytes.begin() - byte, byte + 1 - bytes.end()});
  }
};

struct Route {
  std::optional<Transfer> write;     // the last of those nearest to the byte
  std::optional<Transfer> delivery;  // likewise, into the buffer that it wrote from
  std::int64_t to_file = 0;          // from an address in that buffer to its offset
};

// Follows one byte of a file back through the library's events between two times.
class RouteFinder final : Playback {
 public:
  RouteFinder(const Trace& view, std::string path, std::int64_t offset, ByteRange times)
      : Playback(view),
        path_(std::move(path)),
        offset_(offset),
        times_(times),
        outer_(view.info().actors()),
        deliveries_(view.info().ranks) {}

  Route Run() && {
    scheduler_.Run();
    return std::move(route_);
  }

 private:
  bool Entering(const Event& event) override {
    if (event.op == Op::kEnter) outer_[event.rank] = event.site;
    return true;
  }

  void Entered(const Event& event) override {
    if (event.op != Op::kPwrite || event.more().text != path_ || event.size <= 0 ||
        event.returned < times_.begin || event.returned > times_.end)
      return;
    const sim::CallInstance& place = state().ranks[event.rank].place;
    const Transfer write{place, {event.offset, event.offset + event.size}, outer_[event.rank]};
    const std::deque<Transfer> deliveries = std::exchange(deliveries_[place.process], {});
    if (route_.write && write.DistanceTo(offset_) > route_.write->DistanceTo(offset_)) return;
    route_ = {.write = write, .to_file = event.offset - event.address};
    const std::int64_t address = offset_ - route_.to_file;
    for (const Transfer& each : deliveries) {
      const bool fills_buffer =
          each.bytes.begin() < event.address + event.size && event.address < each.bytes.end();
      if (fills_buffer &&
          (!route_.delivery || each.DistanceTo(address) <= route_.delivery->DistanceTo(address)))
        route_.delivery = each;
    }
  }

  void Began(const sim::Access& access, const sim::StartClocks& /*past*/,
             const sim::Holds& /*holds*/) override {
    const bool delivers =
        access.kind.role == sim::Role::kTarget || FamilyOf(access.place.op) == Family::kMessage;
    if (!access.kind.writes || !delivers || access.space >= std::ssize(deliveries_)) return;
    std::deque<Transfer>& deliveries = deliveries_[access.space];
    if (deliveries.size() == kMostDeliveries) deliveries.pop_front();
    deliveries.push_back({access.place, access.bytes, outer_[access.place.rank]});
  }

  std::string path_;
  std::int64_t offset_;
  ByteRange times_;
  std::vector<SiteId> outer_;                     // by actor
  std::vector<std::deque<Transfer>> deliveries_;  // by rank, since its last write to the file
  Route route_;
};

Event EventAt(const Trace& trace, const sim::CallInstance& place) {
  Event found;
  std::int64_t index = 0;
  ForEachEvent(trace, place.rank, [&](const Event& event) {
    if (index++ == place.index) found = event;
  });
  return found;
}

// From before the program's write, or else the start, until the wrong bytes were seen.
ByteRange TimesOf(const Trace& trace, const bytes::Corruption& corruption) {
  const std::unique_ptr<Trace> calls = View(trace, Layer::kData);
  ByteRange times{0, EventAt(*calls, corruption.call).returned};
  if (times.end == 0) times.end = std::numeric_limits<std::int64_t>::max();
  if (!corruption.writer) return times;
  std::int64_t index = 0;
  ForEachEvent(*calls, corruption.writer->rank, [&](const Event& event) {
    if (index++ < corruption.writer->index) times.begin = std::max(times.begin, event.returned);
  });
  return times;
}

// Empty if it is too large.
std::string WholeTrace(const Trace& trace, const std::string& headline) {
  std::int64_t events = 0;
  std::size_t size = 0;
  for (Rank rank = 0; rank < trace.info().actors(); ++rank) {
    ForEachEvent(trace, rank, [&](const Event& event) {
      ++events;
      size += event.more().data.size() + event.more().result.size();
    });
  }
  if (events > kMostEventsInWitness || size > kMostBytesInWitness) return {};
  return TimedWitness(trace, headline);
}

}  // namespace

void TraceWrongBytes(const Trace& trace, const bytes::Corruption& corruption,
                     ReportedFinding& reported) {
  if (corruption.path.empty()) return;
  const std::unique_ptr<Trace> view = View(trace, Layer::kLibrary);
  const std::int64_t first_wrong =
      std::ranges::mismatch(corruption.expected, corruption.actual).in1 -
      corruption.expected.begin();
  const bool went_elsewhere = corruption.elsewhere && !corruption.fetched;
  const std::int64_t offset =
      (went_elsewhere ? *corruption.elsewhere : corruption.address) + first_wrong;
  const Route route = RouteFinder(*view, corruption.path, offset, TimesOf(trace, corruption)).Run();
  sim::Finding& finding = reported.finding;
  if (!route.write) {
    finding.notes.push_back({"the library was not seen to write to the file in that time"});
    return;
  }
  std::string comments;
  const auto add = [&](const Transfer& transfer, std::string detail) {
    const std::vector<Site>& sites = trace.info().sites;
    finding.notes.push_back(
        {fmt::format("the library's {} is made in {}", transfer.place.name(),
                     DescribeStack(sites[transfer.place.site], sites[transfer.outer]))});
    finding.context.push_back({transfer.place, std::move(detail)});
    comments += fmt::format("# inside the library, {}: {}\n", transfer.place.who(),
                            Printable(FormatCall(EventAt(*view, transfer.place))));
  };
  const Transfer& write = *route.write;
  const auto bytes_of = [](const ByteSet& bytes, std::int64_t shift) {
    return (bytes.contiguous() ? "" : "parts of ") +
           sim::DescribeBytes(bytes.begin() + shift, bytes.end() + shift);
  };
  if (route.delivery) {
    add(*route.delivery,
        fmt::format("is the library's: it fills rank {}'s buffer for {} of the file{}",
                    write.place.process, bytes_of(route.delivery->bytes, route.to_file),
                    route.delivery->DistanceTo(offset - route.to_file) == 0
                        ? ""
                        : fmt::format(", and none fills it for byte {}", offset)));
  }
  add(write,
      fmt::format(
          "is the library's: it writes {} of the file{}", bytes_of(write.bytes, 0),
          write.DistanceTo(offset) == 0 ? "" : fmt::format(", and none writes byte {}", offset)));
  if (std::string whole = WholeTrace(trace, Headline(finding)); !whole.empty()) {
    reported.witness = std::move(whole);
  } else {
    const std::size_t headline_end = reported.witness.find('\n', reported.witness.find('\n') + 1);
    reported.witness.insert(headline_end + 1, comments);
  }
}

}  // namespace rmacheck::library
