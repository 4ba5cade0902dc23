#include "checker/causes/repair.h"

#include <fmt/format.h>

#include <algorithm>

namespace rmacheck::causes {
namespace {

std::string NameOf(Op op) { return ProgramName(op, Form::kPlain); }

std::string DescribeReplacement(const Edit& edit, Op old) {
  if (edit.toggled_flags == flag::kExclusive)
    return "use MPI_LOCK_EXCLUSIVE in place of MPI_LOCK_SHARED";
  if (edit.toggled_flags == flag::kNoCheck) return "leave out MPI_MODE_NOCHECK";
  const Op call = edit.calls.front();
  const char* with = !IsAtomic(call) ? "" : Fetches(call) ? " with MPI_NO_OP" : " with MPI_REPLACE";
  return fmt::format("use {}{} in place of {}", NameOf(call), with, ProgramName(old, edit.form));
}

std::string DescribeObject(const Edit& edit) {
  const Op call = edit.calls.front();
  if (edit.origin.frames.empty()) return IsOnlyInShmem(call) ? "" : " on MPI_COMM_WORLD";
  const std::string origin = DescribeBriefly(UserFrame(edit.origin));
  if (call == Op::kWait) return " for the request from " + origin;
  if (call == Op::kBarrier) return " on the communicator that is used at " + origin;
  if (IsOnlyInShmem(call)) return " on the context from " + origin;
  if (edit.on_own_object) return "";
  return fmt::format(" on the {} from {}", IsFileCall(call) ? "file" : "window", origin);
}

// `where` is empty for the line that the report names.
std::string DescribeEdit(const Edit& edit, const std::string& where) {
  if (edit.of && edit.position == Edit::Position::kInstead)
    return DescribeReplacement(edit, *edit.of) + (where.empty() ? "" : " at " + where);
  std::vector<std::string> names(edit.calls.size());
  std::ranges::transform(edit.calls, names.begin(), NameOf);
  const std::string what = edit.of ? ProgramName(*edit.of, edit.form) : "line";
  return fmt::format("call {}{} {} {}", fmt::join(names, ", then "), DescribeObject(edit),
                     edit.position == Edit::Position::kBefore ? "before" : "after",
                     where.empty() ? "this " + what : fmt::format("the {} at {}", what, where));
}

}  // namespace

Frame CallFrame(const Site& site) {
  const std::vector<Frame> inner = LibraryFrames(site);
  // Each of mpi4py's methods is one call, so the user can change it.
  return inner.empty() || LibraryOf(inner.back()) == Library::kMpi4py ? UserFrame(site)
                                                                      : inner.back();
}

bool IsSameLine(const Frame& a, const Frame& b) {
  if (a.line > 0) return a.line == b.line && a.file == b.file;
  return a.offset == b.offset && a.module == b.module && a.function == b.function;
}

bool MayBlock(const Repair& repair) {
  return std::ranges::any_of(repair, [](const Edit& edit) {
    return edit.toggled_flags != 0 || std::ranges::any_of(edit.calls, IsCollective);
  });
}

Cause ToCause(const Repair& repair, bool verified) {
  const Edit& first = repair.front();
  std::string change = DescribeEdit(first, "");
  for (const Edit& edit : std::span(repair).subspan(1)) {
    const bool here = IsSameLine(edit.line, first.line);
    change += here && edit.calls == first.calls && edit.of == first.of
                  ? " and again after it"
                  : ", and " + DescribeEdit(edit, here ? "" : DescribeBriefly(edit.line));
  }
  return {first.line, std::move(change), verified};
}

}  // namespace rmacheck::causes
