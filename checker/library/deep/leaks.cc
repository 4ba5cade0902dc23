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
  if (census.count < kFewestCalls || parts.lengths.size() != kEighths ||
      parts.sizes.size() != kEighths) {
    return std::nullopt;
  }
  std::array<double, 2> halves{};
  for (std::size_t part = 0; part < kEighths; part += 2) {
    if (parts.lengths[part] <= 0 && parts.lengths[part + 1] <= 0) return std::nullopt;
    halves[2 * part / kEighths] +=
        static_cast<double>(parts.sizes[part]) + static_cast<double>(parts.sizes[part + 1]);
  }
  const std::int64_t later_calls = census.count / 2;
  if (halves[1] < halves[0] / 2) return std::nullopt;
  return halves[1] / static_cast<double>(later_calls);
}

std::string Amount(double bytes) {
  return fmt::format("{:.{}f}", bytes, bytes < 10 && bytes != std::round(bytes) ? 1 : 0);
}

class Leak {
 public:
  explicit Leak(const TraceInfo& info) : info_(info) {}

  void Add(const Retention& retention, double growth) {
    ranks_[retention.census.rank].emplace_back(growth, &retention);
  }

  ReportedFinding Report() && {
    sim::Finding finding{.kind = sim::Kind::kLeak,
                         .advice =
                             "report it to the library's makers; until it is fixed, reuse what "
                             "the call creates, and make it less often"};
    std::vector<std::string> amounts;
    std::vector<Event> events;
    std::int64_t calls = 0;
    for (auto& [rank, stacks] : ranks_) {
      std::ranges::stable_sort(stacks, std::greater(), &Stack::first);
      calls += stacks.front().second->census.count;
      if (amounts.size() == kMostRanksNamed) continue;
      amounts.push_back(AddRank(rank, stacks, finding));
      for (const auto& [growth, retention] : stacks) {
        events.insert(events.end(), {retention->entry, retention->census});
      }
    }
    if (ranks_.size() > amounts.size()) {
      amounts.push_back(fmt::format("and on {} more ranks", ranks_.size() - amounts.size()));
    }
    finding.message = fmt::format("{} leaks memory in {}: {}", bytes::LibraryName(info_),
                                  finding.sides.front().statement, fmt::join(amounts, ", "));
    std::string witness = FormatSchedule(WitnessHeader(info_), events, Headline(finding));
    return {std::move(finding), calls, std::move(witness)};
  }

 private:
  using Stack = std::pair<double, const Retention*>;

  std::string AddRank(Rank rank, const std::vector<Stack>& stacks, sim::Finding& finding) const {
    std::vector<std::string> terms;
    for (const auto& [growth, retention] : stacks) {
      terms.push_back(Amount(growth));
      const SiteId site = retention->census.site;
      finding.context.push_back({{.rank = rank, .site = site, .op = Op::kMalloc, .process = rank},
                                 fmt::format("allocates {} bytes a call", terms.back())});
      finding.notes.push_back(
          {fmt::format("rank {}'s {} bytes are allocated in {}", rank, terms.back(),
                       DescribeStack(info_.sites[site], info_.sites[retention->entry.site]))});
    }
    const Retention& first = *stacks.front().second;
    const std::string amount = fmt::format("{} bytes a call", fmt::join(terms, " + "));
    finding.sides.push_back(
        {{.rank = rank, .site = first.entry.site, .op = Op::kEnter, .process = rank},
         fmt::format("loses {}, over {} calls", amount, first.census.count),
         first.entry.more().text});
    return fmt::format("{} on rank {}", amount, rank);
  }

  const TraceInfo& info_;
  std::map<Rank, std::vector<Stack>> ranks_;
};

}  // namespace

std::vector<ReportedFinding> FindLeaks(const TraceInfo& info,
                                       std::span<const Retention> retentions) {
  const Lines lines(info);
  std::map<std::pair<std::string, std::uint32_t>, Leak> leaks;
  for (const Retention& retention : retentions) {
    const std::optional<double> growth = Growth(retention.census);
    if (!growth || retention.entry.op != Op::kEnter) continue;
    const std::pair key(retention.entry.more().text, lines.Of({.site = retention.entry.site}));
    leaks.try_emplace(key, info).first->second.Add(retention, *growth);
  }
  std::vector<ReportedFinding> findings;
  findings.reserve(leaks.size());
  for (auto& [key, leak] : leaks) findings.push_back(std::move(leak).Report());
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
