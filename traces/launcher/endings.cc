#include "traces/launcher/endings.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fstream>
#include <string>

#include "traces/binary/folder.h"
#include "traces/recorder/preload/interface.h"

namespace rmacheck {
namespace {

using recorder::Ending;

constexpr std::string_view kPrefix = "ending-";

struct Word {
  Rank rank = 0;
  std::int64_t time = 0;
  bool inside_call = false;
  Ending ending = Ending::kExit;
  int number = 0;
};

// The time is that of the first sign, and the cause that of the last.
std::optional<Word> ReadWord(const std::filesystem::path& file, Rank rank) {
  std::ifstream in(file);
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

bool HasEndings(const std::filesystem::path& folder) {
  return std::ranges::any_of(ListFolder(folder).other_files, [](const std::filesystem::path& file) {
    return file.filename().string().starts_with(kPrefix);
  });
}

std::optional<Death> TakeDeath(const std::filesystem::path& folder, const Outcome& outcome) {
  const bool ended_from_outside = outcome.timed_out || outcome.interrupt != 0;
  const FolderContents contents = ListFolder(folder);
  std::optional<Word> first;
  for (const std::filesystem::path& file : contents.other_files) {
    const std::string name = file.filename();
    std::error_code ignored;
    if (!name.starts_with(kPrefix) || !std::filesystem::is_regular_file(file, ignored)) continue;
    Rank rank = -1;
    std::from_chars(name.data() + kPrefix.size(), name.data() + name.size(), rank);
    const std::optional<Word> word = ReadWord(file, rank);
    std::filesystem::remove(file, ignored);
    if (!word || !std::ranges::binary_search(contents.ranks, rank)) continue;
    // A job may hang after a crash, but a rank that is told to stop may also complain and exit.
    if (ended_from_outside && word->ending != Ending::kSignal) continue;
    if (!first || word->time < first->time) first = word;
  }
  if (!first || !first->inside_call) return std::nullopt;
  return Death{first->rank, Cause(*first)};
}

}  // namespace rmacheck
