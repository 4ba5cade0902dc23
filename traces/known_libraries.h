// Tells the code of well-known libraries from the user's, by names alone.
#pragma once

#include <cstdint>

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

// Whether it is one of those that are known by their functions too, and so when linked statically.
inline bool IsBuiltOnMpi(Library library) {
  return library == Library::kArmci || library == Library::kGlobalArrays ||
         library == Library::kCoarrays || library == Library::kHdf5 || library == Library::kPnetcdf;
}

// The user's own list of folders whose code is a library's, with colons between them.
inline constexpr char kLibraryFoldersVariable[] = "RMACHECK_LIBRARY_DIRS";

// The library that a frame's module, file or function is named after. A library's private functions
// may not be recognised.
Library LibraryOf(const Frame& frame);

}  // namespace rmacheck
