#include "traces/symbols/source_map.h"

#include <dwarf.h>

#include <algorithm>
#include <string>

#include "traces/symbols/demangle.h"
#include "traces/symbols/dwarf_entries.h"

namespace rmacheck {
namespace {

// Functions may lie within namespaces, classes, Fortran modules and other functions.
std::vector<Dwarf_Die> FunctionsWithCode(Dwarf_Die unit) {
  std::vector<Dwarf_Die> functions;
  for (std::vector<Dwarf_Die> pending = {unit}; !pending.empty();) {
    Dwarf_Die entry = pending.back();
    pending.pop_back();
    if (dwarf_tag(&entry) == DW_TAG_subprogram &&
        (dwarf_hasattr(&entry, DW_AT_low_pc) != 0 || dwarf_hasattr(&entry, DW_AT_ranges) != 0)) {
      functions.push_back(entry);
    }
    for (const Dwarf_Die& child : ChildrenOf(entry)) pending.push_back(child);
  }
  return functions;
}

// Appends the inlined calls within `scope` that hold the address, outermost first.
bool AppendInlinedCalls(Dwarf_Die scope, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  for (Dwarf_Die child : ChildrenOf(scope)) {
    if (dwarf_tag(&child) == DW_TAG_inlined_subroutine && Covers(child, address)) {
      calls.push_back(child);
      AppendInlinedCalls(child, address, calls);
      return true;
    }
    if (dwarf_tag(&child) == DW_TAG_lexical_block && AppendInlinedCalls(child, address, calls)) {
      return true;
    }
  }
  return false;
}

std::string FunctionName(Dwarf_Die function) {
  const char* symbol = Text(function, DW_AT_linkage_name);
  if (symbol != nullptr && IsMangled(symbol)) return Demangle(symbol);
  const char* name = Text(function, DW_AT_name);
  return name != nullptr ? name : "";
}

Frame LineAt(Dwarf_Die unit, Dwarf_Addr address) {
  Frame frame;
  if (Dwarf_Line* line = dwarf_getsrc_die(&unit, address)) {
    frame.file = SourcePath(unit, dwarf_linesrc(line, nullptr, nullptr));
    dwarf_lineno(line, &frame.line);
  }
  return frame;
}

Frame CallerOf(Dwarf_Die unit, Dwarf_Die inlined_call) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  const char* file = dwarf_filesrc(files, Number(inlined_call, DW_AT_call_file), nullptr, nullptr);
  return {.file = SourcePath(unit, file),
          .line = static_cast<int>(Number(inlined_call, DW_AT_call_line))};
}

}  // namespace

SourceMap::SourceMap(Dwarf* dwarf) {
  Dwarf_CU* cursor = nullptr;
  Unit unit{};
  std::uint8_t type = 0;
  while (dwarf_get_units(dwarf, cursor, &cursor, nullptr, &type, &unit.lines, &unit.entries) == 0) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    if (unit.entries.addr == nullptr) unit.entries = unit.lines;
    units_.push_back(unit);
  }
}

SourceMap::Unit* SourceMap::UnitAt(Dwarf_Addr address) {
  const auto unit = std::find_if(units_.begin(), units_.end(),
                                 [&](const Unit& other) { return Covers(other.lines, address); });
  return unit != units_.end() ? &*unit : nullptr;
}

std::optional<Dwarf_Die> SourceMap::FunctionAt(Dwarf_Addr address) {
  Unit* const unit = UnitAt(address);
  if (unit == nullptr) return std::nullopt;
  if (!unit->functions) unit->functions = FunctionsWithCode(unit->entries);
  for (const Dwarf_Die& function : *unit->functions) {
    if (Covers(function, address)) return function;
  }
  return std::nullopt;
}

std::vector<Dwarf_Die> SourceMap::Units() const {
  std::vector<Dwarf_Die> entries;
  entries.reserve(units_.size());
  for (const Unit& unit : units_) entries.push_back(unit.entries);
  return entries;
}

std::vector<Frame> SourceMap::FramesAt(Dwarf_Addr address) {
  const Unit* const unit = UnitAt(address);
  if (unit == nullptr) return {};
  std::vector<Frame> frames = {LineAt(unit->lines, address)};
  if (const std::optional<Dwarf_Die> function = FunctionAt(address)) {
    std::vector<Dwarf_Die> calls;
    AppendInlinedCalls(*function, address, calls);
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
      frames.back().function = FunctionName(*call);
      frames.push_back(CallerOf(unit->lines, *call));
    }
    frames.back().function = FunctionName(*function);
  }
  return frames;
}

}  // namespace rmacheck
