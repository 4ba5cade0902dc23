#include "tests/recorder/expectations.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <regex>
#include <set>
#include <sstream>

#include "traces/text/text.h"

namespace rmacheck::recorder {
namespace {

using Words = std::vector<std::string>;

Words Split(const std::string& text) {
  std::istringstream in(text);
  return {std::istream_iterator<std::string>(in), {}};
}

// By the line of the statement.
std::map<int, std::vector<Words>> ReadExpectations(const std::filesystem::path& source, Rank rank) {
  std::map<int, std::vector<Words>> by_line;
  std::vector<Words> pending;
  bool commented = false;
  bool applies = false;
  std::istringstream text(ReadFile(source));
  int number = 1;
  for (std::string line; std::getline(text, line); ++number) {
    const Words words = Split(line);
    if (words.empty()) continue;
    if (words[0] == "//=" || words[0] == "!=") {
      applies = words.at(1) == "*:" || words[1] == std::to_string(rank) + ":";
      commented |= applies;
      if (applies && words.at(2) != "none") pending.emplace_back(words.begin() + 2, words.end());
    } else if (words[0] == "//+" || words[0] == "!+") {
      if (applies) pending.back().insert(pending.back().end(), words.begin() + 1, words.end());
    } else if (std::exchange(commented, false)) {
      by_line[number] = std::exchange(pending, {});
    }
  }
  return by_line;
}

class Matcher {
 public:
  explicit Matcher(const std::filesystem::path& names) {
    const Words words = Split(ReadFile(names));
    for (std::size_t i = 0; i + 1 < words.size(); i += 2)
      addresses_[words[i]] = std::stoull(words[i + 1], nullptr, 16);
  }

  void Expect(const Words& expected, const std::string& event) {
    SCOPED_TRACE(event);
    const Words actual = Split(event);
    EXPECT_EQ(actual.front(), expected.front());
    std::map<std::string, std::string> values;
    for (std::size_t i = 1; i < actual.size(); ++i) values.insert(SplitWord(actual[i]));
    // The text form leaves these out.
    values.insert({{"comm", "world"}, {"disp", "0"}, {"tag", "0"}, {"op", "sum"}});
    for (std::size_t i = 1; i < expected.size(); ++i) {
      const auto [key, value] = SplitWord(expected[i]);
      if (key.starts_with('!')) {
        EXPECT_FALSE(values.contains(key.substr(1))) << key;
      } else if (!values.contains(key)) {
        ADD_FAILURE() << "no " << key;
      } else if (value != "?") {
        EXPECT_EQ(values[key], Expand(value, values[key])) << key;
      }
    }
  }

 private:
  static std::pair<std::string, std::string> SplitWord(const std::string& word) {
    const std::size_t equals = word.find('=');
    return {word.substr(0, equals), equals == std::string::npos ? "" : word.substr(equals + 1)};
  }

  std::string Expand(const std::string& pattern, const std::string& actual) {
    static const std::regex kBareName(R"(\$\w+)");
    if (std::regex_match(pattern, kBareName) && !bound_.contains(pattern)) {
      EXPECT_TRUE(bound_values_.insert(actual).second) << pattern << " has another name's value";
      bound_[pattern] = actual;
    }
    static const std::regex kReference(R"(\$\w+|&(\w+)(?:\+(\d+))?)");
    std::ostringstream expanded;
    std::string rest = pattern;
    for (std::smatch match; std::regex_search(rest, match, kReference); rest = match.suffix()) {
      expanded << match.prefix();
      if (match[1].matched) {
        expanded << "0x" << std::hex
                 << addresses_[match[1]] + (match[2].matched ? std::stoi(match[2]) : 0);
      } else {
        expanded << bound_[match[0]];
      }
    }
    return expanded.str() + rest;
  }

  std::map<std::string, std::uint64_t> addresses_;
  std::map<std::string, std::string> bound_;
  std::set<std::string> bound_values_;
};

int LineOf(const Event& event, const TraceInfo& info, const std::filesystem::path& source) {
  for (const Frame& frame : info.sites.at(event.site).frames) {
    if (std::filesystem::path(frame.file).filename() == source.filename()) return frame.line;
  }
  return 0;
}

bool TellsOfTrouble(const Event& event) {
  return event.op == Op::kUnmodelled || event.op == Op::kCut || event.op == Op::kUse ||
         event.op == Op::kViolation || event.Has(flag::kFailed | flag::kUnfinished);
}

bool IsFree(Op op) {
  const Op frees[] = {Op::kGroupFree, Op::kInfoFree,    Op::kOpFree,
                      Op::kTypeFree,  Op::kCommFree,    Op::kWinFree,
                      Op::kFileClose, Op::kRequestFree, Op::kMrecv};
  return std::ranges::count(frees, op) != 0;
}

bool IsCompletion(Op op) {
  const Op completions[] = {Op::kWait, Op::kWaitall, Op::kWaitany, Op::kWaitsome, Op::kTest};
  return std::ranges::count(completions, op) != 0;
}

}  // namespace

void ExpectEventsAsCommented(const std::filesystem::path& source,
                             const std::filesystem::path& folder, const RecordedTrace& trace) {
  for (Rank rank = 0; rank < trace.info.ranks; ++rank) {
    const std::map<int, std::vector<Words>> expectations = ReadExpectations(source, rank);
    EXPECT_FALSE(expectations.empty());
    std::map<int, Words> events;
    for (const Event& event : trace.ranks[rank]) {
      const int line = LineOf(event, trace.info, source);
      events[line].push_back(FormatCall(event));
      EXPECT_TRUE(expectations.contains(line) || !TellsOfTrouble(event))
          << "rank " << rank << ", line " << line << ": " << FormatCall(event);
    }
    Matcher matcher(folder / ("names-" + std::to_string(rank)));
    for (const auto& [line, expected] : expectations) {
      const testing::ScopedTrace place(source.filename().c_str(), line,
                                       "rank " + std::to_string(rank));
      EXPECT_THAT(events[line], testing::SizeIs(expected.size()));
      for (std::size_t i = 0; i < std::min(expected.size(), events[line].size()); ++i)
        matcher.Expect(expected[i], events[line][i]);
    }
  }
}

void ExpectBalancedHandles(const RecordedTrace& trace) {
  for (const std::vector<Event>& events : trace.ranks) {
    std::map<Handle, const Event*> alive;
    std::set<Handle> given;
    for (const Event& event : events) {
      std::vector<Handle> objects = event.more().handles;
      objects.push_back(event.object);
      std::vector<Handle> used = objects;
      used.insert(used.end(), {event.type, event.result_type, event.target_type});
      for (const Handle handle : used) {
        EXPECT_TRUE(handle < kFirstUserHandle || alive.contains(handle)) << FormatCall(event);
      }
      for (const Handle handle : objects) {
        if (!alive.contains(handle)) continue;
        if (IsFree(event.op) ||
            (IsCompletion(event.op) && alive[handle]->form != Form::kPersistent))
          alive.erase(handle);
      }
      for (const Handle handle : {event.created, event.request}) {
        if (handle == kNullHandle) continue;
        EXPECT_TRUE(given.insert(handle).second) << FormatCall(event);
        alive[handle] = &event;
      }
    }
    for (const auto& [handle, creation] : alive) {
      EXPECT_TRUE(creation->Has(flag::kPredefined)) << "never freed: " << FormatCall(*creation);
    }
  }
}

void ExpectOrderedTimes(const RecordedTrace& trace) {
  for (const std::vector<Event>& events : trace.ranks) {
    std::int64_t latest = 0;
    std::map<Handle, int> locks;
    for (const Event& event : events) {
      if (event.Has(flag::kUnfinished | flag::kFailed) || event.op == Op::kCut) continue;
      const bool unlocks = event.op == Op::kWinUnlock || event.op == Op::kWinUnlockAll;
      locks[event.object] += (event.op == Op::kWinLock || event.op == Op::kWinLockAll) - unlocks;
      const bool operation = FamilyOf(event.op) == Family::kOneSided;
      const bool atomic = operation && event.op != Op::kPut && event.op != Op::kGet;
      EXPECT_EQ(event.returned != 0, !operation) << FormatCall(event);
      EXPECT_EQ(event.entered != 0, unlocks || atomic || event.op == Op::kWinSync ||
                                        (operation && locks[event.object] > 0))
          << FormatCall(event);
      for (const std::int64_t time : {event.entered, event.returned}) {
        if (time != 0) {
          EXPECT_GE(time, std::exchange(latest, time)) << FormatCall(event);
        }
      }
    }
  }
}

}  // namespace rmacheck::recorder
