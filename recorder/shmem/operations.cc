// OpenSHMEM's puts, gets and atomics, the calls that order them, and its locks.
#include "recorder/shmem/call.h"
#include "traces/fields.h"

namespace rmacheck::recorder {
namespace {

// A buffer below this is a null pointer, perhaps with an offset.
constexpr Word kLowestBuffer = 4096;

void SetValue(Event& event, std::int64_t value) {
  event.value = value;
  event.flags |= flag::kHasValue;
}

void DescribeBuffers(ShmemCall& call, std::int64_t count) {
  Event& event = call.event;
  std::tie(event.type, event.count) = call.Elements(count, call.StrideOf(Argument::kBufferStride));
  std::tie(event.target_type, event.target_count) =
      call.Elements(count, call.StrideOf(Argument::kObjectStride));
  FillImpliedFields(event);
  if (!call.Has(Argument::kBuffer) || count <= 0) return;
  const auto buffer = call.Get<Word>(Argument::kBuffer);
  (HasOneElement(event.op) ? event.result_address : event.address) =
      static_cast<std::int64_t>(buffer);
  if (buffer < kLowestBuffer) [[unlikely]]
    call.Violates(Violation::kNullBuffer, "buffer", count * call.row.size);
  call.recording.blocks.Touch(buffer);
}

// It is written before the call, like the put, since its target may see it at any moment.
void SendSignal(ShmemCall& call) {
  constexpr Handle kType = *FindBasicType("unsigned_long");
  Event put = call.event;
  put.flags |= flag::kSignals;
  call.Write(put);
  const Reduction reduction = SignalOperator(call.Get<int>(Argument::kSignalOperator));
  if (reduction == Reduction::kNone)
    call.Violates(Violation::kInvalidValue, "signal operator",
                  call.Get<int>(Argument::kSignalOperator));
  call.event = {.op = Op::kAccumulate,
                .form = Form::kShmem,
                .site = put.site,
                .flags = flag::kSignals,
                .object = put.object,
                .peer = put.peer,
                .count = 1,
                .type = kType,
                .offset = call.Get(Argument::kSignal),
                .target_count = 1,
                .target_type = kType,
                .reduction = static_cast<std::int64_t>(reduction)};
  SetValue(call.event,
           BytesOfInteger(call.Get<Word>(Argument::kSignalValue), sizeof(std::uint64_t)));
  call.TakeEntryTime();
  call.Make();
}

}  // namespace

void RecordOperation(ShmemCall& call) {
  ShmemContext* const context = call.FindContext();
  if (context == nullptr) return call.Forward();
  Event& event = call.event;
  const ShmemRow& row = call.row;
  const std::int64_t count = call.count();
  event.object = context->number;
  event.peer = call.PeIn(*context->team);
  event.offset = call.Get(Argument::kObject);
  event.reduction = static_cast<std::int64_t>(row.reduction);
  DescribeBuffers(call, count);

  const std::int64_t bytes = count > 0 && count <= kMaxValueBytes ? count * row.size : 0;
  const bool is_word =
      bytes > 0 && bytes <= kMaxValueBytes && (count == 1 || !call.Has(Argument::kObjectStride));
  const auto buffer = call.Get<Word>(Argument::kBuffer);
  if (is_word && row.op == Op::kPut && buffer != 0) {
    if (const auto value = ReadValue(call.recording.blocks, buffer, bytes)) SetValue(event, *value);
  } else if (is_word && row.op != Op::kGet && row.reduction != Reduction::kNoOp) {
    SetValue(event, BytesOfInteger(call.operand(), bytes));
    if (row.op == Op::kCompareAndSwap)
      event.compare = BytesOfInteger(call.Get<Word>(Argument::kCompare), bytes);
  }

  call.timed = !OnlyIssues(row.op, row.form);
  if (call.Has(Argument::kSignal)) return SendSignal(call);
  if (IsAtomic(row.op)) call.TakeEntryTime();
  const bool fetches_later = IsAtomic(row.op) && row.form == Form::kShmemNbi && event.peer >= 0 &&
                             event.peer < call.pe.pes;
  call.Make(fetches_later);
  if (fetches_later) {
    call.Finish();
    context->fetches[call.recording.log.thread()].Add(call.index(), event, buffer, bytes);
  }
  if (!call.timed || !is_word) return;
  const auto fetched = buffer != 0 ? ReadValue(call.recording.blocks, buffer, bytes)
                                   : BytesOfInteger(call.invocation.result, bytes);
  event.fetched = fetched.value_or(0);
  if (fetched) event.flags |= flag::kHasFetched;
}

void CompleteFetches(ShmemCall& call, ShmemContext& context) {
  if (context.fetches.empty()) return;
  call.Finish();
  context.fetches[call.recording.log.thread()].CompleteAll(call.recording);
}

void RecordOrdering(ShmemCall& call) {
  // These do nothing on SHMEM_CTX_INVALID.
  const bool is_invalid = call.Has(Argument::kContext) && call.Get(Argument::kContext) == 0;
  ShmemContext* const context = is_invalid ? nullptr : call.FindContext();
  if (context == nullptr) return call.Forward();
  call.event.object = context->number;
  call.timed = call.row.op == Op::kQuiet;
  call.Make();
  if (call.row.op == Op::kQuiet) CompleteFetches(call, *context);
}

void RecordLock(ShmemCall& call) {
  call.event.offset = call.Get(Argument::kObject);
  call.TakeEntryTime();
  if (call.row.op != Op::kTestLock) {
    call.Make();
    if (call.row.op == Op::kClearLock) CompleteFetches(call, call.pe.default_context);
    return;
  }
  call.Forward();
  if (static_cast<int>(call.invocation.result) == 0) call.Write(call.event);
}

}  // namespace rmacheck::recorder
