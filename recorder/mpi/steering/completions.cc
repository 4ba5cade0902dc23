// Starts, waits, tests and cancels under steering.
#include <span>
#include <string_view>

#include "recorder/mpi/steering/steered_call.h"
#include "recorder/steering/channel.h"

namespace rmacheck::recorder {
namespace {

using steering::Manner;

// Null for one that is inactive, or that no recorded call made.
const Requests::Entry* FindActive(const Call& call, MPI_Request request) {
  const Requests::Entry* entry = call.objects.requests.Find(request);
  const bool active = entry != nullptr && entry->alive && !entry->predefined && entry->state.active;
  return active ? entry : nullptr;
}

// The program's persistent sends and receives stay inactive in the library.
void StartOne(SteeredCall& steered, MPI_Request& request) {
  DeferredMessages& messages = steered.rank.messages;
  const SiteId site = steered.call.event.site;
  const auto found = messages.persistent.find(request);
  if (found == messages.persistent.end()) {
    const Requests::Entry* entry = steered.call.objects.requests.Find(request);
    if (entry != nullptr)
      steered.Ask({.event = {.op = Op::kStart, .site = site, .object = entry->number}});
    return Require(PMPI(Start)(&request), "MPI_Start");
  }
  Event event = found->second.event;
  event.site = site;
  const std::int64_t id = NewDeferredId();
  if (event.op == Op::kRecv) {
    messages.Expect(id, found->second.message, request);
  } else {
    messages.Send(found->second.message);
  }
  steered.Ask({.event = event, .id = id});
}

// The arguments of the wait and test families, which differ in all but their order.
struct Completion {
  explicit Completion(const Call& call) {
    const std::string_view name = call.row.name;
    manner = name.ends_with("any")    ? Manner::kAny
             : name.ends_with("some") ? Manner::kSome
                                      : Manner::kAll;
    keeps = call.row.op == Op::kRequestGetStatus;
    if (keeps) {
      by_value = call.Argument<MPI_Request>(0);
      requests = {&by_value, 1};
    } else if (manner != Manner::kAll || name.ends_with("all")) {
      if (call.Argument<int>(0) > 0 && call.Argument<MPI_Request*>(1) != nullptr)
        requests = {call.Argument<MPI_Request*>(1),
                    static_cast<std::size_t>(call.Argument<int>(0))};
    } else if (call.Argument<MPI_Request*>(0) != nullptr) {
      requests = {call.Argument<MPI_Request*>(0), 1};
    }
    const bool tests = keeps || call.row.op == Op::kTest;
    if (manner == Manner::kSome) count = call.Argument<int*>(2);
    if (manner != Manner::kAll) positions = call.Argument<int*>(manner == Manner::kSome ? 3 : 2);
    if (tests && manner != Manner::kSome) done = call.LastArgument<int*>(1);
    if (!call.IgnoresStatus()) statuses = call.LastArgument<MPI_Status*>();
  }
  Completion(const Completion&) = delete;

  Manner manner;
  bool keeps = false;  // the request, although it is complete
  MPI_Request by_value{};
  std::span<MPI_Request> requests;
  int* done = nullptr;
  int* count = nullptr;
  int* positions = nullptr;
  MPI_Status* statuses = nullptr;
};

void Complete(DeferredMessages& messages, MPI_Request& request, MPI_Status* status, bool keeps) {
  const MPI_Request before = request;
  if (!keeps) Require(PMPI(Wait)(&request, status), "MPI_Wait");
  for (int done = 0; keeps && done == 0;)
    Require(PMPI(Request_get_status)(request, &done, status), "MPI_Request_get_status");
  messages.FillStatus(before, status, !keeps);
}

int WaitOrTest(SteeredCall& steered) {
  Call& call = steered.call;
  Completion completion(call);
  steering::Message message{.manner = completion.manner,
                            .event = {.op = call.row.op, .site = call.event.site}};
  bool any_active = false;
  for (const MPI_Request request : completion.requests) {
    const Requests::Entry* entry = FindActive(call, request);
    message.numbers.push_back(entry != nullptr ? entry->number : kNullHandle);
    any_active |= entry != nullptr;
  }
  if (!any_active) return steered.Forward();
  const std::vector<std::int64_t> chosen = steered.Ask(std::move(message));
  if (!chosen.empty()) steered.rank.operations.CopyOrigins();
  if (completion.done != nullptr) *completion.done = chosen.empty() ? 0 : 1;
  if (completion.count != nullptr) *completion.count = static_cast<int>(chosen.size());
  if (completion.manner == Manner::kAny) *completion.positions = MPI_UNDEFINED;
  for (std::size_t number = 0; number < chosen.size(); ++number) {
    if (completion.positions != nullptr)
      completion.positions[number] = static_cast<int>(chosen[number]);
    Complete(steered.rank.messages, completion.requests[chosen[number]],
             completion.statuses != nullptr ? completion.statuses + number : MPI_STATUS_IGNORE,
             completion.keeps);
  }
  return MPI_SUCCESS;
}

}  // namespace

int MakeCompletion(SteeredCall& steered) {
  const Call& call = steered.call;
  switch (call.row.op) {
    case Op::kGrequestStart:
      GiveUp("it uses a generalized request");
    case Op::kRequestFree:
      if (const auto* request = call.Argument<MPI_Request*>(0))
        steered.rank.messages.Forget(*request);
      return steered.Forward();
    case Op::kStart: {
      const int count = call.row.arity == 1 ? 1 : call.Argument<int>(0);
      for (int position = 0; position < count; ++position)
        StartOne(steered, call.LastArgument<MPI_Request*>()[position]);
      return MPI_SUCCESS;
    }
    default:
      return WaitOrTest(steered);
  }
}

int MakeCancel(SteeredCall& steered) {
  const auto* request = steered.call.Argument<MPI_Request*>(0);
  const Requests::Entry* entry = request != nullptr ? FindActive(steered.call, *request) : nullptr;
  if (entry == nullptr) return steered.Forward();
  if (entry->state.kind != Request::Kind::kReceive) GiveUp("it cancels a send");
  steered.Ask(
      {.manner = Manner::kCancel,
       .event = {.op = Op::kUse, .site = steered.call.event.site, .object = entry->number}});
  steered.rank.messages.Cancel(*request);
  return MPI_SUCCESS;
}

}  // namespace rmacheck::recorder
