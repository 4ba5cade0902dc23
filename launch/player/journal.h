// What one rank of the player writes down as it goes, so that it outlasts a crash.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rmacheck::player {

inline constexpr const char* kScriptFile = "script";
inline constexpr const char* kJournalFile = "journal-";  // and the rank

// How the player's own complaints begin. Its name alone also begins the text of a failed assertion.
inline constexpr const char* kComplaintMark = "rmacheck-player gives up: ";

struct Entry {
  enum class Kind : std::uint8_t {
    kRanks,    // their number, and the library's version
    kHost,     // 1 if it is big-endian, and its name
    kHasType,  // the handle of a basic type that the library has
    kBegins,   // a routine
    kCalls,    // a step
    kSaw,      // the bytes of the latest step; for a file, also its size
    kEnds,     // the routine
    kRefused,  // the latest step, with this message
    kKilled,   // by this signal
  };

  Kind kind = Kind::kRanks;
  std::int64_t number = 0;
  std::string text;
};

// Safe in a signal handler if `text` is empty.
void Append(int descriptor, Entry::Kind kind, std::int64_t number, std::string_view text = {});

// As many as are whole.
std::vector<Entry> ParseJournal(std::string_view bytes);

}  // namespace rmacheck::player
