// OpenSHMEM's contexts, and what a fence, a signal and a quiet say of the operations on one (rules
// 49 to 51; OpenSHMEM 1.5, "Memory Ordering Routines" and "Signaling Operations").
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

struct Issue {
  CompletionGroup local = kNoCompletion;  // completes the origin's buffers
  Deliveries deliveries;
};

// For the current call, which is a one-sided one: before its buffers are touched, and after.
Issue PrepareIssue(Step& step, Member target);
void IssueOnContext(Step& step, const WindowView& view, Transfer&& transfer);
// As a blocking fetch returns.
void ReceiveValue(Step& step);

void Fence(Step& step, Handle context);
void Quiet(Step& step, Handle context);
// Whether leaving `call` completes the target access.
bool CompletesOnContext(const State& state, const Event& call, const Access& access);

void CreateContext(Step& step);
void DestroyContext(Step& step);

}  // namespace rmacheck::sim
