#include "sim/messages/requests.h"

#include "sim/messages/collectives.h"
#include "sim/rma/locks.h"

namespace rmacheck::sim {
namespace {

// The call that a persistent request stands for, with what this activation sent and received.
Event Activation(const Event& persistent, const Event& start) {
  Event event = persistent;
  event.form = Form::kRequest;
  event.flags = start.flags | (persistent.flags & flag::kInPlace);
  event.value = start.value;
  event.fetched = start.fetched;
  event.matched_source = start.matched_source;
  event.matched_tag = start.matched_tag;
  event.size = start.size;
  return event;
}

void Start(Step& step) {
  Object& request = UseObject(step, step.event.object, HandleKind::kRequest);
  if (!request.persistent || request.active) {
    step.Report(Kind::kEpochMisuse,
                request.persistent ? "a request is started that is still active"
                                   : "a request is started that is not persistent",
                "wait for a persistent request before starting it again",
                {{request.created, "created it"}});
    throw CallRefused();
  }
  const Event event = Activation(request.persistent->event, step.event);
  Step activation{step.state,
                  step.observer,
                  event,
                  step.self,
                  step.process,
                  step.driver,
                  &request.persistent->datatypes};
  if (FamilyOf(event.op) == Family::kPartitioned) {
    StartPartitioned(activation, request.persistent->partitioned, request.operation);
  } else if (FamilyOf(event.op) == Family::kMessage) {
    EnterMessageCall(activation, request.membership, request.operation);
  } else {
    EnterCollective(activation, request.membership, request.operation);
  }
  request.active = true;
}

void Destroy(Step& step, Handle handle, const Object& request) {
  if (request.persistent) LeaveContext(step.state, request.membership.context);
  DestroyObject(step, handle);
}

void FreeRequest(Step& step) {
  Object& request = ObjectToFree(step, step.event.object, HandleKind::kRequest);
  Operation& operation = request.operation;
  const bool one_sided = FamilyOf(request.created.op) == Family::kOneSided;
  // Nothing else can tell when a file access is over, and it has to be before the close.
  const bool of_file = operation.file != kNoContext;
  if (request.active && (one_sided || of_file || operation.partitioned != 0 ||
                         operation.joined.context != kNoContext)) {
    step.Report(Kind::kInvalidFree,
                one_sided ? "the request of a one-sided operation is freed"
                : of_file ? "the request of an unfinished file access is freed"
                : operation.partitioned != 0
                    ? "the request of an unfinished partitioned message is freed"
                    : "the request of an unfinished collective is freed",
                "complete it with a wait or test", {{request.created, "created it"}});
  }
  AbandonMessages(step, operation);
  if (of_file) FinishFileRequest(step, operation.file);
  step.Close(operation.completion);
  Destroy(step, step.event.object, request);
}

}  // namespace

void WaitForOperation(const State& state, Rank rank, const Operation& operation, Wait& wait) {
  if (operation.send != 0) WaitForSend(state, operation.send, wait);
  if (operation.receive != 0)
    wait.driver().WaitForMatch(state.messages.live.at(operation.receive), wait);
  if (operation.partitioned != 0) WaitForPartitions(state, operation.partitioned, wait);
  if (operation.joined.context != kNoContext) WaitForCollective(state, operation.joined, wait);
  if (operation.fetches_from.window != kNoContext)
    WaitForFetch(state, rank, operation.fetches_from, wait);
}

void FinishOperation(Step& step, Operation& operation) {
  if (operation.send != 0) FinishSend(step, operation.send);
  if (operation.receive != 0) FinishReceive(step, operation.receive);
  if (operation.partitioned != 0) FinishPartitioned(step, operation.partitioned);
  if (operation.joined.context != kNoContext) FinishCollective(step, operation.joined);
  if (operation.fetches_from.window != kNoContext)
    FinishFetch(step, operation.fetches_from, operation.completion);
  if (operation.file != kNoContext) FinishFileRequest(step, operation.file);
  operation = {.completion = operation.completion};
}

bool InvolvesOthers(const Operation& operation) {
  return operation.send != 0 || operation.receive != 0 || operation.joined.context != kNoContext ||
         operation.partitioned != 0;
}

void MakeRequest(Step& step) {
  const Handle handle = step.event.op == Op::kCommDup ? step.event.request : step.event.created;
  if (Object* request = CreateObject(step, handle, HandleKind::kRequest)) {
    request->active = true;
    request->operation = std::exchange(step.self.call, {});
  }
}

void MakePersistentRequest(Step& step) {
  const Event& event = step.event;
  Membership membership = UseObject(step, event.object, HandleKind::kCommunicator).membership;
  auto persistent = std::make_shared<PersistentCall>(PersistentCall{.event = event});
  const auto keep = [&](Handle type, std::int64_t count) {
    if (count != 0 && type >= kFirstUserHandle)
      persistent->datatypes[type] = SharedDatatype(step, type);
  };
  keep(event.type, event.count);
  keep(event.result_type, event.result_count);
  for (const Part& part : event.more().sends) keep(part.type, part.count);
  for (const Part& part : event.more().receives) keep(part.type, part.count);
  const bool collective = FamilyOf(event.op) == Family::kCollective;
  if (collective) step.self.call.joined = JoinCollective(step, membership);
  if (event.created == kNullHandle) return;
  if (FamilyOf(event.op) == Family::kPartitioned)
    persistent->partitioned = OpenChannel(step, membership);
  if (collective) {
    // Ranks may start their persistent collectives in any order.
    membership = DeriveContext(step, membership.context);
  } else {
    ++step.state.context(membership.context).users;
  }
  Object& request = *CreateObject(step, event.created, HandleKind::kRequest);
  request.membership = membership;
  request.persistent = std::move(persistent);
}

std::span<const Handle> AwaitedRequests(const Event& event) {
  if (event.op == Op::kStart || event.op == Op::kRequestFree || event.op == Op::kGrequestStart)
    return {};
  if (event.object != kNullHandle) return {&event.object, 1};
  return event.more().handles;
}

void EnterCompletion(Step& step) {
  if (step.event.op == Op::kStart) return Start(step);
  if (step.event.op == Op::kRequestFree) return FreeRequest(step);
  if (step.event.op == Op::kGrequestStart) return MakeRequest(step);
  bool involves_others = false;
  for (const Handle handle : AwaitedRequests(step.event)) {
    involves_others |= InvolvesOthers(UseObject(step, handle, HandleKind::kRequest).operation);
  }
  if (involves_others) step.driver.MayBlock(step, std::nullopt);
}

void WaitForCompletion(const State& state, const Event& event, Wait& wait) {
  const auto& live = state.ProcessOf(event.rank).handles.live;
  const bool any_will_do =
      wait.complete() && (event.op == Op::kWaitany || event.op == Op::kWaitsome);
  std::vector<Rank> helpers;
  for (const Handle handle : AwaitedRequests(event)) {
    if (wait.settled()) return;
    Wait own(wait.driver(), wait.unbuffered(), true);
    WaitForOperation(state, event.rank, live.at(handle).operation, any_will_do ? own : wait);
    if (any_will_do && own.clauses().empty()) return;
    for (const std::vector<Rank>& clause : own.clauses()) {
      helpers.insert(helpers.end(), clause.begin(), clause.end());
    }
  }
  if (!helpers.empty()) wait.ForAnyOf(std::move(helpers));
}

void LeaveCompletion(Step& step) {
  for (const Handle handle : AwaitedRequests(step.event)) {
    Object& request = UseObject(step, handle, HandleKind::kRequest);
    FinishOperation(step, request.operation);
    step.Close(request.operation.completion);
    if (step.event.op == Op::kRequestGetStatus) continue;
    request.active = false;
    if (!request.persistent) Destroy(step, handle, request);
  }
}

}  // namespace rmacheck::sim
