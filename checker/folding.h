// One finding stands for all repeats of a kind along the same call paths.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "sim/core/finding.h"
#include "traces/trace.h"

namespace rmacheck {

struct FindingKey {
  // What the findings have in common that differ only in their callers.
  using Group = std::pair<sim::Kind, std::vector<std::uint32_t>>;

  sim::Kind kind = sim::Kind::kRmaRace;
  // Both are sorted, and have each number once.
  std::vector<std::uint32_t> lines;
  std::vector<std::uint32_t> paths;

  [[nodiscard]] Group group() const { return {kind, lines}; }
  auto operator<=>(const FindingKey&) const = default;
};

// Gives the sites of one source line one number, and those of one call path another.
class Lines {
 public:
  explicit Lines(const TraceInfo& info);

  [[nodiscard]] std::uint32_t Of(const sim::CallInstance& place) const {
    return by_site_[place.site];
  }
  [[nodiscard]] FindingKey KeyOf(const sim::Finding& finding) const;
  [[nodiscard]] FindingKey KeyOf(sim::Kind kind, const sim::CallInstance& a,
                                 const sim::CallInstance& b) const;

 private:
  std::vector<std::uint32_t> by_site_;
  std::vector<std::uint32_t> path_by_site_;
  bool of_model_ = false;  // the sites lie in a model's source, also in its witnesses
};

// A helper with N callers can race with itself in N * N ways. This picks those of a group's
// findings that are worth a witness and a place in a report: the first few, and then those with a
// new path.
class PathQuota {
 public:
  bool Admit(const FindingKey& key);

 private:
  struct Admitted {
    int findings = 0;
    std::set<std::uint32_t> paths;
  };
  std::map<FindingKey::Group, Admitted> groups_;
};

struct FoldedFinding {
  sim::Finding finding;  // the first of the gravest severity
  std::int64_t count = 0;
  std::int64_t found_at = 0;     // how many calls had been entered
  bool has_other_paths = false;  // its group was full, so it stands for those too
};

class FindingSet {
 public:
  static constexpr int kMostInGroup = 2000;  // of each severity

  // Counts a repeat and returns true, unless the set lacks a finding as grave as this one.
  bool Repeat(const FindingKey& key, sim::Severity severity);
  void Add(const FindingKey& key, sim::Finding finding, std::int64_t found_at);
  // Adds to the story of the findings that have `side` as one of theirs.
  void Continue(const sim::CallInstance& side, const sim::Location& sequel, std::int64_t now);
  [[nodiscard]] bool Covers(const FindingKey& key, sim::Severity severity) const;
  [[nodiscard]] const std::map<FindingKey, FoldedFinding>& all() const { return findings_; }

 private:
  struct Tally {
    int findings = 0;
    FindingKey latest;
  };

  std::map<FindingKey, FoldedFinding> findings_;
  std::map<std::pair<FindingKey::Group, sim::Severity>, Tally> tallies_;
};

}  // namespace rmacheck
