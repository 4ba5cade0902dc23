// OpenSHMEM's waits and tests. The trace holds the words that have met their conditions.
#include <algorithm>

#include "recorder/shmem/call.h"

namespace rmacheck::recorder {
namespace {

// Each is read again at every call, until it changes.
constexpr std::size_t kMostSeenWords = 32;

void Remember(Pe& pe, const SeenWord& word) {
  const auto known = std::ranges::find(pe.seen_words, word.address, &SeenWord::address);
  if (known != pe.seen_words.end()) {
    *known = word;
    return;
  }
  if (pe.seen_words.size() == kMostSeenWords) pe.seen_words.erase(pe.seen_words.begin());
  pe.seen_words.push_back(word);
}

// Adds what the call has seen there. Where it could tell only one value, that is it.
void AddValue(ShmemCall& call, std::int64_t word, Event& event) {
  const std::uint8_t size = call.row.size;
  const auto address = static_cast<Word>(call.AddressOf(word));
  const WaitCondition condition = call.ConditionOf(call.pe.abi, word);
  const std::optional<std::int64_t> value =
      call.row.routine == Routine::kSignal ? BytesOfInteger(call.invocation.result, size)
      : condition.flags == flag::kEqual    ? BytesOfInteger(condition.bound, size)
                                           : ReadValue(call.recording.blocks, address, size);
  if (!value) return;
  event.fetched = *value;
  event.flags |= flag::kHasFetched;
  if (call.pe.ObjectAt(address)) Remember(call.pe, {address, *value, call.row.type, size});
}

void WriteTest(ShmemCall& call, std::int64_t word) {
  Event test{.op = Op::kTestWord,
             .form = Form::kShmem,
             .entered = call.event.entered,
             .type = call.row.type,
             .offset = call.AddressOf(word)};
  AddValue(call, word, test);
  call.Write(test);
}

void WriteTests(ShmemCall& call) {
  const Word result = call.invocation.result;
  const Routine routine = call.row.routine;
  if (routine == Routine::kAnyWord) {
    if (result != SIZE_MAX) WriteTest(call, static_cast<std::int64_t>(result));
  } else if (routine == Routine::kSomeWords) {
    for (const std::int64_t word :
         std::span(call.Get<const std::int64_t*>(Argument::kBuffer), result))
      WriteTest(call, word);
  } else if (call.row.op == Op::kWaitUntil || static_cast<int>(result) != 0) {
    for (std::int64_t word = 0; word < call.count(); ++word) {
      if (!call.LeavesOut(word)) WriteTest(call, word);
    }
  }
}

// A loop that polls gets one event for each value that it sees.
void FetchSignal(ShmemCall& call) {
  call.Forward();
  const SeenWord seen{call.Get<Word>(Argument::kObject),
                      static_cast<std::int64_t>(call.invocation.result)};
  Pe& pe = call.pe;
  if (pe.latest_signal.address == seen.address && pe.latest_signal.value == seen.value &&
      call.recording.log.latest_of_thread() == pe.index_of_signal)
    return;
  WriteTest(call, 0);
  pe.latest_signal = seen;
  pe.index_of_signal = call.recording.log.latest_of_thread();
}

}  // namespace

void RecordWait(ShmemCall& call) {
  Event& event = call.event;
  const bool waits = call.row.op == Op::kWaitUntil;
  call.TakeEntryTime();
  if (call.row.routine == Routine::kSignal && !waits) return FetchSignal(call);
  if (call.count() <= 0) return call.Forward();
  const WaitCondition condition = call.ConditionOf(call.pe.abi, 0);
  if (condition.flags == 0)
    call.Violates(Violation::kInvalidValue, "comparison", call.Get<int>(Argument::kComparison));
  if (!waits) {
    call.Forward();
    return WriteTests(call);
  }
  event.flags |= condition.flags;
  event.count = call.count();
  event.type = call.row.type;
  event.offset = call.AddressOf(0);
  event.compare = BytesOfInteger(condition.bound, call.row.size);
  if (event.count == 1 && call.LeavesOut(0)) return call.Forward();
  call.Make();
  event.count == 1 ? AddValue(call, 0, event) : WriteTests(call);
}

void LookAtSeenWords(ShmemCall& call) {
  std::erase_if(call.pe.seen_words, [&](const SeenWord& word) {
    const auto read = [&] { return ReadValue(call.recording.blocks, word.address, word.size); };
    if (read() == word.value) return false;
    Event look{.op = Op::kWordHolds,
               .form = Form::kShmem,
               .flags = flag::kHasFetched,
               .entered = call.recording.log.Now(),
               .type = word.type,
               .offset = static_cast<std::int64_t>(word.address)};
    const std::optional<std::int64_t> value = read();
    look.fetched = value.value_or(0);
    if (value) call.Write(look);
    return true;
  });
}

}  // namespace rmacheck::recorder
