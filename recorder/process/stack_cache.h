// Call stacks, without unwinding on every call.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "recorder/preload/interface.h"
#include "traces/event.h"

namespace rmacheck::recorder {

struct PythonStack;

// Equal stacks are one object, which lives as long as the process.
struct Stack {
  std::vector<Word> return_addresses;   // innermost first
  SiteId site = 0;                      // given when an event first needs it
  const PythonStack* python = nullptr;  // the frames beyond those
};

// Puts Python's frames in place of the interpreter's own. Defined in python_stack.cc.
Stack* WithPythonFrames(const Stack* native, const PythonStack* python);

// Remembers where on its thread's stack each caller's return address lay. A call from the same
// place and depth then only has to compare those words, which tells apart the many callers of a
// library that has one MPI call site.
// The first unwinding looks up symbols. Inside an allocation of dlerror's, that would free the text
// that it is copying.
void PrepareToUnwind();

class StackCache {
 public:
  static StackCache& OfThisThread() {
    return this_thread.stacks != nullptr ? *this_thread.stacks : Create();
  }

  // The stack of the call that is running, from `origin` outwards.
  Stack* Capture(Origin origin) {
    Stack* stack = Find(origin);
    if (stack == nullptr) stack = Unwind(origin);
    return python == nullptr ? stack : WithPythonFrames(stack, python);
  }

  // Allocations come from too many stacks to unwind them all. Once a budget is spent, a small block
  // gets only its allocator's caller.
  Stack* CaptureAllocation(Origin origin, std::size_t size);

  const PythonStack* python = nullptr;  // set by a PythonScope

 private:
  // The stacks form a tree that grows outwards, from callee to caller.
  struct Node {
    Word return_address = 0;
    // Where the next return address lies; null at the end of a stack.
    const Word* slot = nullptr;
    Word frame = 0;  // of the origin, in a root
    Stack* stack = nullptr;
    std::uint32_t first_caller = 0;
    std::uint32_t sibling = 0;
  };

  // The path that an origin took last, laid flat so that checking it follows no pointers.
  struct Shortcut {
    Origin origin{};
    Stack* stack = nullptr;
    std::vector<std::pair<const Word*, Word>> slots;

    [[nodiscard]] bool Holds(Origin now) const {
      if (origin.return_address != now.return_address || origin.frame != now.frame) return false;
      // In order: a slot is known to be on this stack only if those before it are unchanged.
      for (const auto& [slot, return_address] : slots) {
        if (*slot != return_address) return false;
      }
      return true;
    }
  };

  static constexpr int kBucketBits = 10;
  static constexpr int kShortcutBits = 7;

  static StackCache& Create();

  static Word Hash(Origin origin, int bits) {
    return (origin.return_address ^ (origin.frame << 16)) * 0x9e3779b97f4a7c15 >> (64 - bits);
  }
  std::uint32_t& Bucket(Origin origin) { return buckets_[Hash(origin, kBucketBits)]; }

  Stack* Find(Origin origin) {
    Shortcut& shortcut = shortcuts_[Hash(origin, kShortcutBits)];
    return shortcut.Holds(origin) ? shortcut.stack : FindInTree(origin, shortcut);
  }
  Stack* FindInTree(Origin origin, Shortcut& shortcut);

  [[nodiscard]] std::uint32_t Search(std::uint32_t node, Word return_address, Word frame) const {
    while (node != 0 &&
           (nodes_[node].return_address != return_address || nodes_[node].frame != frame)) {
      node = nodes_[node].sibling;
    }
    return node;
  }

  std::uint32_t FindOrAdd(std::uint32_t& list, Word return_address, Word frame);
  void MakeRoom();
  Stack* Unwind(Origin origin);
  Stack* CallerAlone(Word return_address);

  std::array<Shortcut, 1 << kShortcutBits> shortcuts_;
  std::array<std::uint32_t, 1 << kBucketBits> buckets_{};
  std::vector<Node> nodes_ = {Node{}};  // number 0 stands for none
  std::int64_t allocations_ = 0;
  std::int64_t unwound_allocations_ = 0;
};

}  // namespace rmacheck::recorder
