#include "sim/shmem/waits.h"

#include <numeric>
#include <stdexcept>

#include "sim/rma/reduction.h"
#include "sim/shmem/symmetric.h"

namespace rmacheck::sim {

void BeginToReadWord(Step& step) {
  const Event& event = step.event;
  const WindowView view = UseSymmetricMemory(step);
  if (!IsBasicType(event.type) || BasicTypeOf(event.type).size > kMaxValueBytes)
    throw std::invalid_argument("its type is not that of a word");
  const std::int64_t words = event.op == Op::kWaitUntil ? event.count : 1;
  ByteSet bytes = SelectBytes(UseDatatype(step, event.type), event.offset, words);
  if (bytes.empty()) return;
  RequireSymmetric(step, bytes, "word");
  if (event.op == Op::kWaitUntil) step.driver.MayBlock(step, std::nullopt);
  // After a wait for several, a test of each says what it has seen.
  if (words > 1 || event.Has(flag::kUnfinished)) return;
  Transfer fetch{.access = step.NewAccess({.role = Role::kTarget,
                                           .reduction = Reduction::kNoOp,
                                           .basic_type = static_cast<std::uint16_t>(event.type),
                                           .traits = trait::kAtomic,
                                           .object = view.id,
                                           .target = view.member},
                                          std::move(bytes), step.CallCompletion()),
                 .entered = event.entered,
                 .origin = view.member};
  fetch.access.space = step.process.rank;
  fetch.access.early_completion = fetch.access.completion;
  if (event.Has(flag::kHasFetched))
    fetch.fetched = LowBytes(event.fetched, fetch.access.bytes.size());
  step.driver.Started(step, std::move(fetch));
}

void WaitForWord(const State& state, const Event& event, Wait& wait) {
  if (!wait.complete() || !event.Has(flag::kUnfinished) || wait.driver().MayEnd(event)) return;
  std::vector<Rank> writers(state.processes.size());
  std::iota(writers.begin(), writers.end(), 0);
  wait.ForAnyOf(std::move(writers));
}

void FinishReadingWord(Step& step) {
  const CompletionGroup completion = step.self.call.completion;
  if (completion == kNoCompletion) return;
  step.driver.Land(step, step.process.rank, completion);
  // The recorder has looked, and not the program.
  if (step.event.op == Op::kWordHolds) step.state.completions.learned[completion].Clear();
}

}  // namespace rmacheck::sim
