// Reading DWARF's entries.
#pragma once

#include <elfutils/libdw.h>

#include <string>
#include <vector>

namespace rmacheck {

bool Covers(Dwarf_Die entry, Dwarf_Addr address);
std::vector<Dwarf_Die> ChildrenOf(Dwarf_Die entry);
// Null or zero if it lacks the attribute.
const char* Text(Dwarf_Die entry, unsigned attribute);
Dwarf_Word Number(Dwarf_Die entry, unsigned attribute);
std::string SourcePath(Dwarf_Die unit, const char* file);

}  // namespace rmacheck
