#include "traces/symbols/dwarf_entries.h"

#include <dwarf.h>

#include <filesystem>
#include <string_view>

namespace rmacheck {

bool Covers(Dwarf_Die entry, Dwarf_Addr address) { return dwarf_haspc(&entry, address) == 1; }

std::vector<Dwarf_Die> ChildrenOf(Dwarf_Die entry) {
  std::vector<Dwarf_Die> children;
  for (int end = dwarf_child(&entry, &entry); end == 0; end = dwarf_siblingof(&entry, &entry)) {
    children.push_back(entry);
  }
  return children;
}

const char* Text(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute value;
  return dwarf_formstring(dwarf_attr_integrate(&entry, attribute, &value));
}

Dwarf_Word Number(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute value;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, attribute, &value), &number);
  return number;
}

std::string SourcePath(Dwarf_Die unit, const char* file) {
  if (file == nullptr) return "";
  const char* compiled_in = Text(unit, DW_AT_comp_dir);
  const std::filesystem::path folder = compiled_in != nullptr ? compiled_in : "";
  const std::string path = (folder.is_absolute() ? folder / file : file).lexically_normal();
  // Bazel compiles under this name, so that paths are relative to the workspace.
  constexpr std::string_view kAnywhere = "/proc/self/cwd/";
  return path.starts_with(kAnywhere) ? path.substr(kAnywhere.size()) : path;
}

}  // namespace rmacheck
