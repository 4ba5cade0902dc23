#include "launch/endings.h"

#include <charconv>
#include <cstring>
#include <sstream>

#include "recorder/preload/interface.h"

namespace rmacheck {
namespace {

using recorder::Ending;

struct RankEnding {
  Rank rank = 0;
  std::int64_t time = 0;
  bool inside_call = false;
  Ending ending = Ending::kExit;
  int number = 0;
};

// The time is that of the first sign, and the cause that of the last.
std::optional<RankEnding> ParseNote(const std::string& note, Rank rank) {
  std::istringstream in(note);
  std::optional<RankEnding> result;
  RankEnding end{.rank = rank};
  for (int ending = 0; in >> end.time >> end.inside_call >> ending >> end.number;) {
    end.ending = static_cast<Ending>(ending);
    if (result) end.time = result->time;
    result = end;
  }
  return result;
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
                               bool ended_from_outside) {
  std::optional<RankEnding> first;
  for (const auto& [subject, note] : notes) {
    Rank rank = -1;
    std::from_chars(subject.data(), subject.data() + subject.size(), rank);
    const std::optional<RankEnding> end = ParseNote(note, rank);
    if (!end || rank < 0 || rank >= ranks) continue;
    // A job may hang after a crash, but a rank that is told to stop may also complain and exit.
    if (ended_from_outside && end->ending != Ending::kSignal) continue;
    if (!first || end->time < first->time) first = end;
  }
  if (!first || !first->inside_call) return std::nullopt;
  return Death{first->rank, Cause(*first)};
}

}  // namespace rmacheck
