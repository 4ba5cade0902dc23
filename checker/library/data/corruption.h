// Bytes that no legal execution gives.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "checker/library/data/judge.h"
#include "sim/core/finding.h"
#include "traces/trace.h"

namespace rmacheck::bytes {

struct Corruption {
  // What else than the library could be the cause.
  enum class Doubt : std::uint8_t { kNone, kStore, kOtherWriter };

  Rank owner = 0;        // of the window
  std::string path;      // empty for a window
  bool fetched = false;  // the bytes are a call's result, and not what a look found

  sim::CallInstance call;      // that fetched them, or that the look belongs to
  sim::CallInstance evidence;  // the event that holds them
  std::optional<sim::CallInstance> writer;
  std::int64_t position = 0;         // of the first of them, in the result
  std::int64_t writer_position = 0;  // and in the writer's data

  std::int64_t address = 0;  // or the offset in the file
  std::int64_t base = 0;     // of the window
  std::string expected;
  bool is_one_of_several = false;  // legal results
  std::string actual;              // shorter where the file ends
  // Where the expected bytes went, or where the fetched ones came from.
  std::optional<std::int64_t> elsewhere;
  Doubt doubt = Doubt::kNone;
  std::int64_t found_at = 0;  // how many calls had been entered

  [[nodiscard]] ByteRange range() const { return {address, address + std::ssize(expected)}; }
};

// Fills in the bytes and the writer from the stretch of a segment that begins to go wrong.
void Describe(const Judgement& judgement, ByteRange segment, std::string_view actual,
              Corruption& corruption);

sim::Finding ToFinding(const Corruption& it, const TraceInfo& info);

// "Open MPI v4.1.4", without the details of its build.
std::string LibraryName(const TraceInfo& info);

}  // namespace rmacheck::bytes
