// The instrumented functions that a thread is in, and the buffers in their frames.
#pragma once

#include <atomic>
#include <optional>
#include <set>
#include <vector>

#include "recorder/process/modules.h"
#include "recorder/process/stack_cache.h"

namespace rmacheck::recorder {

class Frames {
 public:
  // To be made on its thread.
  Frames();

  // Coroutines have stacks of their own, which are not followed.
  void Enter(Word stack_pointer, Word return_address, Word place) {
    if (!stack_.Contains(stack_pointer)) return;
    // Those that longjmp has left.
    while (depth_ > 1 && frames_[depth_ - 1].stack_pointer <= stack_pointer) --depth_;
    if (depth_ == kMostFrames) {
      ++untracked_;
    } else {
      frames_[depth_++] = {stack_pointer, return_address, place};
    }
  }
  // True if the function's frame may have held a buffer. Then EndOfLeftFrame says more.
  bool Leave(Word stack_pointer) {
    if (!stack_.Contains(stack_pointer) || depth_ == 1) return false;
    if (untracked_ > 0) {
      --untracked_;
      return false;
    }
    --depth_;
    return lowest_buffer_.load(std::memory_order_relaxed) < innermost();
  }
  // Where the frame that was just left ends. It is too low if anything is amiss.
  [[nodiscard]] Word EndOfLeftFrame() const;

  // These two need the lock of the Recording, as any thread may give MPI a buffer on this stack.
  void AddBuffer(Word address);
  // Forgets the buffers below `end`, and returns the lowest.
  std::optional<Word> DropBuffers(Word end);
  [[nodiscard]] bool HasBufferBelow(Word end) const { return lowest_buffer_ < end; }

  // Whether the MPI call with this stack is made by the innermost instrumented function itself.
  [[nodiscard]] bool Calls(const Stack& call) const;
  [[nodiscard]] Range stack() const { return stack_; }
  // The variables of all functions that are running lie above this address.
  [[nodiscard]] Word innermost() const { return frames_[depth_ - 1].stack_pointer; }

 private:
  struct Frame {
    Word stack_pointer = 0;
    Word return_address = 0;
    Word place = 0;
  };
  static constexpr std::size_t kMostFrames = 4096;

  Range stack_;
  std::vector<Frame> frames_;  // the first stands for the top of the stack
  std::size_t depth_ = 1;
  std::size_t untracked_ = 0;
  std::set<Word> buffers_;
  std::atomic<Word> lowest_buffer_ = ~Word{0};
};

}  // namespace rmacheck::recorder
