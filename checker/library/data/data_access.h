// One call's reading or writing of a window or a file, with the bytes that it moved.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/access.h"

namespace rmacheck::bytes {

// What a trace holds of the bytes that a call sent or got, by their position in its type map.
class Payload {
 public:
  Payload() = default;
  Payload(std::shared_ptr<const std::string> bytes, std::int64_t skipped)
      : bytes_(std::move(bytes)), skipped_(skipped) {}
  // As in Event::value.
  explicit Payload(std::int64_t value);

  [[nodiscard]] ByteRange kept() const { return {skipped_, skipped_ + std::ssize(all())}; }
  // Empty unless all of them are kept.
  [[nodiscard]] std::string_view At(std::int64_t position, std::int64_t length) const;
  [[nodiscard]] std::string_view all() const {
    return bytes_ ? std::string_view(*bytes_) : std::string_view(small_.data(), small_size_);
  }
  [[nodiscard]] bool empty() const { return all().empty(); }

 private:
  std::shared_ptr<const std::string> bytes_;
  std::int64_t skipped_ = 0;
  std::array<char, kMaxValueBytes> small_{};
  std::uint8_t small_size_ = 0;
};

// The part of an event that its accesses lack.
struct Payloads {
  Payload sent;
  Payload got;
  Payload compare;
  Handle padded_type = kNullHandle;  // of the elements, if they have padding
  std::int64_t source = 0;           // the address that `sent` was taken from
  std::int64_t not_before = 0;       // a time
};

Payloads PayloadsOf(const Event& event);

// The runs that a look lists, as addresses or file offsets, each with its bytes.
std::vector<std::pair<std::int64_t, std::string_view>> RunsOf(const Event& look);

struct DataAccess {
  sim::CallInstance place;
  ByteSet bytes;
  sim::AccessKind kind;
  Payloads payloads;
  sim::Clock issued;
  sim::Clock gate;
  sim::Stamp completed;
  sim::Stamp completed_early;
  std::int32_t open_completions = 0;

  std::string before;  // what its bytes held when it could first start; empty if unknown
  bool compared = false;

  // In a window.
  std::int64_t base = 0;
  sim::Tick from = 0;         // the owner's latest moment that is certain to precede it
  sim::Tick steady_from = 0;  // that, or the look as the owner left the call of that moment
  // When the rank that completed it next did something that others may learn from; 0 until then.
  std::shared_ptr<const sim::Tick> told;
  std::int32_t looks = 0;  // that it has outlived
  bool remote_passive = false;
  bool anchored = false;            // `before` has had its one chance
  bool may_be_overwritten = false;  // a write that is forgotten may have landed after it started

  // It now stands for several writes, whose bytes are unknown.
  void Forget() {
    payloads = {};
    before.clear();
    kind.traits = 0;
    completed_early = {};
  }

  [[nodiscard]] sim::StartClocks past() const { return {issued, &gate}; }
  [[nodiscard]] bool writes() const { return kind.writes; }
  [[nodiscard]] bool swaps() const { return place.op == Op::kCompareAndSwap; }
  [[nodiscard]] bool replaces() const {
    return !kind.Has(sim::trait::kAtomic) || kind.role != sim::Role::kTarget ||
           kind.reduction == Reduction::kReplace;
  }
};

// Whether `a` takes effect before `b` in every execution.
bool Precedes(const DataAccess& a, const DataAccess& b);

// Applies a write to `value`, which is whole elements. False if the result cannot be computed.
bool Apply(Op op, const sim::AccessKind& kind, std::string_view operand, std::string_view compare,
           std::string& value);

// Tells accesses of their completion.
class Completions {
 public:
  void Await(const std::shared_ptr<DataAccess>& access, const sim::Access& begun);
  void Complete(sim::CompletionGroup completion, sim::Stamp when);
  // From this moment on, others may learn of what its rank has completed.
  void Tell(sim::Stamp when);

 private:
  struct Waiting {
    std::vector<std::shared_ptr<DataAccess>> full;
    std::vector<std::shared_ptr<DataAccess>> early;
  };
  Waiting& On(sim::CompletionGroup completion);

  std::vector<Waiting> groups_;
  std::map<Rank, std::shared_ptr<sim::Tick>> untold_;
};

}  // namespace rmacheck::bytes
