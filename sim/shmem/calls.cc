#include "sim/shmem/calls.h"

#include "sim/shmem/collectives.h"
#include "sim/shmem/locks.h"
#include "sim/shmem/ordering.h"
#include "sim/shmem/symmetric.h"
#include "sim/shmem/waits.h"

namespace rmacheck::sim {
namespace {

// A barrier begins with a quiet of the default context (OpenSHMEM 1.5, SHMEM_BARRIER_ALL).
void EnterBarrierOfAll(Step& step) {
  Quiet(step, kNullHandle);
  JoinBarrier(step);
}

}  // namespace

bool EnterShmemCall(Step& step) {
  const Event& event = step.event;
  switch (event.op) {
    case Op::kInit:
      ExposeStatics(step);
      JoinBarrier(step);
      break;
    case Op::kFinalize:
      for (const auto& [handle, context] : step.process.pe.contexts) Quiet(step, handle);
      JoinBarrier(step);
      break;
    case Op::kShmemMalloc:
      EnterBarrierOfAll(step);
      AllocateSymmetric(step);
      break;
    case Op::kShmemFree:
      EnterBarrierOfAll(step);
      CheckSymmetricFree(step);
      break;
    case Op::kBarrierAll:
      EnterBarrierOfAll(step);
      break;
    case Op::kTeamBarrier:
      Quiet(step, kNullHandle);
      EnterTeamCollective(step);
      break;
    case Op::kShmemPtr:
      PointAtOtherPe(step);
      break;
    case Op::kContextCreate:
      CreateContext(step);
      break;
    case Op::kContextDestroy:
      DestroyContext(step);
      break;
    case Op::kTeamJoin:
      JoinTeam(step);
      break;
    case Op::kOrderingFence:
      Fence(step, event.object);
      break;
    case Op::kQuiet:
      if (event.object != kNullHandle) UseObject(step, event.object, HandleKind::kContext);
      UseSymmetricMemory(step);
      break;
    case Op::kWaitUntil:
    case Op::kTestWord:
    case Op::kWordHolds:
      BeginToReadWord(step);
      break;
    case Op::kSetLock:
    case Op::kTestLock:
      AskForLock(step);
      break;
    case Op::kClearLock:
      ClearLock(step);
      break;
    default:
      if (FamilyOf(event.op) != Family::kCollective) return false;
      EnterTeamCollective(step);
  }
  return true;
}

void WaitForShmemCall(const State& state, const Event& event, Wait& wait) {
  if (event.op == Op::kSetLock || event.op == Op::kTestLock) WaitForLock(state, event, wait);
  if (event.op == Op::kWaitUntil) WaitForWord(state, event, wait);
}

void LeaveShmemCall(Step& step) {
  const Op op = step.event.op;
  if (FamilyOf(op) == Family::kOneSided) ReceiveValue(step);
  if (FamilyOf(op) == Family::kCollective || op == Op::kTeamBarrier) LeaveTeamCollective(step);
  if (ReadsOwnWord(op)) FinishReadingWord(step);
  if (op == Op::kQuiet) Quiet(step, step.event.object);
  if (op == Op::kSetLock || op == Op::kTestLock) TakeLock(step);
}

}  // namespace rmacheck::sim
