#include "report/suppressions.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "report/kinds.h"
#include "traces/printable.h"
#include "traces/text/line.h"
#include "traces/text/vocabulary.h"

namespace rmacheck {
namespace {

constexpr std::string_view kSuppressionsMark = "rmacheck-suppressions";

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
  static const std::vector<std::string> kKeys = {"kind", "function", "file", "library"};
  std::string* const patterns[] = {&entry.kind, &entry.function, &entry.file, &entry.library};
  for (const text::Word& word : words) {
    const auto key = std::ranges::find(kKeys, word.name.text);
    if (key == kKeys.end()) line.FailUnknown(word.name, "a key of a suppression", kKeys);
    std::string& pattern = *patterns[key - kKeys.begin()];
    if (word.value.text.empty()) line.Fail(word.name.offset, "write " + *key + "=PATTERN");
    if (!pattern.empty()) line.Fail(word.name.offset, *key + " is given twice");
    pattern = word.value.text;
    if (&pattern == &entry.kind &&
        std::ranges::none_of(kKinds, [&](const std::string& kind) { return Fits(pattern, kind); }))
      line.FailUnknown(word.value, "a kind of finding", kKinds);
  }
  return entry;
}

std::string EntryFor(const TraceInfo& info, const sim::Finding& finding) {
  const Frame& frame = UserFrame(info.sites[finding.sides.front().place.site]);
  std::string entry = fmt::format("kind={}", sim::Name(finding.kind));
  if (!frame.function.empty()) entry += " function=" + Literally(PlainName(frame.function));
  if (!frame.file.empty()) return entry + " file=" + Literally(BaseName(frame.file));
  return frame.module.empty() ? entry : entry + " library=" + Literally(BaseName(frame.module));
}

}  // namespace

// The callers of the user's line do not count, or `function=main` would match everything.
bool Suppression::Matches(const TraceInfo& info, const sim::Finding& finding) const {
  if (!Fits(kind, sim::Name(finding.kind))) return false;
  return std::ranges::any_of(finding.sides, [&](const sim::Location& side) {
    const Site& site = info.sites[side.place.site];
    const Frame& lead = UserFrame(site);
    for (const Frame& frame : site.frames) {
      if (&frame == &lead) break;
      if (FitsFrame(*this, frame)) return true;
    }
    return FitsFrame(*this, lead);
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
    existing += fmt::format("\n# {}\n{}\n", Printable(reported.finding.message), entry);
    entries.push_back(ParseSuppressions(entry, name).front());
  }
  return existing;
}

}  // namespace rmacheck
