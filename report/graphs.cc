#include "report/graphs.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <ostream>

#include "report/json_text.h"
#include "report/report.h"
#include "report/steps.h"

namespace rmacheck {
namespace {

using ArrowKind = Timeline::Arrow::Kind;

// In microseconds from the first. A call without times follows the one before it.
std::vector<std::pair<double, double>> TimesOf(const Timeline& timeline) {
  constexpr double kShortest = 0.002;
  std::int64_t start = std::numeric_limits<std::int64_t>::max();
  for (const Timeline::Call& call : timeline.calls) {
    for (const std::int64_t time : {call.event.entered, call.event.returned}) {
      if (time != 0) start = std::min(start, time);
    }
  }
  const auto since_start = [&](std::int64_t time) {
    // A double cannot hold the nanoseconds since 1970.
    return time == 0 ? 0 : static_cast<double>(static_cast<std::uint64_t>(time) - start) / 1000;
  };
  std::map<Rank, double> latest;
  std::vector<std::pair<double, double>> times;
  for (const Timeline::Call& call : timeline.calls) {
    const Event& event = call.event;
    const double begin = std::max(latest[event.rank], since_start(event.entered));
    times.emplace_back(begin, std::max(begin + kShortest, since_start(event.returned)));
    latest[event.rank] = times.back().second;
  }
  return times;
}

std::vector<std::string> WhereEachSiteIs(const TraceInfo& info) {
  std::vector<std::string> places;
  places.reserve(info.sites.size());
  const Sources sources("");
  for (const Site& site : info.sites) places.push_back(sources.Where(UserFrame(site)));
  return places;
}

std::string DotText(const std::string& text) {
  std::string escaped;
  for (const char letter : ValidUtf8(Printable(text))) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter == '&' ? "&amp;" : std::string(1, letter);
  }
  return escaped;
}

}  // namespace

void WritePerfetto(const TraceInfo& info, const Timeline& timeline, std::ostream& out) {
  const char* separator = "\n";
  const auto write = [&](Rank actor, Json event) {
    event["pid"] = info.ProcessOf(actor) + 1;
    event["tid"] = actor + 1;
    out << std::exchange(separator, ",\n") << ToText(event);
  };
  out << R"({"displayTimeUnit":"ns","traceEvents":[)";
  for (const Rank lane : timeline.lanes) {
    write(lane, {{"ph", "M"},
                 {"name", lane < info.ranks ? "process_name" : "thread_name"},
                 {"args", {{"name", "rank " + info.Label(lane)}}}});
  }
  const auto times = TimesOf(timeline);
  const std::vector<std::string> places = WhereEachSiteIs(info);
  for (std::size_t number = 0; number < times.size(); ++number) {
    const Timeline::Call& call = timeline.calls[number];
    const auto [begin, end] = times[number];
    const std::string name = call.place.name();
    write(call.event.rank,
          {{"ph", "X"},
           {"cat", "call"},
           {"name", name},
           {"ts", begin},
           {"dur", end - begin},
           {"args", {{"call", FormatBriefly(call.event)}, {"at", places[call.event.site]}}}});
    for (const auto& [category, span] :
         {std::pair("operation", call.operation), std::pair("epoch", call.epoch)}) {
      if (!span) continue;
      Json edge = {
          {"ph", "b"}, {"cat", category}, {"name", name}, {"id", number + 1}, {"ts", begin}};
      write(call.event.rank, edge);
      if (!span->closer) continue;
      edge["ph"] = "e";
      edge["ts"] = std::max(end, times[*span->closer].second);
      write(call.event.rank, edge);
    }
  }
  std::size_t flows = 0;
  for (const Timeline::Arrow& arrow : timeline.arrows) {
    if (arrow.kind == ArrowKind::kMeeting) continue;
    const char* name = arrow.kind == ArrowKind::kLucky ? "by luck" : "orders";
    // Its ends lie within their calls, by half of the shortest that a call can be.
    const double start = times[arrow.from].first + 0.001;
    write(timeline.calls[arrow.from].event.rank,
          {{"ph", "s"}, {"cat", "order"}, {"name", name}, {"id", ++flows}, {"ts", start}});
    write(timeline.calls[arrow.to].event.rank,
          {{"ph", "f"},
           {"bp", "e"},
           {"cat", "order"},
           {"name", name},
           {"id", flows},
           {"ts", std::max(start, times[arrow.to].second - 0.001)}});
  }
  out << "\n]}\n";
}

void WriteDot(const TraceInfo& info, const Timeline& timeline, std::ostream& out) {
  std::map<Rank, std::vector<std::size_t>> lanes;
  for (std::size_t number = 0; number < timeline.calls.size(); ++number)
    lanes[timeline.calls[number].event.rank].push_back(number);
  std::vector<std::string> places = WhereEachSiteIs(info);
  std::ranges::transform(places, places.begin(), DotText);
  out << "digraph order {\n  newrank=true;\n  node [shape=box, fontname=monospace, fontsize=10];\n";
  for (const auto& [rank, calls] : lanes) {
    out << fmt::format("  subgraph cluster_{} {{\n    label=\"rank {}\";\n", rank,
                       info.Label(rank));
    for (std::size_t at = 0; at < calls.size(); ++at) {
      const Timeline::Call& call = timeline.calls[calls[at]];
      out << fmt::format("    c{} [label=\"{}\\n{}\"{}];\n", calls[at], call.place.name(),
                         places[call.event.site], call.returned ? "" : ", color=red");
      if (at > 0) out << fmt::format("    c{} -> c{} [weight=10];\n", calls[at - 1], calls[at]);
    }
    out << "  }\n";
  }
  for (const Timeline::Arrow& arrow : timeline.arrows) {
    out << fmt::format("  c{} -> c{} [color=blue{}];\n", arrow.from, arrow.to,
                       arrow.kind == ArrowKind::kMeeting ? ", dir=both, minlen=0"
                       : arrow.kind == ArrowKind::kLucky ? ", style=dashed"
                                                         : "");
  }
  out << "}\n";
}

}  // namespace rmacheck
