#include "traces/symbols/symbolizer.h"

#include <elfutils/libdwfl.h>

#include <optional>

#include "traces/symbols/debug_module.h"
#include "traces/symbols/demangle.h"

namespace rmacheck {

class Symbolizer::Module : DebugModule {
 public:
  using DebugModule::DebugModule;

  std::vector<Frame> FramesAt(std::uint64_t address) {
    std::vector<Frame> frames;
    if (sources) frames = sources->FramesAt(address - dwarf_bias);
    if (frames.empty()) frames.emplace_back();
    if (frames.back().function.empty()) frames.back().function = SymbolAt(address);
    return frames;
  }

 private:
  [[nodiscard]] std::string SymbolAt(std::uint64_t address) const {
    if (elf == nullptr) return "";
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char* name =
        dwfl_module_addrinfo(elf, address, &offset, &symbol, nullptr, nullptr, nullptr);
    // In a stripped file the nearest symbol may belong to another function.
    return name != nullptr && offset < symbol.st_size ? Demangle(name) : "";
  }
};

Symbolizer::Lookup Symbolizer::Open(const std::string& module) {
  return std::bind_front(&Module::FramesAt, std::make_shared<Module>(module));
}

}  // namespace rmacheck
