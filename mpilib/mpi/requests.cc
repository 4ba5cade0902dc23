// Requests and statuses.
#include <algorithm>
#include <numeric>

#include "mpilib/mpi/datatypes.h"
#include "traces/basic_type.h"

namespace rmacheck::mpilib {

namespace {

// Where each ABI keeps a status's size and whether it was cancelled.
void SetHidden(MPI_Status& status, Count bytes, bool cancelled) {
#ifdef OPEN_MPI
  status._ucount = bytes;
  status._cancelled = cancelled;
#else
  status.count_lo = static_cast<int>(bytes);
  status.count_hi_and_cancelled = static_cast<int>(bytes >> 32 << 1 | (cancelled ? 1 : 0));
#endif
}

std::pair<Count, bool> HiddenOf(const MPI_Status& status) {
#ifdef OPEN_MPI
  return {status._ucount, status._cancelled != 0};
#else
  const auto high = static_cast<std::uint32_t>(status.count_hi_and_cancelled);
  return {Count{high >> 1} << 32 | static_cast<std::uint32_t>(status.count_lo), (high & 1) != 0};
#endif
}

MPI_Status EmptyStatus() {
  MPI_Status status{};
  SetStatus(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
  return status;
}

// A call on one request leaves the error field alone.
void Report(const MPI_Status& status, MPI_Status* out) {
  if (out == MPI_STATUS_IGNORE) return;
  Require(out != nullptr);
  const int error = out->MPI_ERROR;
  *out = status;
  out->MPI_ERROR = error;
}

// MPI 4.1, "Generalized Requests".
struct Generalized {
  int (*query)(void*, MPI_Status*);
  int (*free)(void*);
  int (*cancel)(void*, int);
  void* state;
  bool complete = false;
  bool freed = false;
};

struct Request {
  using Raw = MPI_Request;
  static constexpr int kError = MPI_ERR_REQUEST;
  static Raw Null() { return MPI_REQUEST_NULL; }

  [[nodiscard]] bool IsReady() const {
    if (generalized) return generalized->complete;
    return outcome || !operation.ready || operation.ready();
  }

  // Its error is in the status.
  MPI_Status Outcome() {
    if (outcome) return *outcome;
    MPI_Status status = EmptyStatus();
    if (generalized) {
      status.MPI_ERROR = generalized->query(generalized->state, &status);
      return status;
    }
    try {
      if (operation.finish) operation.finish(status);
    } catch (const Error& error) {
      status.MPI_ERROR = error.code;
    }
    return outcome.emplace(status);
  }

  Starter start;  // of a persistent one
  bool active = true;
  Operation operation;
  std::optional<MPI_Status> outcome;
  std::optional<Generalized> generalized;
  std::optional<ErrorTarget> errors;
};

// The requests of one call, which ignores those that are null or inactive.
class Requests {
 public:
  Requests(Call& call, int count, MPI_Request* raws) : call_(call), raws_(raws) {
    Require(count >= 0, MPI_ERR_COUNT);
    Require(count == 0 || raws != nullptr);
    for (int position = 0; position < count; ++position) {
      Ptr<Request> request =
          raws[position] != MPI_REQUEST_NULL ? call.Find<Request>(raws[position]) : nullptr;
      if (request != nullptr && request->active) active_.emplace_back(position, std::move(request));
    }
  }

  [[nodiscard]] bool empty() const { return active_.empty(); }

  // Whether all, or else any, are ready. A test gives the other ranks a turn if they are not.
  bool Await(bool all) {
    if (empty()) return true;
    MayYield();
    std::size_t known = 0;
    const Ranks::Condition ready = [&] {
      if (!all)
        return std::ranges::any_of(active_,
                                   [](const auto& each) { return each.second->IsReady(); });
      while (known < active_.size() && active_[known].second->IsReady()) ++known;
      return known == active_.size();
    };
    if (call_.function.op != Op::kTest) job->Await(ready);
    if (call_.function.op != Op::kTest || ready()) return true;
    job->Yield();
    return false;
  }

  [[nodiscard]] std::vector<int> ListReady() const {
    std::vector<int> positions;
    for (const auto& [position, request] : active_) {
      if (request->IsReady()) positions.push_back(position);
    }
    return positions;
  }

  MPI_Status Complete(int position) {
    const auto found = std::ranges::lower_bound(active_, position, {}, &Entry::first);
    if (found == active_.end() || found->first != position || !found->second->active)
      return EmptyStatus();
    Request& request = *found->second;
    MPI_Status status = request.Outcome();
    request.active = false;
    request.operation = {};
    request.outcome.reset();
    if (!request.start) Slot<Request>(call_, raws_ + position).Free();
    const int code =
        request.generalized ? request.generalized->free(request.generalized->state) : MPI_SUCCESS;
    if (status.MPI_ERROR == MPI_SUCCESS) status.MPI_ERROR = code;
    if (status.MPI_ERROR != MPI_SUCCESS && !call_.errors) call_.errors = request.errors;
    return status;
  }

  void CompleteOne(int position, MPI_Status* out) {
    const MPI_Status status = Complete(position);
    Report(status, out);
    Require(status.MPI_ERROR == MPI_SUCCESS, status.MPI_ERROR);
  }

  void CompleteEach(const std::vector<int>& positions, MPI_Status* out) {
    bool failed = false;
    for (const int position : positions) {
      const MPI_Status status = Complete(position);
      failed |= status.MPI_ERROR != MPI_SUCCESS;
      if (out == MPI_STATUSES_IGNORE) continue;
      Require(out != nullptr);
      *out++ = status;
    }
    Require(!failed, MPI_ERR_IN_STATUS);
  }

 private:
  using Entry = std::pair<int, Ptr<Request>>;

  Call& call_;
  MPI_Request* raws_;
  std::vector<Entry> active_;
};

// Tells a test's caller whether it has found something.
bool Found(Call& call, bool found) {
  if (call.function.op == Op::kTest) Output(call.Last<int*>(1)).Set(found ? 1 : 0);
  return found;
}

void WaitForOne(Call& call, MPI_Request* raw) {
  Requests requests(call, 1, raw);
  if (Found(call, requests.Await(true))) requests.CompleteOne(0, call.Last<MPI_Status*>());
}

void WaitForEach(Call& call, int count, MPI_Request* raws) {
  Requests requests(call, count, raws);
  std::vector<int> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  if (Found(call, requests.Await(true))) requests.CompleteEach(positions, call.Last<MPI_Status*>());
}

void WaitForAny(Call& call, int count, MPI_Request* raws, int& position) {
  Requests requests(call, count, raws);
  position = MPI_UNDEFINED;
  if (!Found(call, requests.Await(false))) return;
  const std::vector<int> ready = requests.ListReady();
  if (!ready.empty()) position = ready[job->scheduler.Pick(ready.size())];
  requests.CompleteOne(position, call.Last<MPI_Status*>());
}

void WaitForSome(Call& call, int count, MPI_Request* raws, int& done, Output positions,
                 MPI_Status* statuses) {
  Requests requests(call, count, raws);
  const std::vector<int> ready = requests.Await(false) ? requests.ListReady() : std::vector<int>();
  done = requests.empty() ? MPI_UNDEFINED : static_cast<int>(ready.size());
  for (Count i = 0; i < std::ssize(ready); ++i) positions.Set(ready[i], i);
  requests.CompleteEach(ready, statuses);
}

void GetStatus(Call& call, MPI_Request raw, int& done, MPI_Status* status) {
  Requests requests(call, 1, &raw);
  done = requests.Await(true);
  if (done == 0) return;
  Report(requests.empty() ? EmptyStatus() : call.Find<Request>(raw)->Outcome(), status);
  if (requests.empty() && status != MPI_STATUS_IGNORE) status->MPI_ERROR = MPI_SUCCESS;
}

void Start(Call& call, MPI_Request& raw) {
  const Ptr<Request> request = call.Find<Request>(raw);
  Require(request->start && !request->active, MPI_ERR_REQUEST);
  MayYield();
  request->operation = request->start();
  request->active = true;
}

void StartEach(Call& call, int count, MPI_Request* raws) {
  Require(count == 0 || (count > 0 && raws != nullptr));
  for (MPI_Request& raw : std::span(raws, count)) Start(call, raw);
}

void Cancel(Call& call, Slot<Request> slot) {
  const Ptr<Request> request = slot.Get();
  call.errors = request->errors;
  if (const std::optional<Generalized>& user = request->generalized) {
    const int code = user->cancel(user->state, user->complete);
    return Require(code == MPI_SUCCESS, code);
  }
  if (!request->active || request->outcome || !request->operation.cancel ||
      !request->operation.cancel())
    return;
  SetHidden(request->outcome.emplace(EmptyStatus()), 0, true);
}

// A generalized request goes when it has been both completed and freed.
void Retire(Call& call, MPI_Request raw, const Generalized& user) {
  if (!user.complete || !user.freed) return;
  Slot<Request>(call, &raw).Free();
  const int code = user.free(user.state);
  Require(code == MPI_SUCCESS, code);
}

void Free(Call& call, MPI_Request& raw) {
  const Ptr<Request> request = call.Find<Request>(raw);
  if (std::optional<Generalized>& user = request->generalized) {
    user->freed = true;
    return Retire(call, std::exchange(raw, MPI_REQUEST_NULL), *user);
  }
  if (request->active && !request->outcome && request->operation.abandon)
    request->operation.abandon();
  Slot<Request>(call, &raw).Free();
}

void MarkRangeReady(Call& call, int first, int last, MPI_Request raw) {
  const Ptr<Request> request = call.Find<Request>(raw);
  Require(request->active && request->operation.partition, MPI_ERR_REQUEST);
  for (int partition = first; partition <= last; ++partition)
    request->operation.partition(partition);
  MayYield();
}

void MarkReady(Call& call, int partition, MPI_Request raw) {
  MarkRangeReady(call, partition, partition, raw);
}

void MarkListReady(Call& call, int count, const int* partitions, MPI_Request raw) {
  Require(count == 0 || (count > 0 && partitions != nullptr));
  for (const int partition : std::span(partitions, count)) MarkReady(call, partition, raw);
}

void HasArrived(Call& call, MPI_Request raw, int partition, int& arrived) {
  const Ptr<Request> request = raw != MPI_REQUEST_NULL ? call.Find<Request>(raw) : nullptr;
  arrived = request == nullptr || !request->operation.partition ||
            request->operation.partition(partition);
  if (arrived == 0) job->Yield();
}

void StartGeneralized(Call&, decltype(Generalized::query) query, decltype(Generalized::free) free,
                      decltype(Generalized::cancel) cancel, void* state, Slot<Request> slot) {
  Require(query != nullptr && free != nullptr && cancel != nullptr);
  slot.Set(
      std::make_shared<Request>(Request{.generalized = Generalized{query, free, cancel, state}}));
}

void CompleteGeneralized(Call& call, MPI_Request raw) {
  const Ptr<Request> request = call.Find<Request>(raw);
  std::optional<Generalized>& user = request->generalized;
  if (!user) throw Error{MPI_ERR_REQUEST};
  user->complete = true;
  Retire(call, raw, *user);
}

void GetCount(Call&, const MPI_Status& status, const Ptr<Type>& type, Output count) {
  const Count bytes = HiddenOf(status).first, size = type->layout.size;
  count.Set(bytes == 0 ? 0 : size > 0 && bytes % size == 0 ? bytes / size : MPI_UNDEFINED);
}

void GetElements(Call&, const MPI_Status& status, const Ptr<Type>& type, Output count) {
  Count bytes = HiddenOf(status).first;
  if (type->layout.size == 0) return count.Set(0);
  Count elements = bytes / type->layout.size * type->Elements();
  bytes %= type->layout.size;
  type->ForEachBasic(1, [&](Handle basic, Count there) {
    const Count taken = std::min(there, bytes / BasicTypeOf(basic).size);
    elements += taken;
    bytes -= taken * BasicTypeOf(basic).size;
    return taken == there;
  });
  count.Set(bytes == 0 ? elements : MPI_UNDEFINED);
}

void SetElements(Call&, MPI_Status& status, const Ptr<Type>& type, Count elements) {
  Require(elements >= 0, MPI_ERR_COUNT);
  const Count each = std::max<Count>(type->Elements(), 1);
  Count bytes = elements / each * type->layout.size;
  elements %= each;
  type->ForEachBasic(1, [&](Handle basic, Count there) {
    bytes += std::min(there, elements) * BasicTypeOf(basic).size;
    return (elements -= there) > 0;
  });
  SetHidden(status, bytes, HiddenOf(status).second);
}

void SetCancelled(Call&, MPI_Status& status, int cancelled) {
  SetHidden(status, HiddenOf(status).first, cancelled != 0);
}
void IsCancelled(Call&, const MPI_Status& status, int& cancelled) {
  cancelled = HiddenOf(status).second;
}

#define WAIT_AND_TEST(suffix, server) \
  SERVE(MPI_Wait##suffix, server), FORM(MPI_Test##suffix, server, kTest, kPlain)

const Functions kFunctions{WAIT_AND_TEST(, WaitForOne),
                           WAIT_AND_TEST(all, WaitForEach),
                           WAIT_AND_TEST(any, WaitForAny),
                           WAIT_AND_TEST(some, WaitForSome),
                           FORM(MPI_Request_get_status, GetStatus, kTest, kPlain),
                           SERVE(MPI_Start, Start),
                           SERVE(MPI_Startall, StartEach),
                           SERVE(MPI_Cancel, Cancel),
                           SERVE(MPI_Pready, MarkReady),
                           SERVE(MPI_Pready_range, MarkRangeReady),
                           SERVE(MPI_Pready_list, MarkListReady),
                           SERVE(MPI_Parrived, HasArrived),
                           SERVE(MPI_Request_free, Free),
                           SERVE(MPI_Grequest_start, StartGeneralized),
                           SERVE(MPI_Grequest_complete, CompleteGeneralized),
                           SERVE_C(MPI_Get_count, GetCount),
                           SERVE_C(MPI_Get_elements, GetElements),
                           SERVE(MPI_Get_elements_x, GetElements),
                           SERVE(MPI_Status_set_elements, SetElements),
                           SERVE(MPI_Status_set_elements_x, SetElements),
                           SERVE(MPI_Status_set_cancelled, SetCancelled),
                           SERVE(MPI_Test_cancelled, IsCancelled)};

}  // namespace

void SetStatus(MPI_Status& status, int source, int tag, Count bytes) {
  status.MPI_SOURCE = source;
  status.MPI_TAG = tag;
  SetHidden(status, bytes, false);
}

void Finish(const Operation& operation, MPI_Status* out) {
  if (operation.ready) job->Await(operation.ready);
  Request request{.operation = {.finish = operation.finish}};
  const MPI_Status status = request.Outcome();
  Report(status, out);
  Require(status.MPI_ERROR == MPI_SUCCESS, status.MPI_ERROR);
}

void Serve(Call& call, Starter start) {
  const Form form = call.function.form;
  if (form != Form::kPersistent) MayYield();
  if (form != Form::kRequest && form != Form::kPersistent)
    return Finish(start(), call.function.has_status ? call.Last<MPI_Status*>() : MPI_STATUS_IGNORE);
  const Slot<Request> slot(call, call.Last<MPI_Request*>());
  slot.Set(std::make_shared<Request>(
      form == Form::kRequest
          ? Request{.operation = start(), .errors = call.errors}
          : Request{.start = std::move(start), .active = false, .errors = call.errors}));
}

}  // namespace rmacheck::mpilib
