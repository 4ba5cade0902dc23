#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "traces/text/event_parser.h"
#include "traces/text/expansion.h"
#include "traces/text/header_parser.h"
#include "traces/text/text.h"

namespace rmacheck {
namespace {

using namespace text;

class TextParser {
 public:
  TextParser(std::string_view text, const std::string& name) : text_(text), name_(name) {}

  std::unique_ptr<Trace> Parse() && {
    const int number = ForEachNumberedLine(text_, name_, [&](const Line& line, bool has_end) {
      // A line that was cut short may look whole, and mean something else.
      const bool maybe_partial = !has_end && header_.verbatim() && !ended_;
      if (!maybe_partial || IsEnd(line.text())) ParseLine(line);
    });
    return Finish(Line(name_, std::max(number, 1), {}));
  }

 private:
  static bool IsEnd(std::string_view line) {
    return line.substr(std::min(line.find_first_not_of(" \t"), line.size())).starts_with("end");
  }

  void ParseLine(const Line& line) {
    const auto [prefix, words] = line.Split();
    if (prefix.text.empty() && words.empty()) return;
    if (ended_) line.Fail(prefix.offset, "nothing may follow 'end'");
    if (!prefix.text.empty()) {
      Events(line).Parse(line, prefix, words);
    } else if (words.size() == 1 && words[0].name.text == "end" && !words[0].has_value) {
      ended_ = true;
    } else {
      header_.Parse(line, words);
    }
  }

  EventParser& Events(const Line& line) {
    if (!events_) {
      header_.Finish(line);
      RequireRoomToExpand(text_, name_, header_);
      events_.emplace(header_);
    }
    return *events_;
  }

  std::unique_ptr<Trace> Finish(const Line& last_line) {
    const bool cut = header_.verbatim() && !ended_;
    constexpr std::string_view kCause = "the file is cut short: its last line, 'end', is missing";
    if (cut && !events_) last_line.Fail(0, kCause);
    std::vector<Event> events = Events(last_line).TakeEvents();
    if (cut) {
      Event event = CutEvent(0, fmt::format("{}:{}: {}", name_, last_line.number(), kCause));
      for (; event.rank < header_.actors(); ++event.rank) events.push_back(event);
    }
    TraceInfo info = header_.TakeInfo();
    // Bytes and the library's events are checked, whether or not the header announces them.
    for (const Event& event : events) {
      info.has_data |= FamilyOf(event.op) == Family::kLook || !event.more().data.empty() ||
                       !event.more().result.empty();
      info.deep |= BelongsToLibrary(event);
    }
    return MakeTrace(std::move(info), std::move(events));
  }

  std::string_view text_;
  const std::string& name_;
  HeaderParser header_;
  std::optional<EventParser> events_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Trace> ParseText(std::string_view text, const std::string& name) {
  RequireUtf8(text, name, "a text trace");
  if (text.empty()) throw InputError(name + ": the file is empty");
  return TextParser(text, name).Parse();
}

}  // namespace rmacheck
