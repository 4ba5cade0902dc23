#include "launch/endings.h"

#include <charconv>
#include <cstring>
#include <sstream>

#include "recorder/preload/interface.h"

namespace rmacheck {
namespace {

using recorder::Ending;
using recorder::Moment;

constexpr std::size_t kMostFramesShown = 8;

struct RankEnding {
  Rank rank = 0;
  std::int64_t time = 0;
  Moment moment = Moment::kBetweenCalls;
  Ending ending = Ending::kExit;
  int number = 0;
  std::string message;
  std::vector<RawFrame> frames;
};

// The time and the stack are those of the first sign, and the cause is that of the last.
std::optional<RankEnding> ParseNote(const std::string& note, Rank rank) {
  std::istringstream in(note);
  RankEnding end{.rank = rank};
  int signs = 0;
  for (char kind = 0; in >> kind;) {
    std::int64_t time = 0;
    int moment = 0;
    int ending = 0;
    RawFrame frame;
    if (kind == 'E' && in >> time >> moment >> ending >> end.number) {
      if (++signs == 1) end.time = time;
      end.moment = static_cast<Moment>(moment);
      end.ending = static_cast<Ending>(ending);
    } else if (kind == 'M') {
      std::getline(in >> std::ws, end.message);
    } else if (kind == 'F' && std::getline(in >> frame.offset >> std::ws, frame.module) &&
               signs == 1) {
      end.frames.push_back(std::move(frame));
    }
  }
  return signs > 0 ? std::optional(end) : std::nullopt;
}

std::string DescribeStack(const RankEnding& end, std::vector<Frame> (*resolve)(const RawFrame&)) {
  std::string text;
  std::size_t shown = 0;
  for (const RawFrame& raw : end.frames) {
    for (const Frame& frame : resolve(raw)) {
      if (LibraryOf(frame) == Library::kSystem || frame.function == "_start") continue;
      if (++shown > kMostFramesShown) return text + " < ...";
      const std::string name = frame.function.substr(0, frame.function.find_first_of("(<", 1));
      text += text.empty() ? "\nit was in " : " < ";
      text += frame.file.empty() || name.empty() ? DescribeBriefly(frame)
                                                 : name + " (" + DescribeBriefly(frame) + ")";
    }
  }
  return text;
}

std::string Cause(const RankEnding& end) {
  const std::string number = std::to_string(end.number);
  switch (end.ending) {
    case Ending::kSignal:
      return "is killed by signal " + number + " (" + strsignal(end.number) + ")";
    case Ending::kExit:
      return "exits with status " + number;
    case Ending::kAbort:
    case Ending::kComplaint:
      break;
  }
  return "is aborted by the library";
}

}  // namespace

std::optional<Death> FindDeath(const std::map<std::string, std::string>& notes, Rank ranks,
                               bool ended_from_outside,
                               std::vector<Frame> (*resolve)(const RawFrame&)) {
  std::optional<RankEnding> first;
  for (const auto& [subject, note] : notes) {
    Rank rank = -1;
    std::from_chars(subject.data(), subject.data() + subject.size(), rank);
    const std::optional<RankEnding> end = ParseNote(note, rank);
    if (!end || rank < 0 || rank >= ranks) continue;
    // A job may hang after a crash, but a rank that is told to stop may also complain and exit.
    if (ended_from_outside && end->ending != Ending::kSignal) continue;
    const auto order = [](const RankEnding& each) {
      return std::pair(each.moment == Moment::kAfterFinalize, each.time);
    };
    if (!first || order(*end) < order(*first)) first = end;
  }
  if (!first) return std::nullopt;
  std::string cause = Cause(*first);
  if (first->moment != Moment::kInsideCall) {
    if (first->number == 0 || first->ending == Ending::kAbort) return std::nullopt;
    cause += first->moment == Moment::kBetweenCalls ? Death::kBetweenCalls : Death::kAfterFinalize;
  }
  if (!first->message.empty())
    cause += "\nit said: " + first->message.substr(0, first->message.find_last_not_of(' ') + 1);
  return Death{first->rank, cause + DescribeStack(*first, resolve)};
}

}  // namespace rmacheck
