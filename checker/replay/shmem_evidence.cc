// The order that OpenSHMEM's locks give by the data that passes under them, and whether a wait that
// never ended still could (rules 52 and 53).
#include "checker/replay/landing_search.h"
#include "checker/replay/replayer.h"
#include "traces/wait_condition.h"

namespace rmacheck::replay {

void Replayer::HoldingSymmetricLock(sim::Step& step) {
  if (state_.has_accesses || state_.instrumented) return;
  const ContextId window = state_.shmem.window;
  const PastUnlocks& past =
      With(step).EvidenceOf(window).members[step.process.rank].unlocks.exclusive;
  if (!step.self.clock.Includes(past.of_writers.clock(), state_.actors()))
    AssumeRead(With(step), window, step.process.rank, past.of_writers.clock());
}

void Replayer::ReleasingSymmetricLock(sim::Step& step) {
  WindowEvidence& window = With(step).EvidenceOf(state_.shmem.window);
  MemberEvidence& own = window.members[step.process.rank];
  const Clock& clock = step.self.clock;
  own.unlocks.exclusive.direct.Join(clock);
  own.unlocks.exclusive.direct_time = state_.calls;
  window.unwatched |= !state_.instrumented;
  for (const auto& [space, range] : std::exchange(own.changed_under_lock, {})) {
    for (auto& [begin, cell] : evidence_.values[space].cells.Carve(range))
      cell.exclusive_unlocks.Join(clock);
    if (space < std::ssize(window.members))
      window.members[space].unlocks.exclusive.of_writers.Add(clock);
  }
}

bool Replayer::MayEnd(const Event& wait) const {
  const auto values = evidence_.values.find(state_.ProcessOf(wait.rank).rank);
  if (values == evidence_.values.end() || wait.count != 1) return false;
  const ByteSet word(wait.offset, wait.offset + BasicTypeOf(wait.type).size);
  Value value = values->second.cells.Load(word);
  for (const Transfer& transfer : values->second.in_flight) {
    if (transfer.access.bytes == word) value = After(transfer, value, state_.big_endian);
  }
  return value && WaitCondition{wait.type, wait.flags, wait.compare}.IsMetBy(
                      static_cast<std::int64_t>(*value));
}

}  // namespace rmacheck::replay
