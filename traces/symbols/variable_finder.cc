#include "traces/symbols/variable_finder.h"

#include <dwarf.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <fstream>
#include <regex>

#include "traces/basic_type.h"
#include "traces/symbols/dwarf_entries.h"

namespace rmacheck {
namespace {

using Member = FoundVariable::Member;

constexpr std::size_t kMostMembers = 256;
constexpr int kDeepestType = 16;

// Without typedefs and qualifiers.
std::optional<Dwarf_Die> TypeOf(Dwarf_Die entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) == nullptr ||
      dwarf_peel_type(&type, &type) != 0)
    return std::nullopt;
  return type;
}

// Zero if it is not constant.
std::int64_t SizeOf(std::optional<Dwarf_Die> type) {
  Dwarf_Word size = 0;
  return type && dwarf_aggregate_size(&*type, &size) == 0 ? static_cast<std::int64_t>(size) : 0;
}

std::optional<Dwarf_Die> ElementOf(std::optional<Dwarf_Die> type) {
  for (int depth = 0; type && dwarf_tag(&*type) == DW_TAG_array_type && depth < kDeepestType;
       ++depth)
    type = TypeOf(*type);
  return type;
}

// kNullHandle for what is no number.
Handle NumberTypeOf(Dwarf_Die type) {
  const int tag = dwarf_tag(&type);
  if (tag == DW_TAG_pointer_type) return *FindBasicType("aint");
  if (tag != DW_TAG_base_type) return kNullHandle;
  const Dwarf_Word encoding = Number(type, DW_AT_encoding);
  const std::int64_t size = SizeOf(type) / (encoding == DW_ATE_complex_float ? 2 : 1);
  std::string name = encoding == DW_ATE_unsigned ? "uint" : "int";
  name += std::to_string(8 * size) + "_t";
  if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float) {
    name = size == 4 ? "float" : size == 8 ? "double" : size == 16 ? "long_double" : "";
  } else if (size == 1 || (encoding != DW_ATE_signed && encoding != DW_ATE_unsigned)) {
    return kNullHandle;
  }
  return FindBasicType(name).value_or(kNullHandle);
}

void Flatten(std::optional<Dwarf_Die> type, std::int64_t offset, int depth,
             std::vector<Member>& members) {
  const std::int64_t size = SizeOf(type);
  std::optional<Dwarf_Die> element = ElementOf(type);
  if (size == 0 || !element || depth == kDeepestType) return;
  if (const Handle number = NumberTypeOf(*element)) {
    if (!members.empty() && members.back().type == number &&
        members.back().offset + members.back().size == offset) {
      members.back().size += size;
    } else {
      members.push_back({offset, size, number});
    }
    return;
  }
  if (dwarf_tag(&*element) != DW_TAG_structure_type && dwarf_tag(&*element) != DW_TAG_class_type)
    return;
  const std::int64_t stride = std::max<std::int64_t>(SizeOf(element), 1);
  for (std::int64_t at = 0;
       at < std::min(size, std::int64_t{kMostMembers} * stride) && members.size() < kMostMembers;
       at += stride) {
    for (Dwarf_Die field : ChildrenOf(*element)) {
      const bool is_stored =
          (dwarf_tag(&field) == DW_TAG_member || dwarf_tag(&field) == DW_TAG_inheritance) &&
          dwarf_hasattr(&field, DW_AT_data_member_location) != 0 &&
          dwarf_hasattr(&field, DW_AT_bit_size) == 0;
      if (is_stored)
        Flatten(TypeOf(field),
                offset + at + static_cast<std::int64_t>(Number(field, DW_AT_data_member_location)),
                depth + 1, members);
    }
  }
}

// What a location of one operation gives. For a frame's base, that may be a register's value.
std::optional<std::uint64_t> Evaluate(Dwarf_Die entry, unsigned name, const VariableQuery& query,
                                      std::uint64_t bias, std::optional<std::uint64_t> frame_base) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation_addr(dwarf_attr(&entry, name, &attribute), query.return_address - 1 - bias,
                             &operations, &count, 1) != 1 ||
      count != 1)
    return std::nullopt;
  const Dwarf_Op& only = operations[0];
  if (only.atom == DW_OP_addr) return only.number + bias;
  if (Dwarf_Attribute indexed; only.atom == DW_OP_addrx || only.atom == DW_OP_GNU_addr_index) {
    Dwarf_Addr address = 0;
    if (dwarf_getlocation_attr(&attribute, &only, &indexed) != 0 ||
        dwarf_formaddr(&indexed, &address) != 0)
      return std::nullopt;
    return address + bias;
  }
  if (only.atom == DW_OP_fbreg && frame_base) return *frame_base + only.number;
  if (only.atom == DW_OP_call_frame_cfa) return query.frame_address;
  for (const auto& [number, value] : {std::pair(kFramePointer, query.frame_pointer),
                                      std::pair(kStackPointer, query.stack_pointer)}) {
    if (number >= 0 && only.atom == DW_OP_breg0 + number) return value + only.number;
    if (number >= 0 && only.atom == DW_OP_reg0 + number && name == DW_AT_frame_base) return value;
  }
  return std::nullopt;
}

Dwarf_Die UnitOf(Dwarf_Die entry) {
  dwarf_diecu(&entry, &entry, nullptr, nullptr);
  return entry;
}

bool IsFortran(Dwarf_Die entry) {
  Dwarf_Die unit = UnitOf(entry);
  const int language = dwarf_srclang(&unit);
  return std::ranges::count(
             std::initializer_list<int>{DW_LANG_Fortran77, DW_LANG_Fortran90, DW_LANG_Fortran95,
                                        DW_LANG_Fortran03, DW_LANG_Fortran08},
             language) > 0;
}

// The lines in which a variable's name means it. A function's end is not known, but the next one's
// start is.
std::pair<int, int> LinesOfScope(Dwarf_Die variable) {
  std::pair lines(0, INT_MAX);
  Dwarf_Die* scopes = nullptr;
  const int depth = dwarf_getscopes_die(&variable, &scopes);
  const bool is_local = std::any_of(scopes, scopes + std::max(depth, 0), [](Dwarf_Die& scope) {
    return dwarf_tag(&scope) == DW_TAG_subprogram;
  });
  std::free(scopes);
  if (!is_local || dwarf_decl_line(&variable, &lines.first) != 0) return lines;
  for (Dwarf_Die other : ChildrenOf(UnitOf(variable))) {
    int line = 0;
    if (dwarf_tag(&other) == DW_TAG_subprogram && dwarf_hasattr(&other, DW_AT_low_pc) != 0 &&
        dwarf_hasattr(&other, DW_AT_specification) == 0 &&
        Number(other, DW_AT_decl_file) == Number(variable, DW_AT_decl_file) &&
        dwarf_decl_line(&other, &line) == 0 && line > lines.first)
      lines.second = std::min(lines.second, line);
  }
  return lines;
}

// Debug information has no casts, so they are looked for in the source. One to void or char only
// passes the address on.
bool IsCast(Dwarf_Die variable, const std::string& name) {
  constexpr std::size_t kLongestLine = 1000;
  const std::string quoted = std::regex_replace(name, std::regex(R"(\W)"), R"(\$&)");
  const std::regex cast(
      R"((\(|reinterpret_cast\s*<)\s*(?!(const\s+)?(void|char)\b)[\w: ]+\*\s*[)>][\s(&]*)" +
      quoted + R"(\b)");
  // Clang gives the unit's own file the number 0, which libdw takes for none.
  const char* const file = dwarf_decl_file(&variable);
  const Dwarf_Die unit = UnitOf(variable);
  std::ifstream source(SourcePath(unit, file != nullptr ? file : Text(unit, DW_AT_name)));
  const auto [first, end] = LinesOfScope(variable);
  int number = 0;
  for (std::string line; ++number < end && std::getline(source, line);) {
    if (number >= first && line.size() < kLongestLine && line.find(name) != std::string::npos &&
        std::regex_search(line, cast))
      return true;
  }
  return false;
}

}  // namespace

// A common block is left out, as Fortran programs pass several of its variables at once.
void VariableFinder::List(Dwarf_Die scope, const VariableQuery& query, std::uint64_t bias,
                          std::optional<std::uint64_t> frame_base, std::vector<Placed>& variables) {
  for (Dwarf_Die child : ChildrenOf(scope)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
      const std::optional<std::uint64_t> begin =
          Evaluate(child, DW_AT_location, query, bias, frame_base);
      const std::int64_t size = begin ? SizeOf(TypeOf(child)) : 0;
      if (size > 0 && Text(child, DW_AT_name) != nullptr)
        variables.push_back({*begin, *begin + size, child});
    } else if (tag == DW_TAG_namespace || tag == DW_TAG_module ||
               ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
                Covers(child, query.return_address - 1 - bias))) {
      List(child, query, bias, frame_base, variables);
    }
  }
}

FoundVariable VariableFinder::Choose(const std::vector<Placed>& variables,
                                     const VariableQuery& query, bool is_in_caller) {
  FoundVariable found{.end = ~std::uint64_t{0}};
  const Placed* holder = nullptr;
  for (const Placed& each : variables) {
    if (each.end <= query.address) {
      found.begin = std::max(found.begin, each.end);
    } else if (each.begin > query.address) {
      found.end = std::min(found.end, each.begin);
    } else if (holder == nullptr || each.end > holder->end) {
      holder = &each;
    }
  }
  if (holder == nullptr) return found;
  const auto shares_bytes = [&](const Placed& other) {
    return &other != holder && other.begin < holder->end && holder->begin < other.end;
  };
  // As with an EQUIVALENCE, it is not known which is meant.
  if (std::ranges::any_of(variables, shares_bytes)) return {holder->begin, holder->end};

  found = {holder->begin, holder->end, Text(holder->entry, DW_AT_name)};
  // Fortran passes work arrays down as whatever type is needed.
  if (!is_in_caller && IsFortran(holder->entry)) return found;
  const auto [known, is_new] = descriptions_.try_emplace(holder->entry.addr);
  Description& description = known->second;
  if (is_new) {
    const std::optional<Dwarf_Die> element = ElementOf(TypeOf(holder->entry));
    description.element_size = SizeOf(element);
    Flatten(element, 0, 0, description.members);
  }
  if (query.asks_for_casts && !description.is_cast)
    description.is_cast = IsCast(holder->entry, found.name);
  found.members = description.members;
  found.element_size = description.element_size;
  found.is_cast = description.is_cast.value_or(false);
  return found;
}

FoundVariable VariableFinder::Find(const VariableQuery& query) {
  Module& module = modules_.try_emplace(query.module, query.module).first->second;
  if (!module.sources) return {.end = ~std::uint64_t{0}};
  const std::uint64_t bias = query.load_bias + module.dwarf_bias;
  std::vector<Placed> locals;
  if (const std::optional<Dwarf_Die> function =
          module.sources->FunctionAt(query.return_address - 1 - bias))
    List(*function, query, bias, Evaluate(*function, DW_AT_frame_base, query, bias, std::nullopt),
         locals);
  const FoundVariable local = Choose(locals, query, query.is_of_caller);
  if (local.name != nullptr || query.is_on_stack) return local;

  if (!module.statics) {
    module.statics.emplace();
    for (const Dwarf_Die& unit : module.sources->Units())
      List(unit, query, bias, std::nullopt, *module.statics);
  }
  FoundVariable found = Choose(*module.statics, query, false);
  if (found.name == nullptr)
    found = {std::max(found.begin, local.begin), std::min(found.end, local.end)};
  return found;
}

}  // namespace rmacheck
