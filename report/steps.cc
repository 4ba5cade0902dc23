#include "report/steps.h"

#include <fmt/core.h>

#include <ostream>
#include <sstream>

#include "report/report.h"
#include "traces/text/text.h"

namespace rmacheck {
namespace {

constexpr std::size_t kMostChanges = 8;
constexpr std::size_t kMostFacts = 200;
constexpr std::size_t kMostBytes = 32;
constexpr std::size_t kRow = 16;

const char* Name(sim::Topic topic) {
  constexpr const char* kNames[] = {"pending", "epoch", "lock", "owner"};
  return kNames[static_cast<int>(topic)];
}

std::string At(const TraceInfo& info, const Sources& sources, SiteId site) {
  return sources.Where(UserFrame(info.sites[site]));
}

void WriteFacts(const TraceInfo& info, const Sources& sources, const std::vector<sim::Fact>& facts,
                const char* mark, std::size_t most, std::ostream& out) {
  for (const sim::Fact& fact : std::span(facts).first(std::min(most, facts.size()))) {
    out << Printable(fmt::format("        {} {:<7}  {} ({} at {})", mark, Name(fact.topic),
                                 fact.text, fact.since.name(), At(info, sources, fact.since.site)))
        << '\n';
  }
  if (facts.size() > most)
    out << fmt::format("        {} and {} more\n", mark, facts.size() - most);
}

void WriteCall(const TraceInfo& info, const Sources& sources, const std::string& label,
               const Event& event, std::ostream& out) {
  out << Printable(fmt::format("{:>6}  rank {}  {}{}  [{}]", label, info.Label(event.rank),
                               BelongsToLibrary(event) ? "    " : "", FormatBriefly(event),
                               At(info, sources, event.site)))
      << '\n';
}

// "fetch_and_op link[0] @ 0 op=no_op fetched=15".
std::string InOwnWords(const Event& event) {
  const std::string& text = event.more().text;
  if (event.op == Op::kChoose && text.ends_with(']') && text.find(" [") != std::string::npos)
    return text.substr(0, text.rfind(" ["));
  const Family family = FamilyOf(event.op);
  if (text.empty() || (family != Family::kOneSided && family != Family::kMemory))
    return FormatBriefly(event);
  std::string words = TextName(event.op, event.form) + ' ' + text;
  if (family == Family::kOneSided) words += fmt::format(" @ {}", event.peer);
  Event nameless = event;
  nameless.details = nullptr;
  std::istringstream all(FormatCall(nameless));
  for (std::string word; all >> word;) {
    const std::string key = word.substr(0, word.find('='));
    if (key == "op" || key == "value" || key == "compare" || key == "fetched") words += ' ' + word;
  }
  return words;
}

}  // namespace

void BriefSteps::Write(const ReplayStep& step, std::ostream& out) {
  const Event& event = step.event;
  const Event earlier = std::exchange(latest_[event.rank], event);
  // A model's functions, such as `fetch`, end with such a flush.
  if (event.op == Op::kWinFlushLocal && Fetches(earlier.op) && !earlier.more().text.empty() &&
      info_.sites[earlier.site] == info_.sites[event.site])
    return;
  std::string line = fmt::format("{:>6}  rank {}  {}  [{}]", step.number, info_.Label(event.rank),
                                 InOwnWords(event), At(info_, sources_, event.site));
  if (event.op == Op::kChoose && !info_.has_accesses) {
    for (const SourceLine& source : sources_.Excerpt(UserFrame(info_.sites[event.site]), 0))
      line += "  " + source.text.substr(
                         std::min(source.text.find_first_not_of(" \t"), source.text.size()));
  }
  out << Printable(line) << '\n';
}

void BriefSteps::Finish(const ReplayEnd& end, std::ostream& out) const {
  for (const Event& event : end.unfinished) WriteCall(info_, sources_, "in", event, out);
  out << fmt::format("\n{} step {}; --changes shows what is pending, open or owned\n\n",
                     end.stopped ? "the display stops after" : "it ends with", end.steps);
}

std::string FormatBriefly(Event event) {
  if (event.more().data.size() + event.more().result.size() <= kMostBytes) return FormatCall(event);
  Details details = event.more();
  for (std::string* bytes : {&details.data, &details.result})
    bytes->resize(std::min(bytes->size(), kMostBytes));
  event.details = std::make_shared<Details>(std::move(details));
  return FormatCall(event) + " (and more bytes)";
}

void WriteStep(const TraceInfo& info, const Sources& sources, const ReplayStep& step,
               std::ostream& out) {
  WriteCall(info, sources, std::to_string(step.number), step.event, out);
  WriteFacts(info, sources, step.ended, "-", kMostChanges, out);
  WriteFacts(info, sources, step.begun, "+", kMostChanges, out);
}

void WriteSnapshot(const bytes::Snapshot& snapshot, std::ostream& out) {
  out << Printable(fmt::format("{}: {}", snapshot.title, Count(snapshot.size, "byte"))) << '\n';
  std::string previous;
  bool repeating = false;
  for (std::size_t row = 0; row < snapshot.bytes.size(); row += kRow) {
    std::string digits;
    std::string letters;
    for (std::size_t at = row; at < std::min(row + kRow, snapshot.bytes.size()); ++at) {
      const auto byte = static_cast<unsigned char>(snapshot.bytes[at]);
      const bool known = snapshot.known[at] != 0;
      digits += known ? fmt::format(" {:02x}", byte) : " ??";
      letters += known && byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.';
    }
    const bool same = std::exchange(previous, digits) == digits;
    if (!same) out << fmt::format("{:>10} {:48}  {}\n", snapshot.first + row, digits, letters);
    if (same && !repeating) out << "         *\n";
    repeating = same;
  }
  const std::int64_t end = snapshot.first + std::ssize(snapshot.bytes);
  if (end < snapshot.size) out << fmt::format("{:>10}  and on: --bytes shows any part\n", end);
  out << '\n';
}

void WriteReplayEnd(const TraceInfo& info, const Sources& sources, const ReplayEnd& end,
                    std::ostream& out) {
  for (const Event& event : end.unfinished) WriteCall(info, sources, "in", event, out);
  out << fmt::format("\nafter step {}{}{}\n", end.steps,
                     end.stopped ? ", where the display stops" : "",
                     end.facts.empty() ? ", nothing is pending, open or owned" : ":");
  WriteFacts(info, sources, end.facts, " ", kMostFacts, out);
  out << '\n';
}

}  // namespace rmacheck
