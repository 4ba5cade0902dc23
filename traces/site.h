// Where in the program a call was made.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "traces/known_libraries.h"

namespace rmacheck {

struct Frame {
  std::string function;  // empty if unknown
  std::string file;      // empty without debug information
  int line = 0;
  std::string module;        // the executable or shared library
  std::uint64_t offset = 0;  // within the module

  auto operator<=>(const Frame&) const = default;
};

struct Site {
  std::vector<Frame> frames;  // innermost first

  auto operator<=>(const Site&) const = default;
};

bool IsFortran(const Frame& frame);

// The frame that a report leads with: the innermost one in the user's own source, failing that the
// innermost one outside libraries, or at least outside MPI. An empty frame if the site has none.
const Frame& UserFrame(const Site& site);

// That frame and then the user's functions that led to it, innermost first. A finding is known by
// these. Rounds of recursion are left out, so that a path is the same at any depth.
std::vector<Frame> CallPath(const Site& site);

// The frames between the user's frame and MPI, outermost first.
std::vector<Frame> LibraryFrames(const Site& site);

// The library that makes the call, linked in either way.
Library CallerOfMpi(const Site& site);
// Of the libraries that are built on MPI, the one that the user's code has called.
Library LibraryCalled(const Site& site);

inline std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// "app.c:31" with the file as recorded, or without debug information "main (app+0x11d9)".
std::string Describe(const Frame& frame);
// The same without the file's folders, for use within a sentence.
std::string DescribeBriefly(Frame frame);

}  // namespace rmacheck
