// One finding stands for all repeats of a kind at the same source lines.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sim/finding.h"
#include "traces/trace.h"

namespace rmacheck {

struct FindingKey {
  sim::Kind kind = sim::Kind::kRmaRace;
  std::vector<std::uint32_t> lines;  // sorted, each once

  auto operator<=>(const FindingKey&) const = default;
};

// Gives the sites of one source line one number.
class Lines {
 public:
  explicit Lines(const TraceInfo& info);

  [[nodiscard]] std::uint32_t Of(const sim::Place& place) const { return by_site_[place.site]; }
  [[nodiscard]] FindingKey KeyOf(const sim::Finding& finding) const;
  [[nodiscard]] FindingKey KeyOf(sim::Kind kind, const sim::Place& a, const sim::Place& b) const;

 private:
  std::vector<std::uint32_t> by_site_;
};

struct FoldedFinding {
  sim::Finding finding;  // the first of the gravest severity
  std::int64_t count = 0;
  std::int64_t found_at = 0;  // how many calls had been entered
};

class FindingSet {
 public:
  // Counts a repeat and returns true, unless the set lacks a finding as grave as this one.
  bool Repeat(const FindingKey& key, sim::Severity severity);
  void Add(const FindingKey& key, sim::Finding finding, std::int64_t found_at);
  // Adds to the story of the findings that have `side` as one of theirs.
  void Continue(const sim::Place& side, const sim::Location& sequel, std::int64_t now);
  [[nodiscard]] bool Covers(const FindingKey& key, sim::Severity severity) const;
  [[nodiscard]] const std::map<FindingKey, FoldedFinding>& all() const { return findings_; }

 private:
  std::map<FindingKey, FoldedFinding> findings_;
};

}  // namespace rmacheck
