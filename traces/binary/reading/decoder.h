// Turns the records of one chunk back into events.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "traces/binary/bytes.h"
#include "traces/binary/record.h"

namespace rmacheck::binary {

struct Record {
  enum class Kind : std::uint8_t {
    kEndOfChunk,
    kCall,
    kPromisedCall,
    kReturn,      // the latest call, whole
    kReturnTime,  // only the event's `returned` is set
    kAmendment,   // of the call `distance` back, the latest being 1
  };

  Kind kind = Kind::kEndOfChunk;
  std::uint64_t distance = 0;
};

class Decoder {
 public:
  // `sites` gives the trace's id for each of the rank's own, and must outlive the decoder.
  Decoder(Rank rank, std::span<const SiteId> sites) : rank_(rank), sites_(sites) {}

  // `payload` must outlive its decoding.
  void Start(std::string_view payload);
  // Overwrites `event` with what the next record holds. Throws Damage.
  [[gnu::always_inline]] Record Next(Event& event) {
    // Nearly all records are calls with one byte of tag and one of mask.
    const std::string_view rest = in_.rest();
    if (rest.size() >= 2 && ((rest[0] | rest[1]) & 0x80) == 0) [[likely]] {
      const auto kind = static_cast<RecordKind>(rest[0] % (1 << kKindBits));
      const std::size_t number = rest[0] >> kKindBits;
      if ((kind == RecordKind::kCall || kind == RecordKind::kPromisedCall) &&
          number < contexts_.size()) {
        ByteReader in(rest.substr(2));
        ReadFrequent(contexts_[number], rest[1], in, event);
        in_ = in;
        return CallRecord(kind);
      }
    }
    return NextOfAnyKind(event);
  }

 private:
  // Copying a whole event just after a store to one field of it stalls the processor, so the
  // fields that change often are kept apart.
  struct Context {
    Event call;  // without details; its frequent fields are stale
    std::array<std::int64_t, kFrequentFields> frequent{};
    FieldSet fields = 0;
    FieldValues revision{};
  };

  static Record CallRecord(RecordKind kind) {
    return {kind == RecordKind::kCall ? Record::Kind::kCall : Record::Kind::kPromisedCall};
  }
  [[noreturn, gnu::cold]] static void Refuse(const char* cause);

  std::int64_t Time(std::uint64_t difference) {
    const std::int64_t time = AddDifference(clock_, difference);
    if (time != 0) clock_ = time;
    return time;
  }

  // Makes `event` the context's call, after the changes to frequent fields that `mask` names.
  [[gnu::always_inline]] void ReadFrequent(Context& context, FieldSet mask, ByteReader& in,
                                           Event& event) {
    if ((mask & ~context.fields) != 0) Refuse("a call has an unknown argument");
    event = context.call;
#pragma GCC unroll kFrequentFields
    for (int position = 0; position < kFrequentFields; ++position) {
      std::int64_t& value = context.frequent[position];
      if (mask >> position & 1) {
        value = kTimeFields >> position & 1 ? Time(in.Varint()) : AddDifference(value, in.Varint());
      }
      event.*kFields[position] = value;
    }
    CheckFlags(event);
  }

  static void CheckFlags(const Event& event) {
    constexpr std::uint64_t kKnownFlags = 2 * flag::kLast - 1;
    if (static_cast<std::uint64_t>(event.flags) > kKnownFlags) Refuse("a call has an unknown flag");
  }

  Record NextOfAnyKind(Event& event);
  void AddContext();
  template <bool kIsCall>
  void ReadChanges(Context& context, Event& event);

  Rank rank_;
  std::span<const SiteId> sites_;
  ByteReader in_;
  std::int64_t clock_ = 0;
  std::vector<Context> contexts_;
};

}  // namespace rmacheck::binary
