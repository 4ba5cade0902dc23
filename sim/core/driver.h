// What the rules leave to whoever runs the machine. One that makes the choices itself needs none of
// this. One that follows a recording learns here what it needs to recover the choices that were
// made (checker/replay/).
#pragma once

#include <optional>

#include "sim/core/state.h"

namespace rmacheck::sim {

class Driver {
 public:
  virtual ~Driver() = default;

  // Nobody holds the lock against this epoch, but it has not been granted.
  virtual void WaitForFreeLock(const Window& window, Member origin, Member, Wait& wait) const {
    wait.For(window.sides[origin].rank);
  }
  // False if a receive that is posted now may lose its message to an earlier one.
  [[nodiscard]] virtual bool IsMatchSettled(const Process& process) const {
    return process.open_wildcards.empty();
  }
  virtual void WaitForMatch(const Message& receive, Wait& wait) const;
  // Whether the open wildcard receive counts as having taken a message that fits it.
  [[nodiscard]] virtual bool HasTaken(const Message&, const Wait&) const { return false; }

  virtual void EnteringPassiveCall(Step&, const WindowView&) {}
  virtual void LeavingPassiveCall(Step&, const WindowView&) {}
  // The call may block while its rank has locks. It asks for `wanted`, if that is given.
  virtual void MayBlock(Step&, std::optional<LockName> /*wanted*/) {}
  // The calling thread has learned that it holds the lock at `target`.
  virtual void Holding(Step&, const WindowView&, Member /*target*/) {}
  virtual void Releasing(Step&, const WindowView&, Member /*target*/, bool /*held*/) {}

  virtual void IssuingPassive(Step&, const WindowView&, Transfer&) {}
  // The target has let the operation in, so it can land.
  virtual void Started(Step&, Transfer&&) {}
  // The call is about to complete its fetches from `target` or, if `remotely`, all operations.
  virtual void Flushing(Step&, const WindowView&, Member /*target*/, bool /*remotely*/) {}
  // The call is about to complete one operation of a rank that has threads.
  virtual void FlushingForThread(Step&, const WindowView&, const ThreadTransfer&, bool /*open*/) {}
  // The operations of the completion group have to land now: those in one space, or in a member's
  // memory.
  virtual void Land(Step&, Space, CompletionGroup) {}
  virtual void LandAt(Step&, const Window&, const WindowMember&, CompletionGroup) {}

  // The calling PE has taken one of OpenSHMEM's locks, or is about to give one up.
  virtual void HoldingSymmetricLock(Step&) {}
  virtual void ReleasingSymmetricLock(Step&) {}
  // Whether what has been issued may yet end the shmem_wait_until.
  [[nodiscard]] virtual bool MayEnd(const Event& /*wait*/) const { return false; }

  // Before and after a load or store of the program's.
  virtual void Accessing(Step&, Access&) {}
  virtual void Accessed(Step&, const Access&) {}
  virtual void Exposed(Space, ByteRange) {}
  virtual void Freed(ContextId, const Window&) {}
};

}  // namespace rmacheck::sim
