// Turns return addresses into functions, files and lines, from local files alone.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "traces/python_frame.h"
#include "traces/site.h"

namespace rmacheck {

class Symbolizer {
 public:
  // The call that returns to `offset`, which is an address less the module's load bias. Inlined
  // functions give a frame each, innermost first. There is always one frame: without debug
  // information it has only a function, and for a module that cannot be read not even that.
  std::vector<Frame> Resolve(const std::string& module, std::uint64_t offset) {
    if (std::optional<Frame> frame = AsPythonFrame(module, offset)) return {std::move(*frame)};
    Lookup& frames_at = modules_[module];
    if (!frames_at) frames_at = Open(module);
    // The return address itself may be on the next line, or in the next function.
    std::vector<Frame> frames = frames_at(offset - 1);
    for (Frame& frame : frames) {
      frame.module = module;
      frame.offset = offset;
    }
    return frames;
  }

 private:
  class Module;
  using Lookup = std::function<std::vector<Frame>(std::uint64_t address)>;

  static Lookup Open(const std::string& module);

  std::map<std::string, Lookup> modules_;
};

}  // namespace rmacheck
