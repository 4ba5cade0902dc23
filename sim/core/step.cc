#include "sim/core/step.h"

namespace rmacheck::sim {
namespace {

// Beyond any address or file, and the buffers that a text trace places from 2^60 on, but small
// enough that sums of a few cannot overflow.
constexpr std::int64_t kLargestAddress = std::int64_t{1} << 61;

void RequireAddressable(std::int64_t address) {
  if (address < -kLargestAddress || address > kLargestAddress) {
    throw std::invalid_argument("an address or a size is out of range");
  }
}

}  // namespace

void Step::Report(Kind kind, std::string message, std::string advice, std::vector<Location> context,
                  Severity severity) const {
  observer.Found({.kind = kind,
                  .severity = severity,
                  .message = std::move(message),
                  .advice = std::move(advice),
                  .sides = {Here()},
                  .context = std::move(context)});
}

void Step::Complete(CompletionGroup completion, Stamp when) const {
  if (completion == kNoCompletion) return;
  Clock& learned = state.completions.learned[completion];
  if (!learned.empty()) {
    self.clock.Join(learned);
    learned.Clear();
  }
  observer.Completed(completion, when, self.holds);
}

void Step::Close(CompletionGroup& completion) const {
  if (completion == kNoCompletion) return;
  Complete(completion);
  state.completions.unused.push_back(completion);
  completion = kNoCompletion;
}

void Step::Await(SyncPoint point) const {
  // A program that tests, or waits for any of several, has other ways to go on.
  const bool optional = event.op == Op::kTest || event.op == Op::kWinTest ||
                        event.op == Op::kRequestGetStatus || event.op == Op::kWaitany ||
                        event.op == Op::kWaitsome;
  if (!optional) observer.Awaited(place(), point);
}

ByteRange CheckedRange(std::int64_t begin, std::int64_t size) {
  if (size < 0) throw std::invalid_argument("a size is negative");
  RequireAddressable(begin);
  RequireAddressable(size);
  return {begin, begin + size};
}

ByteSet SelectBytes(const Datatype& type, std::int64_t address, std::int64_t count) {
  if (count < 0) throw std::invalid_argument("a count is negative");
  ByteSet bytes = type.Select(address, count);
  RequireAddressable(bytes.begin());
  RequireAddressable(bytes.end());
  return bytes;
}

}  // namespace rmacheck::sim
