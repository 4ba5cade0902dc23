// What is known of particular libraries: how to tell their code from the user's, which rules they
// are exempt from, and their words for a cure. recorder/library_calls.def lists their calls.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace rmacheck {

struct Frame;

enum class Library : std::uint8_t {
  kNone,
  kMpi,     // or the recorder
  kSystem,  // a language's runtime
  kMpi4py,
  kArmci,
  kGlobalArrays,
  kCoarrays,
  kHdf5,
  kPnetcdf,
  kOther,  // installed where libraries are
};

// What libraries on top of MPI do that their users cannot change (A12 and A13), as bits.
enum Exemption : std::uint16_t {
  kCountsOnPosix = 1 << 0,      // it orders file accesses without syncs
  kCountsOnBuffering = 1 << 1,  // its sends are tiny, and may never be received
  kPollsUnderNoCheck = 1 << 2,  // its MPI_MODE_NOCHECK epochs hold no operation
  kLocksForItself = 1 << 3,     // its exclusive lock promises the program nothing
  kKeepsObjects = 1 << 4,       // it leaves communicators and the like to MPI_Finalize
  kAbandonsReceives = 1 << 5,
  kAccumulatesBytes = 1 << 6,   // it counts on the order of accumulates of different types
  kPutsByAccumulates = 1 << 7,  // its puts and gets travel as atomics, but promise no atomicity
  kOwnsItsFiles = 1 << 8,       // its plain file accesses are its own business
};

struct LibraryFacts {
  std::string_view name;  // empty unless it is built on MPI
  std::uint16_t exemptions = 0;
  // Those that it has only beneath some of its functions.
  std::uint16_t local_exemptions = 0;
  std::vector<std::string_view> beneath;
  // The key of a hint that it gives all its windows, by which it is known in a stripped program.
  std::string_view window_hint;
  std::string_view race_advice;
  std::string_view buffer_advice;
};

const LibraryFacts& FactsOf(Library library);
Library LibraryWithHint(std::string_view key);

// Whether it is one of those that are known by their functions too, and so when linked statically.
inline bool IsBuiltOnMpi(Library library) { return !FactsOf(library).name.empty(); }

// The user's own list of folders whose code is a library's, with colons between them.
inline constexpr char kLibraryFoldersVariable[] = "RMACHECK_LIBRARY_DIRS";

// The library that a frame's module, file or function is named after. A library's private functions
// may not be recognised.
Library LibraryOf(const Frame& frame);

}  // namespace rmacheck
