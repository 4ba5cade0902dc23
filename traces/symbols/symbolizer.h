// Turns return addresses into functions, files and lines, from local files alone.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "traces/python_frame.h"
#include "traces/site.h"

namespace rmacheck {

class Symbolizer {
 public:
  Symbolizer();
  ~Symbolizer();

  // The call that returns to `offset`, which is an address less the module's load bias. Inlined
  // functions give a frame each, innermost first. There is always one frame: without debug
  // information it has only a function, and for a module that cannot be read not even that.
  std::vector<Frame> Resolve(const std::string& module, std::uint64_t offset) {
    if (std::optional<Frame> frame = AsPythonFrame(module, offset)) return {std::move(*frame)};
    // The return address itself may be on the next line, or in the next function.
    std::vector<Frame> frames = FramesAt(module, offset - 1);
    for (Frame& frame : frames) {
      frame.module = module;
      frame.offset = offset;
    }
    return frames;
  }

 private:
  class Module;

  std::vector<Frame> FramesAt(const std::string& module, std::uint64_t address);

  std::map<std::string, std::unique_ptr<Module>> modules_;
};

}  // namespace rmacheck
