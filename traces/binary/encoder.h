// Turns events into the records of one chunk. It runs inside every recorded call, hence the
// inlining.
#pragma once

#include <cstdint>
#include <vector>

#include "traces/binary/field_coder.h"
#include "traces/binary/record.h"
#include "traces/binary/tail.h"

namespace rmacheck::binary {

// Each method that writes needs room for kMaxRecordSize bytes. The caller appends the Details.
class Encoder {
 public:
  struct Context {
    Op op{};
    Form form{};
    SiteId site = 0;
    std::uint64_t number = 0;
    Context* next_in_bucket = nullptr;
    FieldCoder coder{};
    FieldValues call{};
    FieldValues revision{};  // what revisions last gave to each field

    [[nodiscard]] bool Holds(const Event& event) const {
      return site == event.site && op == event.op && form == event.form;
    }
  };

  Encoder();

  // Starts a new chunk.
  void Reset();

  // Null if the chunk has none for the event yet.
  [[nodiscard, gnu::always_inline]] Context* Find(const Event& event) const {
    Context* context = buckets_[BucketOf(event)];
    while (context != nullptr && !context->Holds(event)) context = context->next_in_bucket;
    return context;
  }
  [[nodiscard]] bool full() const { return contexts_.size() == kMaxContexts; }
  // Writes the definition of a context that is new, which needs !full().
  Context& FindOrAdd(Cursor& out, const Event& event);

  [[gnu::always_inline]] Cursor CallWithoutDetails(Cursor out, Context& context, const Event& event,
                                                   bool promised) {
    out.Varint(CallTag(context, promised));
    latest_ = &context;
    return context.coder.write_call(out, event, context.call, clock_);
  }

  [[nodiscard]] bool has_latest() const { return latest_ != nullptr; }
  [[gnu::always_inline]] Cursor CallAgain(Cursor out, const Event& event) {
    constexpr FieldSet kMoving = BitOf(&Event::entered) | BitOf(&Event::offset) |
                                 BitOf(&Event::address) | BitOf(&Event::peer);
    out.Varint(CallTag(*latest_, false));
    return WriteFrequent<kMoving>(out, event, latest_->call, clock_);
  }

  Cursor Call(Cursor out, Context& context, const Event& event, bool promised);

  [[gnu::always_inline]] Cursor Return(Cursor out, Context& context, const Event& event) {
    const FieldSet changed = context.coder.compare(event, context.call);
    if (std::exchange(latest_, nullptr) == &context && !event.details) {
      if (changed == 0) return out;
      if (changed == BitOf(&Event::returned)) {
        out.Varint(RecordTag(RecordKind::kSpecial, kReturnTime));
        out.Varint(TimeDifference(event.returned, clock_));
        return out;
      }
    }
    return Revise(out, context, event, 0, changed);
  }

  // Whether Return would write no more than the time, if the event had no Details.
  [[nodiscard]] bool HasOnlyReturned(const Context& context, const Event& event) const {
    return latest_ == &context &&
           (context.coder.compare(event, context.call) & ~BitOf(&Event::returned)) == 0;
  }

  [[gnu::always_inline]] Cursor Amend(Cursor out, Context& context, const Event& event,
                                      std::uint64_t distance) {
    return Revise(out, context, event, distance, context.coder.compare(event, context.call));
  }

 private:
  static constexpr std::size_t kBuckets = 256;

  // Sites are numbered in sequence, and few have several operations.
  static std::size_t BucketOf(const Event& event) { return event.site % kBuckets; }

  static std::uint64_t CallTag(const Context& context, bool promised) {
    return RecordTag(promised ? RecordKind::kPromisedCall : RecordKind::kCall, context.number);
  }

  [[gnu::always_inline]] Cursor Revise(Cursor out, Context& context, const Event& event,
                                       std::uint64_t distance, FieldSet changed) {
    out.Varint(RecordTag(RecordKind::kRevision, context.number));
    out.Varint(distance);
    return WriteChanges(out, event, changed, context.revision, clock_);
  }

  std::int64_t clock_ = 0;
  // The context that holds the whole of the latest call as readers have it, if there is one.
  Context* latest_ = nullptr;
  std::vector<Context> contexts_;  // never reallocated
  std::array<Context*, kBuckets> buckets_{};
};

}  // namespace rmacheck::binary
