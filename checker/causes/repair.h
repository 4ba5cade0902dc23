// A small change to a program's source, which may remove a finding.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "checker/result.h"

namespace rmacheck::causes {

// It applies at every execution of its line.
struct Edit {
  enum class Position : std::uint8_t { kInstead, kBefore, kAfter };

  Position position = Position::kInstead;
  Frame line;
  // Which of the line's calls is meant. None if the line only calls a function that makes them.
  std::optional<Op> of;
  std::vector<Op> calls;           // those that it adds, or the one that takes the place of `of`
  std::int64_t toggled_flags = 0;  // of the call that it changes
  // Where the window, file or request of the added calls is made. For a barrier alone it has no
  // frames, which stands for MPI_COMM_WORLD.
  Site origin;
  bool on_own_object = false;  // the line's call is on that window or file too
  Form form = Form::kPlain;    // of `of`, if that is OpenSHMEM's

  bool operator==(const Edit&) const = default;
};

// A report names the line of the first.
using Repair = std::vector<Edit>;

// The frame that calls MPI, which is a library's if there is one between the user's code and MPI.
Frame CallFrame(const Site& site);
// Frames without a source line are told apart by their addresses.
bool IsSameLine(const Frame& a, const Frame& b);

// Whether it can keep a rank waiting for another.
bool MayBlock(const Repair& repair);
Cause ToCause(const Repair& repair, bool verified);

}  // namespace rmacheck::causes
