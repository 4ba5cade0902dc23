// The choices that a generated program is made from. Choice 0 is always the simplest, so lowering
// them shrinks the program.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "checker/library/conform/program.h"

namespace rmacheck::conform {

enum class Subject : std::uint8_t { kWindows, kFiles, kLoops };

struct Choice {
  int index = 0;
  bool is_amount = false;  // a failure that needs some is likely to come with any
  std::string label;       // "type=MPI_LONG"

  bool operator==(const Choice& other) const { return index == other.index; }
};

struct Recipe {
  Subject subject = Subject::kWindows;
  std::map<std::string, Choice> choices;  // without those that are 0

  bool operator==(const Recipe&) const = default;
  // Whether it has all that `essence` has.
  [[nodiscard]] bool Includes(const Recipe& essence) const;
  [[nodiscard]] std::string Describe() const;
};

// What the programs are for.
struct Target {
  Rank ranks = 0;
  std::string library;
  std::vector<Handle> types;  // the basic ones that it has
  bool one_host = true;
  bool big_endian = false;
};

// Answers a generator's questions from a recipe or by chance, and notes the answers.
class Chooser {
 public:
  Chooser(Recipe given, std::mt19937_64* random)
      : given_(std::move(given)), random_(random), made_{given_.subject} {}

  // One of `names` that `allowed` accepts. Chance treats them alike.
  int Kind(const std::string& name, const std::vector<std::string>& names,
           const std::function<bool(int)>& allowed = {});
  // Chance prefers the first ones.
  std::int64_t Amount(const std::string& name, const std::vector<std::int64_t>& amounts);
  bool Flag(const std::string& name) { return Amount(name, {0, 1}) != 0; }

  [[nodiscard]] const Recipe& made() const { return made_; }

 private:
  [[nodiscard]] int Given(const std::string& name) const;

  Recipe given_;
  std::mt19937_64* random_;
  Recipe made_;
};

struct Sample {
  Recipe recipe;  // with only the choices that had a bearing
  Program program;
};

// With `random`, the recipe gives only the subject.
Sample Generate(const Target& target, const Recipe& recipe, std::mt19937_64* random = nullptr);

Program GenerateWindowProgram(const Target& target, Chooser& choose);
Program GenerateFileProgram(const Target& target, Chooser& choose);
Program GenerateLoop(const Target& target, Chooser& choose);
std::vector<Recipe> AllLoops();

}  // namespace rmacheck::conform
