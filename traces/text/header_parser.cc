#include "traces/text/header_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "traces/text/vocabulary.h"

namespace rmacheck::text {
namespace {

constexpr std::size_t kMaxHostName = 255;
constexpr std::size_t kMostFrames = 1024;

void RequirePlainWords(const Line& line, std::span<const Word> words, std::size_t count,
                       std::string_view usage) {
  const auto keyed = std::ranges::find_if(words, &Word::has_value);
  if (words.size() == count && keyed == words.end()) return;
  const Word& culprit = keyed != words.end() ? *keyed : words[std::min(count, words.size() - 1)];
  line.Fail(culprit.name.offset, fmt::format("expected: {}", usage));
}

}  // namespace

void HeaderParser::Parse(const Line& line, std::span<const Word> words) {
  static const std::vector<std::string> kDirectives = {
      "ranks", "verbatim", "library",      "command",  "failure",   "byte_order",
      "env",   "host",     "site",         "threads",  "accesses",  "data",
      "deep",  "death",    "instrumented", "separate", "file_model"};
  if (!has_version_) return ParseVersion(line, words);

  const Piece& directive = words[0].name;
  if (FindCall(directive.text)) {
    line.Fail(directive.offset,
              fmt::format("an event begins with its rank: '0: {}'", directive.text));
  }
  if (std::ranges::count(kDirectives, directive.text) == 0) {
    line.FailUnknown(directive, "a rank or a directive", kDirectives);
  }
  if (finished_) {
    line.Fail(directive.offset,
              fmt::format("'{}' must come before the first event", directive.text));
  }

  if (directive.text == "verbatim") {
    RequirePlainWords(line, words, 1, "verbatim");
    verbatim_ = true;
  } else if (directive.text == "accesses" || directive.text == "data" || directive.text == "deep" ||
             directive.text == "instrumented" || directive.text == "separate") {
    RequirePlainWords(line, words, 1, directive.text);
    info_.has_accesses |= directive.text == "accesses";
    info_.instrumented |= directive.text == "instrumented";
    info_.separate |= directive.text == "separate";
    info_.has_data |= directive.text == "data";
    info_.deep |= directive.text == "deep";
  } else if (directive.text == "file_model") {
    RequirePlainWords(line, words, 2, "file_model MODEL");
    const std::optional<FileModel> model = FindFileModel(words[1].name.text);
    if (!model) line.Fail(words[1].name.offset, "the file model is posix, commit, session or mpi");
    info_.file_model = *model;
  } else if (directive.text == "death") {
    ParseDeath(line, words);
  } else if (directive.text == "threads") {
    ParseThreads(line, words);
  } else if (directive.text == "env") {
    if (words.size() != 2 || words[0].has_value || !words[1].has_value) {
      line.Fail(words.back().name.offset, "expected: env NAME=VALUE");
    }
    info_.environment.emplace_back(words[1].name.text, words[1].value.text);
  } else if (directive.text == "host") {
    ParseHost(line, words);
  } else if (directive.text == "site") {
    ParseFrame(line, words);
  } else {
    ParseSingleValue(line, words);
  }
}

void HeaderParser::ParseVersion(const Line& line, std::span<const Word> words) {
  if (words.empty() || words[0].name.text != kFirstWord) {
    line.Fail(
        words.empty() ? 0 : words[0].name.offset,
        fmt::format("this is not a text trace: one begins with '{} {}'", kFirstWord, kVersion));
  }
  RequirePlainWords(line, words, 2, fmt::format("{} {}", kFirstWord, kVersion));
  const std::int64_t version = line.Integer(words[1].name, "the version", 1, INT_MAX);
  if (version > kVersion) {
    line.Fail(words[1].name.offset,
              fmt::format("the trace has format version {}, and this rmacheck reads up to version "
                          "{}; use a newer rmacheck",
                          version, kVersion));
  }
  has_version_ = true;
}

void HeaderParser::ParseSingleValue(const Line& line, std::span<const Word> words) {
  const std::string& directive = words[0].name.text;
  const std::string_view operand = directive == "ranks"        ? "N"
                                   : directive == "byte_order" ? "little|big"
                                                               : "\"TEXT\"";
  RequirePlainWords(line, words, 2, fmt::format("{} {}", directive, operand));
  if (const auto [earlier, is_new] = line_of_.try_emplace(directive, line.number()); !is_new) {
    line.Fail(words[0].name.offset,
              fmt::format("'{}' was already given on line {}", directive, earlier->second));
  }
  const Piece& value = words[1].name;
  if (directive == "ranks") {
    // Only a run in which no MPI process was seen has none.
    info_.ranks =
        static_cast<Rank>(line.Integer(value, "the number of ranks", verbatim_ ? 0 : 1, kMaxRanks));
  } else if (directive == "byte_order") {
    info_.big_endian = value.text == "big";
    if (!info_.big_endian && value.text != "little") {
      line.FailUnknown(value, "a byte order", std::vector<std::string>{"little", "big"});
    }
  } else if (directive == "library") {
    info_.library = value.text;
  } else if (directive == "command") {
    info_.command = value.text;
  } else {
    info_.failure = value.text;
  }
}

void HeaderParser::ParseHost(const Line& line, std::span<const Word> words) {
  RequirePlainWords(line, words, 3, "host RANKS NAME");
  if (!line_of_.contains("ranks"))
    line.Fail(words[0].name.offset, "'host' must come after 'ranks'");
  const Piece& name = words[2].name;
  if (name.text.size() > kMaxHostName) line.Fail(name.offset, "this is too long for a host's name");
  info_.hosts.resize(info_.ranks);
  for (const auto [first, last] : line.Ranks(words[1].name, info_.ranks)) {
    for (std::int64_t rank = first; rank <= last; ++rank) {
      if (!info_.hosts[rank].empty()) {
        line.Fail(words[1].name.offset, fmt::format("rank {} already has a host", rank));
      }
      info_.hosts[rank] = name.text;
    }
  }
}

void HeaderParser::ParseDeath(const Line& line, std::span<const Word> words) {
  RequirePlainWords(line, words, 3, "death RANK \"TEXT\"");
  if (!line_of_.contains("ranks"))
    line.Fail(words[0].name.offset, "'death' must come after 'ranks'");
  info_.death = {static_cast<Rank>(line.Integer(words[1].name, "a rank", 0, info_.ranks - 1)),
                 words[2].name.text};
}

void HeaderParser::ParseThreads(const Line& line, std::span<const Word> words) {
  RequirePlainWords(line, words, 3, "threads RANKS COUNT");
  if (!line_of_.contains("ranks"))
    line.Fail(words[0].name.offset, "'threads' must come after 'ranks'");
  for (const auto [first, last] : line.Ranks(words[1].name, info_.ranks)) {
    for (auto rank = static_cast<Rank>(first); rank <= last; ++rank) {
      const std::int64_t count =
          line.Integer(words[2].name, "the number of threads", 1, kMaxRanks - actors());
      if (!threads_of_.try_emplace(rank, RankRange{actors(), actors() + count - 1}).second) {
        line.Fail(words[1].name.offset, fmt::format("rank {} already has threads", rank));
      }
      for (std::int32_t number = 0; number < count; ++number)
        info_.threads.push_back({rank, number});
    }
  }
}

std::vector<RankRange> HeaderParser::Actors(const Line& line, const Piece& prefix) const {
  if (std::ranges::count(prefix.text, '.') != 1) return line.Ranks(prefix, info_.ranks);
  const std::vector<Piece> parts = prefix.Split('.');
  const auto threads = threads_of_.find(line.Integer(parts.front(), "a rank", 0, info_.ranks - 1));
  if (threads == threads_of_.end()) {
    line.Fail(prefix.offset, fmt::format("no line 'threads {} COUNT' comes before the events",
                                         parts.front().text));
  }
  const auto [first, last] = threads->second;
  const std::int64_t actor = first + line.Integer(parts.back(), "a thread", 0, last - first);
  return {{actor, actor}};
}

void HeaderParser::ParseFrame(const Line& line, std::span<const Word> words) {
  static const std::vector<std::string> kKeys = {"function", "file", "line", "module", "offset"};
  RequirePlainWords(line, words.first(std::min<std::size_t>(words.size(), 2)), 2,
                    "site NUMBER function=NAME file=PATH line=N");
  const std::int64_t label = line.Integer(words[1].name, "a site's number", 1, UINT_MAX);
  std::vector<Frame>& frames = labelled_sites_[label].frames;
  if (frames.size() == kMostFrames)
    line.Fail(words[1].name.offset, "the site has more than the limit of 1,024 frames");
  Frame& frame = frames.emplace_back();
  for (const Word& word : words.subspan(2)) {
    const std::string& key = word.name.text;
    if (std::ranges::count(kKeys, key) == 0) line.FailUnknown(word.name, "a key of a site", kKeys);
    if (!word.has_value) line.Fail(word.name.offset, fmt::format("expected: {}=VALUE", key));
    if (key == "function") frame.function = word.value.text;
    if (key == "file") frame.file = word.value.text;
    if (key == "line")
      frame.line = static_cast<int>(line.Integer(word.value, "a line", 0, INT_MAX));
    if (key == "module") frame.module = word.value.text;
    if (key == "offset") frame.offset = line.Bits(word.value);
  }
}

void HeaderParser::Finish(const Line& line) {
  if (std::exchange(finished_, true)) return;
  if (!has_version_) ParseVersion(line, {});
  if (!line_of_.contains("ranks")) line.Fail(0, "expected 'ranks N' before this point");
  for (auto& [label, site] : labelled_sites_) id_of_label_[label] = Intern(std::move(site));
}

SiteId HeaderParser::Intern(Site site) {
  const auto [entry, is_new] = id_of_site_.try_emplace(std::move(site), info_.sites.size());
  if (is_new) info_.sites.push_back(entry->first);
  return entry->second;
}

SiteId HeaderParser::SiteLabelled(const Line& line, const Piece& label) {
  const std::int64_t number = line.Integer(label);
  const auto found = id_of_label_.find(number);
  if (found == id_of_label_.end()) {
    line.Fail(label.offset, fmt::format("no line 'site {} ...' comes before the events", number));
  }
  return found->second;
}

SiteId HeaderParser::SiteAt(const Line& line, const Piece& place) {
  const std::size_t colon = place.text.rfind(':');
  if (colon == std::string::npos || colon == 0) line.Fail(place.offset, "expected: at=FILE:LINE");
  const Piece number{place.text.substr(colon + 1), place.offset + colon + 1};
  return Intern({{{.file = place.text.substr(0, colon),
                   .line = static_cast<int>(line.Integer(number, "a line", 1, INT_MAX))}}});
}

SiteId HeaderParser::SiteOf(const Line& line) {
  return Intern({{{.file = line.file(), .line = line.number()}}});
}

}  // namespace rmacheck::text
