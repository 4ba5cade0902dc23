#include "sim/memory/intent.h"

namespace rmacheck::sim {

void DeclareIntent(Step& step) {
  const ByteRange given = CheckedRange(step.event.address, step.event.size);
  if (given.begin == given.end) return;
  Access where{.bytes = {given.begin, given.end}};
  step.process.memory.Locate(step.process.rank, where);
  const ByteRange range{where.bytes.begin(), where.bytes.end()};
  ForgetIntent(step.state, where.space, range);
  if (step.event.op == Op::kCheckRaces) return;
  step.state.intended[where.space][range.begin] = range.end;
  step.observer.Unchecked(step.place(), "races that the program declares as intended", false);
}

bool IsIntended(const State& state, Space space, ByteRange range) {
  const auto found = state.intended.find(space);
  if (found == state.intended.end()) return false;
  auto entry = found->second.upper_bound(range.begin);
  if (entry == found->second.begin()) return false;
  for (--entry; entry != found->second.end() && entry->first <= range.begin; ++entry) {
    if (entry->second >= range.end) return true;
    range.begin = std::max(range.begin, entry->second);
  }
  return false;
}

void ForgetIntent(State& state, Space space, ByteRange range) {
  const auto found = state.intended.find(space);
  if (found == state.intended.end()) return;
  std::map<std::int64_t, std::int64_t>& ends = found->second;
  auto entry = ends.lower_bound(range.begin);
  if (entry != ends.begin() && std::prev(entry)->second > range.begin) --entry;
  while (entry != ends.end() && entry->first < range.end) {
    const auto [begin, end] = *entry;
    entry = ends.erase(entry);
    if (begin < range.begin) ends[begin] = range.begin;
    if (end > range.end) ends[range.end] = end;
  }
}

}  // namespace rmacheck::sim
