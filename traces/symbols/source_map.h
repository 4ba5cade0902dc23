// Looks up addresses in one module's DWARF.
#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <vector>

#include "traces/site.h"

namespace rmacheck {

// libdw's own search needs .debug_aranges, which Clang leaves out, and misses nested functions.
class SourceMap {
 public:
  explicit SourceMap(Dwarf* dwarf);

  // Function, file and line, innermost first. Empty if the address has no debug information.
  std::vector<Frame> FramesAt(Dwarf_Addr address);
  std::optional<Dwarf_Die> FunctionAt(Dwarf_Addr address);
  [[nodiscard]] std::vector<Dwarf_Die> Units() const;

 private:
  struct Unit {
    Dwarf_Die lines;
    Dwarf_Die entries;                                // differs from `lines` under -gsplit-dwarf
    std::optional<std::vector<Dwarf_Die>> functions;  // those with code; listed on first use
  };

  Unit* UnitAt(Dwarf_Addr address);

  std::vector<Unit> units_;
};

}  // namespace rmacheck
