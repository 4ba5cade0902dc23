#include "launch/player/interpreter.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <deque>
#include <system_error>

#include "launch/player/journal.h"

namespace rmacheck::player {
namespace {

using Kind = Argument::Kind;

// More than any library's MPI_MAX_ERROR_STRING.
constexpr std::size_t kLongestError = 4096;

char* PointerOf(Word word) { return reinterpret_cast<char*>(word); }

[[noreturn]] void CannotUse(const char* path) {
  throw std::system_error(errno, std::generic_category(), path);
}

class Interpreter {
 public:
  Interpreter(const Routine& routine, const Setting& setting, std::span<const Word> memories)
      : setting_(setting), library_(setting.library), memories_(memories) {
    for (const auto& [name, type] : routine.variables) variables_[name].type = type;
    variables_[kMemory] = {.word = memories[setting.rank], .type = "char *"};
  }

  void Run(const Step& step) {
    arrays_.clear();
    std::vector<Word> words;
    words.reserve(step.arguments.size());
    for (const Argument& argument : step.arguments) words.push_back(Evaluate(argument));
    if (!step.function.starts_with("MPI_")) return RunOwn(step.function, words);
    if (const int error = library_.Call(step.function, words); error != 0) Refused(error);
    const Argument& last = step.arguments.back();
    if (last.kind == Kind::kOutput && variables_[last.text].type == "MPI_Win" &&
        step.function != "MPI_Win_free") {
      library_.Call("MPI_Win_set_errhandler", {Read(last.text), library_["MPI_ERRORS_RETURN"]});
    }
  }

 private:
  struct Variable {
    Word word = 0;  // a narrower one has its first bytes
    std::string type;
  };

  Word Read(const std::string& name) {
    const Variable& variable = variables_.at(name);
    int narrow = 0;
    std::memcpy(&narrow, &variable.word, sizeof narrow);
    return library_[variable.type] == sizeof narrow ? narrow : variable.word;
  }

  Word Evaluate(const Argument& argument) {
    switch (argument.kind) {
      case Kind::kInteger:
        break;
      case Kind::kConstant:
        return library_[argument.text];
      case Kind::kVariable:
        return Read(argument.text) + argument.number;
      case Kind::kOutput:
        return AddressOf(&variables_.at(argument.text).word);
      case Kind::kString:
        return AddressOf(argument.text.c_str());
      case Kind::kArray:
        return EvaluateArray(argument);
      case Kind::kRemote:
        return memories_[argument.items[0].number] + argument.number;
    }
    return argument.number;
  }

  Word EvaluateArray(const Argument& array) {
    const Word size = library_[array.text];
    char* const start = PointerOf(AddressOf(arrays_.emplace_back(array.items.size() + 1).data()));
    char* next = start;
    for (const Argument& item : array.items) {
      const Word word = Evaluate(item);
      const auto narrow = static_cast<int>(word);
      std::memcpy(next, size == sizeof narrow ? static_cast<const void*>(&narrow) : &word, size);
      next += size;
    }
    return AddressOf(start);
  }

  void RunOwn(const std::string& function, const std::vector<Word>& words) const {
    char* const first = PointerOf(words[0]);
    if (function == kCopy) std::memcpy(first, PointerOf(words[1]), words[2]);
    for (Word at = 0; function == kRepeat && at < words[1]; ++at)
      first[at] = PointerOf(words[2])[at % words[3]];
    if (function == kRemove) std::remove(first);
    if (function == kLook) {
      std::string bytes;
      for (std::size_t run = 1; run + 1 < words.size(); run += 2)
        bytes.append(first + words[run], words[run + 1]);
      Append(setting_.journal, Entry::Kind::kSaw, 0, bytes);
    }
    if (function == kWriteFile) {
      const int file = open(first, O_WRONLY | O_CREAT, 0666);
      if (file < 0 || pwrite(file, PointerOf(words[2]), words[3], words[1]) != words[3] ||
          close(file) != 0) {
        CannotUse(first);
      }
    }
    if (function == kLookAtFile) LookAtFile(first, words[1], words[2]);
  }

  void LookAtFile(const char* path, Word offset, Word size) const {
    const int file = open(path, O_RDONLY | O_CREAT, 0666);
    std::string bytes(size, '\0');
    struct stat status {};
    const ssize_t got = pread(file, bytes.data(), size, offset);
    if (got < 0 || fstat(file, &status) != 0 || close(file) != 0) CannotUse(path);
    Append(setting_.journal, Entry::Kind::kSaw, status.st_size,
           std::string_view(bytes).substr(0, got));
  }

  // The other ranks may be waiting for this one, so the job cannot go on.
  [[noreturn]] void Refused(int error) {
    std::string text(kLongestError, '\0');
    int length = 0;
    library_.Call("MPI_Error_string", {error, AddressOf(text.data()), AddressOf(&length)});
    Append(setting_.journal, Entry::Kind::kRefused, error, text.c_str());
    _exit(1);
  }

  const Setting& setting_;
  Library& library_;
  std::span<const Word> memories_;
  std::unordered_map<std::string, Variable> variables_;
  std::deque<std::vector<Word>> arrays_;  // of the current call
};

}  // namespace

void Play(const Routine& routine, const Setting& setting, std::span<const Word> memories) {
  Interpreter interpreter(routine, setting, memories);
  for (std::int64_t round = 0; round < routine.repeats; ++round) {
    for (std::int64_t number = 0; number < std::ssize(routine.steps); ++number) {
      if (routine.steps[number].rank != setting.rank) continue;
      Append(setting.journal, Entry::Kind::kCalls, number);
      alarm(routine.patience_seconds);
      interpreter.Run(routine.steps[number]);
    }
  }
}

}  // namespace rmacheck::player
