// Put, Get and the accumulate functions.
#include "recorder/mpi/call.h"
#include "recorder/mpi/handlers.h"
#include "recorder/mpi/loop.h"

namespace rmacheck::recorder::handlers {
namespace {

class Operation {
 public:
  Operation(Call& call, bool atomic, int target, MPI_Aint displacement, Count count, Type type,
            MPI_Win win)
      : call_(call),
        win_(win),
        entry_(call.Win(win)),
        moves_data_(target != MPI_PROC_NULL),
        // Elsewhere neither times nor values could order anything.
        orders_(atomic || entry_.state.locks > 0) {
    entry_.state.pending = Window::Pending::kAtOrigin;
    call.SkipReturnTime();
    call.event.object = entry_.number;
    call.event.peer = ToRank(target);
    call.event.offset = displacement;
    call.event.target_count = count;
    call.event.target_type = call.Type(type).number;
  }

  Buffer Describe(Address address, Count count, Type type) {
    return call_.Describe(address, count, type, moves_data_);
  }

  [[nodiscard]] std::optional<std::int64_t> ValueOf(const Buffer& buffer) const {
    if (!orders_ || !buffer.HoldsValue()) return std::nullopt;
    return ReadValue(call_.recording.blocks, buffer.first, buffer.bytes);
  }

  void Sends(const Buffer& origin) {
    origin.SetAsOrigin(call_.event);
    if (const auto value = ValueOf(origin)) {
      call_.event.value = *value;
      call_.event.flags |= flag::kHasValue;
    }
  }

  void Make() {
    if (orders_) call_.TakeEntryTime();
    call_.Make();
  }

  // For a Put or Get.
  void OfferToLoop(const Buffer& origin) const {
    if (call_.event.form == Form::kPlain && origin.bytes > 0 && !call_.has_unknown_handle() &&
        !origin.may_span_blocks && !(orders_ && origin.HoldsValue())) {
      latest_loop.Consider(call_, origin);
    }
  }

  void MakeFetching(const Buffer& result) {
    if (!orders_ || !result.HoldsValue() || call_.event.peer < 0) return Make();
    call_.TakeEntryTime();
    Request* request = nullptr;
    if (call_.event.form == Form::kRequest) {
      request = call_.MakeRequest(/*amended_later=*/true);
      if (request == nullptr) return;
    } else if (!call_.Make(/*amended_later=*/true)) {
      return;
    }
    call_.Finish();
    entry_.state.fetches.Add(call_.index(), call_.event, result.first, result.bytes);
    if (request == nullptr) return;
    request->kind = Request::Kind::kFetch;
    request->window = win_;
    request->target = call_.event.peer;
    request->index = call_.index();
  }

 private:
  Call& call_;
  const MPI_Win win_;
  Windows::Entry& entry_;
  const bool moves_data_;
  const bool orders_;
};

}  // namespace

// These can take less time in MPI than a handful of function calls, hence the flattening.

[[gnu::flatten]] void Put(Call& call, Address origin, Count count, Type type, int target,
                          MPI_Aint displacement, Count target_count, Type target_type,
                          MPI_Win win) {
  Operation operation(call, /*atomic=*/false, target, displacement, target_count, target_type, win);
  const Buffer buffer = operation.Describe(origin, count, type);
  operation.Sends(buffer);
  operation.Make();
  operation.OfferToLoop(buffer);
}

[[gnu::flatten]] void Get(Call& call, Address origin, Count count, Type type, int target,
                          MPI_Aint displacement, Count target_count, Type target_type,
                          MPI_Win win) {
  Operation operation(call, /*atomic=*/false, target, displacement, target_count, target_type, win);
  const Buffer buffer = operation.Describe(origin, count, type);
  buffer.SetAsOrigin(call.event);
  operation.MakeFetching(buffer);
  operation.OfferToLoop(buffer);
}

[[gnu::flatten]] void Accumulate(Call& call, Address origin, Count count, Type type, int target,
                                 MPI_Aint displacement, Count target_count, Type target_type,
                                 MPI_Op op, MPI_Win win) {
  Operation operation(call, /*atomic=*/true, target, displacement, target_count, target_type, win);
  call.SetReduction(op);
  operation.Sends(operation.Describe(origin, count, type));
  operation.Make();
}

[[gnu::flatten]] void GetAccumulate(Call& call, Address origin, Count count, Type type,
                                    Address result, Count result_count, Type result_type,
                                    int target, MPI_Aint displacement, Count target_count,
                                    Type target_type, MPI_Op op, MPI_Win win) {
  Operation operation(call, /*atomic=*/true, target, displacement, target_count, target_type, win);
  call.SetReduction(op);
  if (op != MPI_NO_OP) operation.Sends(operation.Describe(origin, count, type));
  const Buffer buffer = operation.Describe(result, result_count, result_type);
  buffer.SetAsResult(call.event);
  operation.MakeFetching(buffer);
}

void FetchAndOp(Call& call, Address origin, Address result, Type type, int target,
                MPI_Aint displacement, MPI_Op op, MPI_Win win) {
  // These stand even where MPI_NO_OP ignores the origin.
  call.event.count = 1;
  call.event.type = call.Type(type).number;
  GetAccumulate(call, origin, 1, type, result, 1, type, target, displacement, 1, type, op, win);
}

[[gnu::flatten]] void CompareAndSwap(Call& call, Address origin, Address compare, Address result,
                                     Type type, int target, MPI_Aint displacement, MPI_Win win) {
  Operation operation(call, /*atomic=*/true, target, displacement, 1, type, win);
  const Buffer swapped_in = operation.Describe(origin, 1, type);
  call.event.compare_address = ToWord(compare);
  if (const auto expected = operation.ValueOf(operation.Describe(compare, 1, type))) {
    operation.Sends(swapped_in);
    if (call.event.Has(flag::kHasValue)) call.event.compare = *expected;
  } else {
    swapped_in.SetAsOrigin(call.event);
  }
  const Buffer buffer = operation.Describe(result, 1, type);
  buffer.SetAsResult(call.event);
  operation.MakeFetching(buffer);
}

}  // namespace rmacheck::recorder::handlers
