#include "checker/causes/slips.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "checker/causes/repair.h"
#include "traces/basic_type.h"
#include "traces/text/text.h"
#include "traces/views.h"

namespace rmacheck::causes {
namespace {

// Each takes a reading of its witness.
constexpr std::size_t kMostRacesExamined = 8;

const sim::Location* FreeOf(const sim::Finding& finding) {
  const auto found = std::ranges::find_if(finding.sides, [](const sim::Location& side) {
    return IsAnyOf(side.place.op, {Op::kFree, Op::kDelete});
  });
  return found != finding.sides.end() ? &*found : nullptr;
}

// The block is allocated, given to MPI and freed by one statement.
bool IsArrayTemporary(const TraceInfo& info, const sim::Finding& finding,
                      const sim::Location& free) {
  const Frame& line = UserFrame(info.sites[free.place.site]);
  if (!IsFortran(line)) return false;
  bool allocates = false;
  bool calls_mpi = false;
  for (const auto* locations : {&finding.sides, &finding.context}) {
    for (const sim::Location& location : *locations) {
      if (!IsSameLine(UserFrame(info.sites[location.place.site]), line)) continue;
      allocates |= location.place.op == Op::kMalloc;
      calls_mpi |= FamilyOf(location.place.op) != Family::kMemory;
    }
  }
  return allocates && calls_mpi;
}

bool IsGrowthOfVector(const Site& site) {
  if (site.frames.empty()) return false;
  bool in_vector = false;
  for (const Frame& frame : std::span(site.frames.data(), &UserFrame(site))) {
    const std::string_view file = BaseName(frame.file);
    const auto names = [&](const char* part) {
      return frame.function.find(part) != std::string::npos;
    };
    if (names("~vector") || names("~_Vector_base")) return false;
    in_vector |=
        file == "stl_vector.h" || file == "vector.tcc" || file == "vector" || names("::vector<");
  }
  return in_vector;
}

// For a side whose displacement is no whole number of its elements.
std::optional<std::string> AdviseOnUnit(const ReportedFinding& reported) {
  const std::unique_ptr<Trace> witness = ParseText(reported.witness, "witness");
  std::optional<std::string> advice;
  for (const sim::Location& side : reported.finding.sides) {
    if (side.place.rank >= witness->info().ranks) continue;
    std::map<Handle, std::int64_t> units;
    std::optional<Event> latest;
    ForEachEvent(*witness, side.place.rank, [&](const Event& event) {
      if (CreatesWindow(event.op)) units[event.created] = event.unit;
      if (event.op == side.place.op) latest = event;
    });
    if (!latest || !IsBasicType(latest->target_type)) continue;
    const std::int64_t unit = units[latest->object];
    const BasicType& type = BasicTypeOf(latest->target_type);
    if (unit <= 0 || unit >= type.size || latest->offset % type.size * unit % type.size == 0)
      continue;
    advice = fmt::format(
        "the displacement {} of the {} looks like an index, but the window's unit is {} and an {} "
        "has {} bytes: create the window with a unit of {}",
        latest->offset, side.name(), unit, type.mpi_name, type.size, type.size);
  }
  return advice;
}

}  // namespace

void RecogniseSlips(const TraceInfo& info, Result& result) {
  std::size_t races = 0;
  for (ReportedFinding& reported : result.findings) {
    sim::Finding& finding = reported.finding;
    const sim::Location* const free =
        finding.kind == sim::Kind::kUseAfterFree ? FreeOf(finding) : nullptr;
    std::optional<std::string> advice;
    if (free != nullptr && IsArrayTemporary(info, finding, *free)) {
      advice =
          "the compiler has passed a temporary copy of the array, which ends with the statement: "
          "pass a contiguous array, or its first element with a datatype for the section";
    } else if (free != nullptr && IsGrowthOfVector(info.sites[free->place.site])) {
      advice =
          "a std::vector has grown, and so moved its elements away from MPI: give it its full "
          "size, or reserve that, before MPI gets its data()";
    } else if (finding.kind == sim::Kind::kRmaRace && ++races <= kMostRacesExamined &&
               std::ranges::all_of(finding.sides, [](const sim::Location& side) {
                 return FamilyOf(side.place.op) == Family::kOneSided;
               })) {
      advice = AdviseOnUnit(reported);
    }
    if (!advice) continue;
    finding.advice = std::move(*advice);
    reported.is_slip = true;
  }
}

}  // namespace rmacheck::causes
