// The machine as it follows a recording, which does not say who was granted a lock first or when an
// operation landed. It lets both happen as late as they can, unless a value shows otherwise.
#pragma once

#include <cstdint>
#include <optional>

#include "checker/replay/evidence.h"
#include "sim/core/machine.h"

namespace rmacheck::replay {

// A copy is a snapshot.
class Replayer : public Machine {
 public:
  explicit Replayer(const TraceInfo& info, Premises premises = {});
  // Its clocks hold only the order that is certain: it assumes no loads, and follows no values.
  static Replayer WithCertainOrder(const TraceInfo& info);

  void Enter(const Event& event, Observer& observer) {
    if (event.Has(flag::kInTurn)) [[unlikely]]
      TakeTurn(event.rank);
    Machine::Enter(event, observer);
    if (event.op == Op::kStat) [[unlikely]]
      AwaitFile(event);
  }
  // The rank makes this many calls of a Series.
  void Repeat(Rank rank, std::int64_t calls);
  // No rank can move any more. Starts the operations that wait for locks which nobody holds.
  void Drain(Observer& observer);
  // Grants the lock behind which the rank's latest operation waits, if nobody is in the way.
  bool GrantLatest(const Event& event, Observer& observer);

  // Whether leaving the call takes a lock or data from a window, so that its place among other
  // ranks' calls matters although nothing blocks it.
  [[nodiscard]] bool DependsOnWindow(const Event& event) const;
  // A hash of what the calls made so far do not determine: who last wrote each value.
  [[nodiscard]] std::uint64_t Digest() const;
  [[nodiscard]] const Evidence& evidence() const { return evidence_; }

 private:
  void TakeTurn(Rank thread);
  void AwaitFile(const Event& test);
  void WaitForFreeLock(const Window& window, Member origin, Member target,
                       Wait& wait) const override;
  [[nodiscard]] bool IsMatchSettled(const Process&) const override { return true; }
  void WaitForMatch(const Message& message, Wait& wait) const override;
  [[nodiscard]] bool HasTaken(const Message& wildcard, const Wait& wait) const override {
    return wait.complete() || !wildcard.expected;
  }
  void EnteringPassiveCall(sim::Step& step, const WindowView& view) override;
  void LeavingPassiveCall(sim::Step& step, const WindowView& view) override;
  void MayBlock(sim::Step& step, std::optional<LockName> wanted) override;
  void Holding(sim::Step& step, const WindowView& view, Member target) override;
  void Releasing(sim::Step& step, const WindowView& view, Member target, bool held) override;
  void IssuingPassive(sim::Step& step, const WindowView& view, Transfer& transfer) override;
  void Started(sim::Step& step, Transfer&& transfer) override;
  void Flushing(sim::Step& step, const WindowView& view, Member target, bool remotely) override;
  void FlushingForThread(sim::Step& step, const WindowView& view, const ThreadTransfer& transfer,
                         bool open) override;
  void Land(sim::Step& step, Space space, CompletionGroup completion) override;
  void LandAt(sim::Step& step, const Window& window, const WindowMember& side,
              CompletionGroup completion) override;
  void HoldingSymmetricLock(sim::Step& step) override;
  void ReleasingSymmetricLock(sim::Step& step) override;
  [[nodiscard]] bool MayEnd(const Event& wait) const override;
  void Accessing(sim::Step& step, Access& access) override;
  void Accessed(sim::Step& step, const Access& access) override;
  void Exposed(Space space, ByteRange range) override;
  void Freed(ContextId id, const Window& window) override;

  Step With(sim::Step& step) { return {step, evidence_}; }

  Evidence evidence_;
};

}  // namespace rmacheck::replay
