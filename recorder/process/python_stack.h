// The Python lines that a call comes from, in a process that has CPython 3.9 or later.
#pragma once

#include <vector>

#include "recorder/process/stack_cache.h"
#include "traces/binary/rank_writer.h"

namespace rmacheck::recorder {

// Equal stacks are one object, which lives as long as the process.
struct PythonStack {
  std::vector<RawFrame> frames;  // innermost first
};

extern const bool kHasPython;

// Adds the Python frames to the stack of an allocation that NumPy makes. Other callers of malloc
// may have interrupted the interpreter anywhere. The thread must hold no lock of the recorder's.
Stack* WithPythonFramesIfOfNumpy(Stack* allocation);

// While it lives, the stacks that this thread Captures end in the Python frames that it has now.
class PythonScope {
 public:
  enum class Gil : std::uint8_t {
    kAwait,   // the thread must hold no lock of the recorder's
    kIfHeld,  // without it there are no Python frames
  };

  explicit PythonScope(Gil gil);
  ~PythonScope() { StackCache::OfThisThread().python = outer_; }
  PythonScope(const PythonScope&) = delete;
  PythonScope& operator=(const PythonScope&) = delete;

 private:
  const PythonStack* outer_;
};

}  // namespace rmacheck::recorder
