#include "report/suppressions.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <span>

#include "report/kinds.h"
#include "traces/printable.h"
#include "traces/text/line.h"
#include "traces/text/vocabulary.h"

namespace rmacheck {
namespace {

constexpr std::string_view kSuppressionsMark = "rmacheck-suppressions";
constexpr const char* kNoEntry =
    "# It gets no entry: its place is unknown, so one would match all.";

bool Fits(const std::string& pattern, std::string_view text) {
  return pattern.empty() || fnmatch(pattern.c_str(), std::string(text).c_str(), 0) == 0;
}

// The whole path, or its end from any slash.
bool FitsPath(const std::string& pattern, std::string_view path) {
  return pattern.empty() || (!path.empty() && (Fits(pattern, path) || Fits("*/" + pattern, path)));
}

// Without its parameters, if it is C++.
std::string_view PlainName(std::string_view function) {
  return function.substr(0, function.find('(', 1));
}

bool FitsFrame(const Suppression& entry, const Frame& frame) {
  const std::string_view module = BaseName(frame.module);
  return (Fits(entry.function, frame.function) ||
          Fits(entry.function, PlainName(frame.function))) &&
         FitsPath(entry.file, frame.file) &&
         (FitsPath(entry.library, frame.module) ||
          (!module.empty() && Fits(entry.library, module.substr(0, module.find('.')))));
}

// "app.c:31", or without debug information "app+0x11d9". Empty if neither is known.
std::string PlaceOf(const Frame& frame) {
  if (!frame.file.empty()) return fmt::format("{}:{}", frame.file, frame.line);
  return frame.module.empty() ? "" : fmt::format("{}+{:#x}", frame.module, frame.offset);
}

bool Names(const std::string& pattern, const Frame& frame) {
  return Fits(pattern, frame.function) || Fits(pattern, PlainName(frame.function)) ||
         FitsPath(pattern, PlaceOf(frame));
}

// Whether each pattern names a frame further out than the one before it does.
bool NamesInOrder(const std::vector<std::string>& patterns, std::span<const Frame> path) {
  auto pattern = patterns.begin();
  for (const Frame& frame : path) {
    if (pattern != patterns.end() && Names(*pattern, frame)) ++pattern;
  }
  return pattern == patterns.end();
}

// The callers of the user's line count only for `caller`, or `function=main` would match
// everything.
bool FitsSide(const Suppression& entry, const Site& site) {
  const std::vector<Frame> path = CallPath(site);
  if (!Names(entry.at, path.front()) || !NamesInOrder(entry.callers, std::span(path).subspan(1)))
    return false;
  const Frame& lead = UserFrame(site);
  for (const Frame& frame : site.frames) {
    if (&frame == &lead) break;
    if (FitsFrame(entry, frame)) return true;
  }
  return FitsFrame(entry, lead);
}

std::string Literally(std::string_view text) {
  std::string pattern;
  for (const char letter : text) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return text::Quote(pattern);
}

Suppression ParseEntry(const text::Line& line, const std::vector<text::Word>& words) {
  Suppression entry{.where = fmt::format("{}:{}", line.file(), line.number())};
  static const std::vector<std::string> kKinds = KindNames();
  static const std::vector<std::string> kKeys = {"kind", "function", "file", "library",
                                                 "at",   "caller",   "with"};
  std::string* const patterns[] = {&entry.kind, &entry.function, &entry.file, &entry.library,
                                   &entry.at};
  for (const text::Word& word : words) {
    const auto key = std::ranges::find(kKeys, word.name.text);
    if (key == kKeys.end()) line.FailUnknown(word.name, "a key of a suppression", kKeys);
    std::string& pattern = *key == "caller" ? entry.callers.emplace_back()
                           : *key == "with" ? entry.others.emplace_back()
                                            : *patterns[key - kKeys.begin()];
    if (word.value.text.empty()) line.Fail(word.name.offset, "write " + *key + "=PATTERN");
    if (!pattern.empty()) line.Fail(word.name.offset, *key + " is given twice");
    pattern = word.value.text;
    if (&pattern == &entry.kind &&
        std::ranges::none_of(kKinds, [&](const std::string& kind) { return Fits(pattern, kind); }))
      line.FailUnknown(word.value, "a kind of finding", kKinds);
  }
  return entry;
}

// A pattern for each frame that it takes to tell the path from others. A function's name outlasts
// edits, but that of the outermost one, such as `main`, would match the whole program. So that one
// is left out, or given by its place if no caller lies between.
std::vector<std::string> PatternsFor(std::vector<Frame> path) {
  if (path.size() > 2) {
    path.pop_back();
  } else {
    path.back().function.clear();
  }
  std::vector<std::string> patterns;
  for (const Frame& frame : path) {
    const std::string place = PlaceOf(frame);
    const std::string_view name =
        frame.function.empty() ? BaseName(place) : PlainName(frame.function);
    if (!name.empty()) patterns.push_back(Literally(name));
  }
  return patterns;
}

// Empty if nothing is known of where the finding is.
std::string EntryFor(const TraceInfo& info, const sim::Finding& finding) {
  const auto path_of = [&](const sim::Location& side) {
    return CallPath(info.sites[side.place.site]);
  };
  const auto side = std::ranges::find_if(finding.sides, [&](const sim::Location& each) {
    return !PlaceOf(path_of(each).front()).empty();
  });
  if (side == finding.sides.end()) return "";
  const std::vector<Frame> path = path_of(*side);
  const Frame& frame = path.front();
  std::string entry = fmt::format("kind={}", sim::Name(finding.kind));
  if (!frame.function.empty()) entry += " function=" + Literally(PlainName(frame.function));
  entry += frame.file.empty() ? " library=" + Literally(BaseName(frame.module))
                              : " file=" + Literally(BaseName(frame.file));
  const std::vector<std::string> patterns = PatternsFor(path);
  if (path.size() == 1 || frame.function.empty()) entry += " at=" + patterns.front();
  for (const std::string& caller : std::span(patterns).subspan(1)) entry += " caller=" + caller;
  if (finding.sides.size() != 2) return entry;
  const sim::Location& other = finding.sides[side == finding.sides.begin() ? 1 : 0];
  for (const std::string& pattern : PatternsFor(path_of(other))) entry += " with=" + pattern;
  return entry;
}

}  // namespace

bool Suppression::Matches(const TraceInfo& info, const sim::Finding& finding) const {
  if (!Fits(kind, sim::Name(finding.kind))) return false;
  return std::ranges::any_of(finding.sides, [&](const sim::Location& side) {
    const auto is_other = [&](const sim::Location& other) {
      return &other != &side && NamesInOrder(others, CallPath(info.sites[other.place.site]));
    };
    return FitsSide(*this, info.sites[side.place.site]) &&
           (others.empty() || std::ranges::any_of(finding.sides, is_other));
  });
}

std::vector<Suppression> ParseSuppressions(std::string_view text, const std::string& name) {
  std::vector<Suppression> entries;
  text::ForEachEntry(text, name, kSuppressionsMark,
                     [&](const text::Line& line, const std::vector<text::Word>& words) {
                       entries.push_back(ParseEntry(line, words));
                     });
  return entries;
}

std::string ExtendSuppressions(std::string existing, const std::string& name, const TraceInfo& info,
                               const Result& result) {
  std::vector<Suppression> entries = ParseSuppressions(existing, name);
  if (existing.empty()) existing = fmt::format("{} 1\n", kSuppressionsMark);
  if (!existing.ends_with('\n')) existing += '\n';
  for (const ReportedFinding& reported : result.findings) {
    const auto matches = [&](const Suppression& entry) {
      return entry.Matches(info, reported.finding);
    };
    if (std::ranges::any_of(entries, matches)) continue;
    const std::string entry = EntryFor(info, reported.finding);
    const std::string text = fmt::format("\n# {}\n{}\n", Printable(reported.finding.message),
                                         entry.empty() ? kNoEntry : entry);
    if (existing.find(text) == std::string::npos) existing += text;
    if (!entry.empty()) entries.push_back(ParseSuppressions(entry, name).front());
  }
  return existing;
}

}  // namespace rmacheck
