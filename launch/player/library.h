// An MPI library, called without its header.
#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

namespace rmacheck::player {

// Every argument of an MPI function fits in one.
using Word = std::intptr_t;

inline Word AddressOf(const void* object) { return reinterpret_cast<Word>(object); }

// Either may be empty.
struct LibraryChoice {
  std::string library;  // the one to load
  std::string prefix;   // of the installation to try first
};

// Its methods throw std::runtime_error.
class Library {
 public:
  // Loads the library that belongs to the launcher, unless one is loaded already.
  // `tables` is the folder of constants_ABI.so.
  Library(const LibraryChoice& choice, const std::filesystem::path& tables);

  // The value of "A | B", or the size of a C type.
  [[nodiscard]] Word operator[](std::string_view names) const;
  // It goes through whatever is preloaded, as a program's call does. Returns MPI's error code.
  int Call(const std::string& function, std::span<const Word> arguments);
  int Call(const std::string& function, std::initializer_list<Word> arguments) {
    return Call(function, std::span(arguments.begin(), arguments.end()));
  }

 private:
  std::unordered_map<std::string_view, Word> constants_;
  std::unordered_map<std::string, void*> functions_;
};

}  // namespace rmacheck::player
