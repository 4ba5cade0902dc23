#include "launch/endings.h"

#include <charconv>
#include <cstring>
#include <sstream>
#include <string>

#include "recorder/preload/interface.h"

namespace rmacheck {
namespace {

using recorder::Ending;

struct Word {
  Rank rank = 0;
  std::int64_t time = 0;
  bool inside_call = false;
  Ending ending = Ending::kExit;
  int number = 0;
};

// The time is that of the first sign, and the cause that of the last.
std::optional<Word> ReadWord(const std::string& note, Rank rank) {
  std::istringstream in(note);
  std::optional<Word> result;
  Word word{.rank = rank};
  for (int ending = 0; in >> word.time >> word.inside_call >> ending >> word.number;) {
    word.ending = static_cast<Ending>(ending);
    if (result) word.time = result->time;
    result = word;
  }
  return result;
}

std::string Cause(const Word& word) {
  const std::string number = std::to_string(word.number);
  switch (word.ending) {
    case Ending::kSignal:
      return "is killed by signal " + number + " (" + strsignal(word.number) + ")";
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
  std::optional<Word> first;
  for (const auto& [subject, note] : notes) {
    Rank rank = -1;
    std::from_chars(subject.data(), subject.data() + subject.size(), rank);
    const std::optional<Word> word = ReadWord(note, rank);
    if (!word || rank < 0 || rank >= ranks) continue;
    // A job may hang after a crash, but a rank that is told to stop may also complain and exit.
    if (ended_from_outside && word->ending != Ending::kSignal) continue;
    if (!first || word->time < first->time) first = word;
  }
  if (!first || !first->inside_call) return std::nullopt;
  return Death{first->rank, Cause(*first)};
}

}  // namespace rmacheck
