// An executable or shared library, opened for its symbols and debug information.
#pragma once

#include <elfutils/libdwfl.h>

#include <memory>
#include <optional>
#include <string>

#include "traces/symbols/source_map.h"

namespace rmacheck {

struct DebugModule {
  explicit DebugModule(const std::string& path);

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session;
  Dwfl_Module* elf = nullptr;  // null if it cannot be read
  Dwarf_Addr dwarf_bias = 0;
  std::optional<SourceMap> sources;
};

}  // namespace rmacheck
