#include "checker/replay/polling.h"

#include <algorithm>

#include "checker/replay/evidence.h"
#include "sim/core/step.h"

namespace rmacheck::replay {
namespace {

// A loop with more calls than this in each round is not taken for one that waits.
constexpr std::size_t kMostRounds = 8;

// Returns the loop's first round at this site and address.
const WaitLoop::Round& NoteRound(const Step& step, std::int64_t address) {
  std::vector<WaitLoop::Round>& rounds = step.loop().rounds;
  const auto first = std::ranges::find_if(rounds, [&](const WaitLoop::Round& round) {
    return round.site == step.event.site && round.address == address;
  });
  if (first != rounds.end()) return *first;
  if (rounds.size() == kMostRounds) rounds.erase(rounds.begin());
  rounds.push_back({step.event.site, address, step.place().index, step.state.calls});
  return rounds.back();
}

// An answer can come before the loop that waits for it has had to go round.
bool IsAnswered(const Step& step, ContextId window, Member member) {
  const WaitLoop& loop = step.loop();
  return loop.asked.window == window &&
         step.EvidenceOf(window).members[loop.asked.target].writes[member].latest_signal >
             loop.asked_at;
}

}  // namespace

void NoteSignal(const Step& step, const WindowView& view, Member target) {
  WaitLoop& loop = step.loop();
  loop.latest = step.place().index;
  loop.rounds.clear();
  loop.saw_write = false;
  loop.asked = {view.id, target};
  loop.asked_at = step.EvidenceOf(view.id).members[view.member].writes[target].latest_signal =
      step.state.calls;
}

void ContinueWaitLoop(const Step& step) {
  WaitLoop& loop = step.loop();
  if (step.place().index > loop.latest + 1) {
    loop.rounds.clear();
    loop.saw_write = false;
    loop.asked = {};
  }
  loop.latest = step.place().index;
}

void AssumeRead(const Step& step, ContextId window, Member target, const Clock& writes) {
  const std::int64_t arrival = step.EvidenceOf(window).LatestArrivalAt(target);
  const WaitLoop::Round& first = NoteRound(step, 0);
  WaitLoop& loop = step.loop();
  loop.saw_write |= first.index != step.place().index && arrival >= first.time;
  loop.saw_write |= step.event.Has(flag::kPolling) && arrival > step.place().serial;
  loop.saw_write |= step.event.op == Op::kWinSync && IsAnswered(step, window, target);
  std::set<SiteId>& evidence = step.evidence.premises.evidence;
  if (loop.saw_write) evidence.insert(step.event.site);
  if (writes.empty()) return;
  if (evidence.contains(step.event.site) || step.evidence.Assumes(Doubt::kUnrecordedAccess))
    step.self.clock.Join(writes);
}

bool IsKnownToPoll(const Premises& premises, const Event& load) {
  return load.Has(flag::kPolling) ||
         (load.count == 0 && load.size <= kMaxValueBytes && premises.evidence.contains(load.site));
}

void NoteLoadOfWord(const Step& step, bool saw_write) {
  NoteRound(step, step.event.address);
  if (!saw_write) return;
  // A compiler may make a loop's first load an instruction of its own.
  for (const WaitLoop::Round& round : step.loop().rounds) {
    if (round.address == step.event.address) step.evidence.premises.evidence.insert(round.site);
  }
}

}  // namespace rmacheck::replay
