#include "recorder/accesses/frames.h"

#include <unwind.h>

#include <algorithm>

#include "traces/site.h"

namespace rmacheck::recorder {
namespace {

void* FunctionAround(Word return_address) {
  return _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(return_address));
}

}  // namespace

Frames::Frames() : stack_(ThreadStack()), frames_(kMostFrames) {
  frames_[0].stack_pointer = stack_.end;
}

// The caller may have grown since it was entered, so only the return address marks the end.
Word Frames::EndOfLeftFrame() const {
  const Frame& left = frames_[depth_];
  const auto* last = reinterpret_cast<const Word*>(innermost());
  const Word* slot =
      std::find(reinterpret_cast<const Word*>(left.stack_pointer), last, left.return_address);
  return slot != last ? reinterpret_cast<Word>(slot) : left.stack_pointer;
}

void Frames::AddBuffer(Word address) {
  buffers_.insert(address);
  lowest_buffer_ = *buffers_.begin();
}

std::optional<Word> Frames::DropBuffers(Word end) {
  if (!HasBufferBelow(end)) return std::nullopt;
  buffers_.erase(buffers_.begin(), buffers_.lower_bound(end));
  return lowest_buffer_.exchange(buffers_.empty() ? ~Word{0} : *buffers_.begin());
}

bool Frames::Calls(const Stack& call) const {
  for (const Word address : call.return_addresses) {
    const std::optional<Module> module = FindModule(address);
    if (module && LibraryOf({.module = module->path}) == Library::kMpi) continue;
    return depth_ > 1 && FunctionAround(address) == FunctionAround(frames_[depth_ - 1].place);
  }
  return false;
}

}  // namespace rmacheck::recorder
