// Times only hint at the order of two ranks' calls on one lock or word; the values decide.
#pragma once

#include "checker/replay/evidence.h"

namespace rmacheck::replay {

// Whether another rank has operations waiting for a lock that the current call would take.
bool IsContended(const State& state, const Event& event);
// Whether the current call would complete a fetch whose value some rank may yet account for.
bool IsPremature(const State& state, const Evidence& evidence, const Event& event);
// Whether it would complete an atomic fetch that others can still reach, and whose value is
// unknown.
bool FetchesBlindly(const State& state, const Evidence& evidence, const Event& event);

// The calling rank is about to complete its fetches from `target`. Grants the shared locks under
// which the values that they saw are waiting to be written.
void GrantWritersSeen(Step step, const WindowView& view, Member target);

}  // namespace rmacheck::replay
