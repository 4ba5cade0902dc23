#include "checker/library/deep/leaks.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "checker/folding.h"
#include "checker/library/data/corruption.h"
#include "checker/witness/witness.h"
#include "traces/text/text.h"

namespace rmacheck::library {
namespace {

constexpr std::int64_t kFewestCalls = 16;
constexpr std::size_t kEighths = 8;
constexpr std::size_t kMostFrames = 6;
constexpr std::size_t kMostRanksNamed = 8;

// Bytes a call, in the second half of the calls. Nothing for a cache, which levels off.
std::optional<double> Growth(const Event& census) {
  const Details& parts = census.more();
  if (census.calls < kFewestCalls || parts.lengths.size() != kEighths ||
      parts.sizes.size() != kEighths) {
    return std::nullopt;
  }
  std::array<double, 2> halves{};
  for (std::size_t part = 0; part < kEighths; part += 2) {
    if (parts.lengths[part] <= 0 && parts.lengths[part + 1] <= 0) return std::nullopt;
    halves[2 * part / kEighths] +=
        static_cast<double>(parts.sizes[part]) + static_cast<double>(parts.sizes[part + 1]);
  }
  const std::int64_t later_calls = census.calls / 2;
  if (halves[1] < halves[0] / 2) return std::nullopt;
  return halves[1] / static_cast<double>(later_calls);
}

std::string Amount(double bytes) {
  return fmt::format("{:.{}f}", bytes, bytes < 10 && bytes != std::round(bytes) ? 1 : 0);
}

using Stack = std::pair<double, const Retention*>;  // with its growth
using StacksByRank = std::map<Rank, std::vector<Stack>>;

std::string AddRank(const TraceInfo& info, Rank rank, const std::vector<Stack>& stacks,
                    sim::Finding& finding) {
  std::vector<std::string> terms;
  for (const auto& [growth, retention] : stacks) {
    terms.push_back(Amount(growth));
    const SiteId site = retention->census.site;
    finding.context.push_back({{.rank = rank, .site = site, .op = Op::kMalloc, .process = rank},
                               fmt::format("allocates {} bytes a call", terms.back())});
    finding.notes.push_back(
        {fmt::format("rank {}'s {} bytes are allocated in {}", rank, terms.back(),
                     DescribeStack(info.sites[site], info.sites[retention->entry.site]))});
  }
  const Retention& first = *stacks.front().second;
  const std::string amount = fmt::format("{} bytes a call", fmt::join(terms, " + "));
  finding.sides.push_back(
      {{.rank = rank, .site = first.entry.site, .op = Op::kEnter, .process = rank},
       fmt::format("loses {}, over {} calls", amount, first.census.calls),
       first.entry.more().text});
  return fmt::format("{} on rank {}", amount, rank);
}

ReportedFinding ReportLeak(const TraceInfo& info, StacksByRank& ranks) {
  sim::Finding finding{.kind = sim::Kind::kLeak,
                       .advice =
                           "report it to the library's makers; until it is fixed, reuse what "
                           "the call creates, and make it less often"};
  std::vector<std::string> amounts;
  std::vector<Event> events;
  std::int64_t calls = 0;
  for (auto& [rank, stacks] : ranks) {
    std::ranges::stable_sort(stacks, std::greater(), &Stack::first);
    calls += stacks.front().second->census.calls;
    if (amounts.size() == kMostRanksNamed) continue;
    amounts.push_back(AddRank(info, rank, stacks, finding));
    for (const auto& [growth, retention] : stacks) {
      events.insert(events.end(), {retention->entry, retention->census});
    }
  }
  if (ranks.size() > amounts.size()) {
    amounts.push_back(fmt::format("and on {} more ranks", ranks.size() - amounts.size()));
  }
  finding.message = fmt::format("{} leaks memory in {}: {}", bytes::LibraryName(info),
                                finding.sides.front().statement, fmt::join(amounts, ", "));
  std::string witness = FormatSchedule(WitnessHeader(info), events, Headline(finding));
  return {std::move(finding), calls, std::move(witness)};
}

}  // namespace

std::vector<ReportedFinding> FindLeaks(const TraceInfo& info,
                                       std::span<const Retention> retentions) {
  const Lines lines(info);
  std::map<std::pair<std::string, std::uint32_t>, StacksByRank> leaks;
  for (const Retention& retention : retentions) {
    const std::optional<double> growth = Growth(retention.census);
    if (!growth || retention.entry.op != Op::kEnter) continue;
    const std::pair key(retention.entry.more().text, lines.Of({.site = retention.entry.site}));
    leaks[key][retention.census.rank].emplace_back(*growth, &retention);
  }
  std::vector<ReportedFinding> findings;
  findings.reserve(leaks.size());
  for (auto& [key, leak] : leaks) findings.push_back(ReportLeak(info, leak));
  return findings;
}

std::string DescribeStack(const Site& site, const Site& outer) {
  std::vector<std::string> names;
  for (const Frame& frame : site.frames) {
    if (names.size() == kMostFrames || std::ranges::count(outer.frames, frame) > 0) break;
    if (frame.module.find("librmacheck") != std::string::npos) continue;
    const bool has_both = !frame.file.empty() && !frame.function.empty();
    names.push_back(has_both ? frame.function + " (" + Describe(frame) + ")" : Describe(frame));
  }
  return names.empty() ? "an unknown place" : fmt::format("{}", fmt::join(names, ", from "));
}

}  // namespace rmacheck::library
