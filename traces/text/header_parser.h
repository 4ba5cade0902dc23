// The lines of a text trace that come before its events, and the sites that events refer to.
#pragma once

#include <map>
#include <span>
#include <string>

#include "traces/text/line.h"
#include "traces/trace.h"

namespace rmacheck::text {

// Every method throws InputError.
class HeaderParser {
 public:
  // Takes each line of the header in turn, from the first.
  void Parse(const Line& line, std::span<const Word> words);
  // Fails unless the header says all that events need. Afterwards it takes no more lines.
  void Finish(const Line& line);

  [[nodiscard]] bool verbatim() const { return verbatim_; }
  [[nodiscard]] Rank ranks() const { return info_.ranks; }
  [[nodiscard]] Rank actors() const { return info_.actors(); }
  [[nodiscard]] Rank ProcessOf(Rank actor) const { return info_.ProcessOf(actor); }
  // Who makes the events of a line with this prefix: ranks, or one thread, as in `3.0`.
  [[nodiscard]] std::vector<RankRange> Actors(const Line& line, const Piece& prefix) const;

  // The site of `site=LABEL`, of `at=FILE:LINE`, and of an event with neither.
  SiteId SiteLabelled(const Line& line, const Piece& label);
  SiteId SiteAt(const Line& line, const Piece& place);
  SiteId SiteOf(const Line& line);

  TraceInfo TakeInfo() { return std::move(info_); }

 private:
  void ParseVersion(const Line& line, std::span<const Word> words);
  void ParseSingleValue(const Line& line, std::span<const Word> words);
  void ParseHost(const Line& line, std::span<const Word> words);
  void ParseDeath(const Line& line, std::span<const Word> words);
  void ParseThreads(const Line& line, std::span<const Word> words);
  void ParseFrame(const Line& line, std::span<const Word> words);
  SiteId Intern(Site site);

  TraceInfo info_;
  bool has_version_ = false;
  bool verbatim_ = false;
  bool finished_ = false;
  std::map<std::string, int> line_of_;            // each directive that may come only once
  std::map<std::int64_t, RankRange> threads_of_;  // by rank, as actors
  std::map<std::int64_t, Site> labelled_sites_;
  std::map<std::int64_t, SiteId> id_of_label_ = {{0, 0}};
  std::map<Site, SiteId> id_of_site_ = {{Site{}, 0}};
};

}  // namespace rmacheck::text
