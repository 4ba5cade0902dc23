#include "traces/site.h"

#include <algorithm>
#include <charconv>

namespace rmacheck {
namespace {

// From the least to the most fit to lead a report.
enum class Relevance : std::uint8_t {
  kMpi,
  kSystem,
  kLibrary,
  kPythonPackage,
  kProgram,
  kUserSource
};

bool HasSource(const Frame& frame) { return frame.line > 0 && !frame.file.empty(); }

// The library that each frame belongs to, its private functions included.
std::vector<Library> LibrariesOf(const Site& site) {
  const std::vector<Frame>& frames = site.frames;
  const auto main = std::ranges::find(frames, "main", &Frame::function);
  std::vector<Library> libraries(frames.size());
  std::size_t entry = frames.size();  // the nearest caller that is known by its name
  for (std::size_t i = frames.size(); i-- > 0;) {
    const Frame& frame = frames[i];
    libraries[i] = LibraryOf(frame);
    // Beside `main`, and in Python, the user's functions may have any name.
    const bool is_users = HasSource(frame) && (frame.file.ends_with(".py") ||
                                               (main != frames.end() && frame.file == main->file));
    if (is_users) {
      if (IsBuiltOnMpi(libraries[i])) libraries[i] = Library::kNone;
    } else if (IsBuiltOnMpi(libraries[i])) {
      entry = i;
    } else if (libraries[i] == Library::kNone && entry < frames.size()) {
      // Code from another module or another build is a callback.
      const Frame& caller = frames[entry];
      if (frame.module == caller.module && HasSource(frame) == HasSource(caller))
        libraries[i] = libraries[entry];
    }
  }
  return libraries;
}

Relevance RelevanceOf(const Frame& frame, Library library) {
  if (library == Library::kMpi) return Relevance::kMpi;
  if (library == Library::kSystem) return Relevance::kSystem;
  if (library == Library::kNone) {
    // Start-up code is in every program, and tells nothing.
    if (frame.function == "_start") return Relevance::kSystem;
    return HasSource(frame) ? Relevance::kUserSource : Relevance::kProgram;
  }
  // A whole program may be installed as a package.
  return frame.file.ends_with(".py") ? Relevance::kPythonPackage : Relevance::kLibrary;
}

// What calls a Fortran program is the compiler's own.
bool IsFortranStart(const Frame& frame) { return frame.function == "main" && IsFortran(frame); }

// Only one thread of a parallel region has the callers beyond this.
bool IsOpenMpRuntime(const Frame& frame) {
  const std::string_view module = BaseName(frame.module);
  return module.starts_with("libgomp") || module.starts_with("libomp") ||
         module.starts_with("libiomp");
}

bool IsSameFunction(const Frame& a, const Frame& b) {
  if (a.file != b.file || a.module != b.module) return false;
  if (HasSource(a) ? a.line == b.line : a.offset == b.offset) return true;
  // All lambdas have one name.
  return a.function == b.function && !a.function.empty() && a.function != "<lambda>" &&
         !a.function.starts_with("operator()");
}

}  // namespace

bool IsFortran(const Frame& frame) {
  const std::string_view extension = std::string_view(frame.file).substr(frame.file.rfind('.') + 1);
  return extension.starts_with('f') || extension.starts_with('F');
}

const Frame& UserFrame(const Site& site) {
  static const Frame kUnknown;
  if (site.frames.empty()) return kUnknown;
  const std::vector<Library> libraries = LibrariesOf(site);
  const auto relevance = [&](std::size_t i) { return RelevanceOf(site.frames[i], libraries[i]); };
  std::size_t best = 0;
  for (std::size_t i = 1; i < site.frames.size(); ++i) {
    if (relevance(i) > relevance(best)) best = i;
  }
  return site.frames[best];
}

std::vector<Frame> CallPath(const Site& site) {
  const Frame& lead = UserFrame(site);
  std::vector<Frame> path = {lead};
  if (site.frames.empty()) return path;
  const std::vector<Library> libraries = LibrariesOf(site);
  const auto relevance = [&](std::size_t i) { return RelevanceOf(site.frames[i], libraries[i]); };
  const auto first = static_cast<std::size_t>(&lead - site.frames.data());
  if (relevance(first) < Relevance::kPythonPackage) return path;
  for (std::size_t i = first + 1; i < site.frames.size() && path.back().function != "main"; ++i) {
    const Frame& frame = site.frames[i];
    if (IsOpenMpRuntime(frame) || IsFortranStart(frame)) break;
    if (relevance(i) < relevance(first)) continue;
    const auto again = std::ranges::find_if(
        path, [&](const Frame& inner) { return IsSameFunction(inner, frame); });
    if (again == path.end()) {
      path.push_back(frame);
    } else {
      path.erase(again + 1, path.end());
    }
  }
  return path;
}

std::vector<Frame> LibraryFrames(const Site& site) {
  const Frame& lead = UserFrame(site);
  std::vector<Frame> frames;
  for (const Frame& frame : site.frames) {
    if (&frame == &lead) break;
    const Library library = LibraryOf(frame);
    if (library != Library::kMpi && library != Library::kSystem) frames.push_back(frame);
  }
  std::ranges::reverse(frames);
  return frames;
}

Library CallerOfMpi(const Site& site) {
  for (const Library library : LibrariesOf(site)) {
    if (library != Library::kMpi) return library;
  }
  return Library::kNone;
}

Library LibraryCalled(const Site& site) {
  const std::vector<Library> libraries = LibrariesOf(site);
  const auto outermost = std::find_if(libraries.rbegin(), libraries.rend(), IsBuiltOnMpi);
  return outermost != libraries.rend() ? *outermost : Library::kNone;
}

std::string DescribeBriefly(Frame frame) {
  frame.file = std::string(BaseName(frame.file));
  return Describe(frame);
}

std::string Describe(const Frame& frame) {
  if (!frame.file.empty()) {
    return frame.line > 0 ? frame.file + ":" + std::to_string(frame.line) : frame.file;
  }
  if (frame.module.empty()) return frame.function.empty() ? "an unknown place" : frame.function;
  char digits[16];
  std::string place(BaseName(frame.module));
  place.append("+0x").append(digits, std::to_chars(digits, std::end(digits), frame.offset, 16).ptr);
  return frame.function.empty() ? place : frame.function + " (" + place + ")";
}

}  // namespace rmacheck
