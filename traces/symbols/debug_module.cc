#include "traces/symbols/debug_module.h"

#include <filesystem>

#include "traces/symbols/debug_file.h"

namespace rmacheck {
namespace {

constexpr Dwfl_Callbacks kCallbacks = {.find_debuginfo = FindLocalDebugFile};

}  // namespace

DebugModule::DebugModule(const std::string& path) : session(dwfl_begin(&kCallbacks), dwfl_end) {
  std::error_code ignored;
  if (!session || !std::filesystem::is_regular_file(path, ignored)) return;
  // With no load bias, addresses are those of the file, position-independent or not.
  elf = dwfl_report_elf(session.get(), path.c_str(), path.c_str(), -1, 0, true);
  dwfl_report_end(session.get(), nullptr, nullptr);
  // Every stack ends in the C library, whose debug information takes long to unpack.
  if (elf == nullptr || std::filesystem::path(path).filename() == "libc.so.6") return;
  if (Dwarf* dwarf = dwfl_module_getdwarf(elf, &dwarf_bias)) sources.emplace(dwarf);
}

}  // namespace rmacheck
