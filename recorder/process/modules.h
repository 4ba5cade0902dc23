// Where the modules and stacks of this process lie.
#pragma once

#include <link.h>

#include <optional>
#include <string>
#include <vector>

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

struct Range {
  Word begin = 0;
  Word end = 0;

  [[nodiscard]] bool Contains(Word address) const { return address - begin < end - begin; }
  [[nodiscard]] bool Contains(Range other) const {
    return begin <= other.begin && other.end <= end;
  }
  [[nodiscard]] Word size() const { return end - begin; }
};

struct Module {
  std::string path;  // absolute
  Word load_bias = 0;
  Range range;
};

Range RangeOf(const dl_phdr_info& module);
std::optional<Module> FindModule(Word address);
// Empty if no module holds the address.
Range ModuleRange(Word address);
Range ExecutableRange();

// The current thread's stack, which is empty if unknown, and its thread-local variables.
Range ThreadStack();
bool IsMainThread();
std::vector<Range> ThreadLocalRanges();

}  // namespace rmacheck::recorder
