#include "traces/symbols/symbolizer.h"

#include <elfutils/libdwfl.h>

#include <filesystem>
#include <optional>

#include "traces/symbols/debug_file.h"
#include "traces/symbols/demangle.h"
#include "traces/symbols/source_map.h"

namespace rmacheck {

class Symbolizer::Module {
 public:
  explicit Module(const std::string& path) {
    std::error_code ignored;
    if (!session_ || !std::filesystem::is_regular_file(path, ignored)) return;
    // With no load bias, addresses are those of the file, position-independent or not.
    module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    // Every stack ends in the C library, whose debug information takes long to unpack.
    if (module_ == nullptr || std::filesystem::path(path).filename() == "libc.so.6") return;
    if (Dwarf* dwarf = dwfl_module_getdwarf(module_, &dwarf_bias_)) sources_.emplace(dwarf);
  }

  std::vector<Frame> FramesAt(std::uint64_t address) {
    std::vector<Frame> frames;
    if (sources_) frames = sources_->FramesAt(address - dwarf_bias_);
    if (frames.empty()) frames.emplace_back();
    if (frames.back().function.empty()) frames.back().function = SymbolAt(address);
    return frames;
  }

 private:
  [[nodiscard]] std::string SymbolAt(std::uint64_t address) const {
    if (module_ == nullptr) return "";
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char* name =
        dwfl_module_addrinfo(module_, address, &offset, &symbol, nullptr, nullptr, nullptr);
    // In a stripped file the nearest symbol may belong to another function.
    return name != nullptr && offset < symbol.st_size ? Demangle(name) : "";
  }

  static constexpr Dwfl_Callbacks kCallbacks = {.find_debuginfo = FindLocalDebugFile};

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{dwfl_begin(&kCallbacks), dwfl_end};
  Dwfl_Module* module_ = nullptr;
  Dwarf_Addr dwarf_bias_ = 0;
  std::optional<SourceMap> sources_;
};

Symbolizer::Lookup Symbolizer::Open(const std::string& module) {
  return std::bind_front(&Module::FramesAt, std::make_shared<Module>(module));
}

}  // namespace rmacheck
