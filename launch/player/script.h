// Programs as lists of C calls. The player makes the calls, and a reproducer prints the same ones.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rmacheck::player {

struct Argument {
  enum class Kind : std::uint8_t {
    kInteger,
    kConstant,  // `text` is a name from mpi.h, or several with " | " between them
    kVariable,  // `text` is its name, and `number` is added to it
    kOutput,    // the address of that variable
    kString,
    kArray,   // of `items`, whose C type is `text`
    kRemote,  // the address of byte `number` of the memory of rank `items[0]`
  };

  Kind kind = Kind::kInteger;
  std::int64_t number = 0;
  std::string text;
  std::vector<Argument> items;

  bool operator==(const Argument&) const = default;
};

// The variable that points to the zeroed memory of each rank's program.
inline constexpr const char* kMemory = "memory";
// The functions that are not MPI's.
inline constexpr const char* kCopy = "memcpy";              // address, bytes, size
inline constexpr const char* kRepeat = "repeat";            // address, size, pattern, its size
inline constexpr const char* kRemove = "remove";            // path
inline constexpr const char* kWriteFile = "write_file";     // path, offset, bytes, size
inline constexpr const char* kLook = "look";                // address, then offsets and sizes
inline constexpr const char* kLookAtFile = "look_at_file";  // path, offset, size

struct Step {
  std::int32_t rank = 0;
  std::int64_t event = 0;  // that it stands for
  std::string function;
  std::vector<Argument> arguments;
};

using Pairs = std::vector<std::pair<std::string, std::string>>;

struct Routine {
  std::int64_t memory = 0;  // bytes
  std::int64_t repeats = 1;
  std::int64_t patience_seconds = 0;  // for each call
  Pairs variables;                    // name and C type
  std::vector<Step> steps;
};

struct Script {
  Pairs environment;              // an empty value unsets its variable
  std::string library;            // to load, if the user has named one
  std::string prefix;             // of the installation that the launcher belongs to
  std::int64_t milliseconds = 0;  // no routine starts later than this
  std::vector<Routine> routines;
};

// Both ends come from one build, so this is no stored format.
std::string Encode(const Script& script);
// Throws binary::Damage.
Script DecodeScript(std::string_view bytes);

}  // namespace rmacheck::player
