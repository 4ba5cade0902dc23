// Starting, completing and freeing requests.
#include <vector>

#include "recorder/mpi/call.h"
#include "recorder/mpi/handlers.h"
#include "recorder/mpi/payloads.h"

namespace rmacheck::recorder::handlers {
namespace {

// Null for a request that the trace has nothing to say about.
Requests::Entry* FindRequest(Call& call, MPI_Request request) {
  Requests::Entry* entry = call.objects.requests.Find(request);
  if (entry == nullptr && CannotBeHandle(call.recording.blocks, request, MPI_REQUEST_NULL))
    call.Violates(Violation::kUnknownHandle, "request");
  if (entry == nullptr || entry->predefined) return nullptr;
  return entry->alive || !call.objects.incomplete ? entry : nullptr;
}

// Amends the event that began the request with what is known now. `status` may be null.
void Settle(Call& call, Request& request, const MPI_Status* status, bool status_ignored) {
  int cancelled = 0;
  if (request.cancel_asked && status != nullptr) PMPI(Test_cancelled)(status, &cancelled);
  if (request.kind == Request::Kind::kFetch) {
    Windows::Entry* window = call.objects.windows.Find(request.window);
    window->state.fetches.CompleteOne(call.recording, request.target, request.index);
  } else if (request.promise != nullptr && request.kind == Request::Kind::kSend) {
    if (cancelled) {
      request.promise->event.flags |= flag::kCancelled;
      call.recording.log.Keep(*request.promise);
    }
    request.promise.reset();
  } else if (request.promise != nullptr) {
    Event& event = request.promise->event;
    if (status_ignored) event.flags |= flag::kStatusIgnored;
    if (cancelled) {
      event.flags |= flag::kCancelled;
    } else if (status != nullptr) {
      AddReceived(call.recording.blocks, request.buffer, request.wildcard, *status, event);
    }
    call.recording.log.Keep(*request.promise);
    request.promise.reset();
  }
  request.cancel_asked = false;
}

// The program is giving up its last chance to see whether its cancel worked.
void SettleCancelled(Call& call, MPI_Request raw, Requests::Entry& entry) {
  Request& request = entry.state;
  if (!entry.alive || !request.cancel_asked) return;
  int done = 0;
  MPI_Status status;
  PMPI(Request_get_status)(raw, &done, &status);
  if (done) Settle(call, request, &status, /*status_ignored=*/true);
}

// One call of the wait and test families.
class Completion {
 public:
  Completion(Call& call, int count, const MPI_Request* requests, bool status_for_each)
      : call_(call), requests_(requests), status_ignored_(call.IgnoresStatus()) {
    if (count > 0 && requests == nullptr) call.Violates(Violation::kNullPointer, "request");
    for (int position = 0; position < count && requests != nullptr; ++position) {
      Requests::Entry* entry = FindRequest(call, requests[position]);
      // A stale request is named, so that it can be reported.
      if (entry != nullptr && (entry->state.active || !entry->alive))
        awaited_.push_back({position, entry, entry->number});
    }
    if (awaited_.empty()) return;
    if (status_ignored_) substitutes_.resize(status_for_each ? count : 1);
    statuses_ = call.RequireStatus(substitutes_.data());
  }

  // Makes the call. True if it may have completed something that the trace knows.
  bool Run() {
    const bool waits = call_.row.op != Op::kTest;
    const bool stale =
        std::ranges::any_of(awaited_, [](const Awaited& awaited) { return !awaited.entry->alive; });
    written_ = !awaited_.empty() && (waits || stale);
    if (written_) Name(awaited_);
    const bool success = written_ ? call_.Make() : call_.Forward();
    if (success || awaited_.empty()) return !awaited_.empty();
    // A request that ends in an error is released all the same.
    for (const Awaited& awaited : awaited_) {
      if (requests_[awaited.position] == MPI_REQUEST_NULL) completed_.push_back(awaited);
    }
    if (!completed_.empty()) call_.event.flags &= ~(flag::kFailed | flag::kRejected);
    Finish();
    return false;
  }

  void Completed(int position, int status_position) {
    const auto awaited = std::ranges::lower_bound(awaited_, position, {}, &Awaited::position);
    if (awaited == awaited_.end() || awaited->position != position) return;
    completed_.push_back(*awaited);
    completed_.back().status = &statuses_[status_position];
  }

  void CompletedAll() {
    for (Awaited& awaited : awaited_) awaited.status = &statuses_[awaited.position];
    completed_.swap(awaited_);
  }

  void Finish() {
    if (completed_.empty() && (!written_ || call_.result() != MPI_SUCCESS)) return;
    Name(completed_);
    if (written_) {
      call_.Finish();
    } else {
      call_.Write(call_.event);
    }
    for (const Awaited& completed : completed_) {
      // A callback may have been given the same value for a new request.
      if (completed.entry->number != completed.number) continue;
      Request& request = completed.entry->state;
      Settle(call_, request, completed.status, status_ignored_);
      request.active = false;
      if (!request.persistent) completed.entry->Free(completed.number);
    }
  }

 private:
  struct Awaited {
    int position;
    Requests::Entry* entry;
    Handle number;
    const MPI_Status* status = nullptr;
  };

  void Name(const std::vector<Awaited>& requests) {
    call_.event.object = requests.size() == 1 ? requests.front().number : kNullHandle;
    call_.event.details = nullptr;
    if (requests.size() <= 1) return;
    auto details = std::make_shared<Details>();
    details->handles.reserve(requests.size());
    for (const Awaited& request : requests) details->handles.push_back(request.number);
    call_.event.details = std::move(details);
  }

  Call& call_;
  const MPI_Request* requests_;
  const bool status_ignored_;
  bool written_ = false;
  std::vector<Awaited> awaited_;
  std::vector<Awaited> completed_;
  std::vector<MPI_Status> substitutes_;
  const MPI_Status* statuses_ = nullptr;
};

// Fills in the event of a start. True if it will be amended.
bool DescribeStart(Call& call, const Requests::Entry& entry, Event& event) {
  event.object = entry.number;
  const Request& request = entry.state;
  if (!entry.alive || !request.persistent) return false;
  if (request.kind == Request::Kind::kSend)
    AddSentPayload(call.recording.blocks, request.buffer, event);
  return request.kind != Request::Kind::kOther && request.promise == nullptr;
}

}  // namespace

void Start(Call& call, MPI_Request* request) { Startall(call, 1, request); }

// All but the last start are written as over, and the last as the call itself.
void Startall(Call& call, int count, MPI_Request* requests) {
  Requests::Entry* last = nullptr;
  for (int i = 0; i < count && requests != nullptr; ++i) {
    Requests::Entry* entry = FindRequest(call, requests[i]);
    if (requests[i] == MPI_REQUEST_NULL) call.Violates(Violation::kNullHandle, "request");
    if (entry == nullptr) continue;
    if (last != nullptr) {
      Event event{.op = Op::kStart, .site = call.Site(), .returned = call.recording.log.Now()};
      const bool amended = DescribeStart(call, *last, event);
      const std::uint64_t index = call.Write(event, amended);
      if (amended) last->state.promise = std::make_unique<Promise>(Promise{index, event});
      last->state.active = true;
    }
    last = entry;
  }
  if (last == nullptr) {
    call.Forward();
    return;
  }
  const bool amended = DescribeStart(call, *last, call.event);
  if (!call.Make(amended)) return;
  call.Finish();
  if (amended) last->state.promise = std::make_unique<Promise>(Promise{call.index(), call.event});
  last->state.active = true;
}

void Wait(Call& call, MPI_Request* request) { Testall(call, 1, request, nullptr); }

void Waitall(Call& call, int count, MPI_Request* requests) {
  Testall(call, count, requests, nullptr);
}

void Waitany(Call& call, int count, MPI_Request* requests, int* position) {
  Testany(call, count, requests, position, nullptr);
}

void WaitOrTestSome(Call& call, int count, MPI_Request* requests, int* completed, int* positions) {
  Completion completion(call, count, requests, /*status_for_each=*/true);
  if (!completion.Run()) return;
  for (int i = 0; *completed != MPI_UNDEFINED && i < *completed; ++i)
    completion.Completed(positions[i], i);
  completion.Finish();
}

void Test(Call& call, MPI_Request* request, int* done) { Testall(call, 1, request, done); }

// In these two, `done` is null for a wait.
void Testall(Call& call, int count, MPI_Request* requests, int* done) {
  Completion completion(call, count, requests, /*status_for_each=*/true);
  if (!completion.Run()) return;
  if (done == nullptr || *done) completion.CompletedAll();
  completion.Finish();
}

void Testany(Call& call, int count, MPI_Request* requests, int* position, int* done) {
  Completion completion(call, count, requests, /*status_for_each=*/false);
  if (!completion.Run()) return;
  if (done == nullptr || *done) completion.Completed(*position, 0);
  completion.Finish();
}

void RequestGetStatus(Call& call, MPI_Request request, int* done) {
  Requests::Entry* entry = FindRequest(call, request);
  MPI_Status substitute;
  const MPI_Status* status = call.RequireStatus(&substitute);
  if (!call.Forward() || !*done || entry == nullptr || (entry->alive && !entry->state.active))
    return;
  call.event.object = entry->number;
  call.WriteAfterwards();
  // The wait that follows can still show the program the status.
  Settle(call, entry->state, status, /*status_ignored=*/false);
}

void RequestFree(Call& call, MPI_Request* request) {
  Requests::Entry* entry = request != nullptr ? FindRequest(call, *request) : nullptr;
  if (entry == nullptr && (request == nullptr || *request != MPI_REQUEST_NULL)) {
    call.Forward();
    return;
  }
  if (entry != nullptr) SettleCancelled(call, *request, *entry);
  call.event.object = entry != nullptr ? entry->number : kNullHandle;
  if (!call.Make() || entry == nullptr || entry->number != call.event.object) return;
  call.Finish();
  Request& state = entry->state;
  // Nobody will ever see its status, and so neither whether a cancel worked.
  if (state.cancel_asked) call.WriteUnmodelled("MPI_Request_free after MPI_Cancel");
  if (state.promise != nullptr) Settle(call, state, nullptr, /*status_ignored=*/true);
  entry->Free(entry->number);
}

// Whether it worked shows when the request completes.
void Cancel(Call& call, MPI_Request* request) {
  Requests::Entry* entry = request != nullptr ? FindRequest(call, *request) : nullptr;
  if (request != nullptr && *request == MPI_REQUEST_NULL)
    call.Violates(Violation::kNullHandle, "request");
  if (entry != nullptr && !entry->alive) {
    call.Write(
        {.op = Op::kUse, .object = entry->number, .details = DetailsWithText(call.row.name)});
  }
  if (call.Forward() && entry != nullptr && entry->state.kind != Request::Kind::kOther)
    entry->state.cancel_asked = true;
}

void GrequestStart(Call& call) { call.MakeRequest(); }

}  // namespace rmacheck::recorder::handlers
