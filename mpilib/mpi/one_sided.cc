// One-sided operations. Each reads its buffer and takes effect at some moment between its call and
// its completion, most often the last, so that a race really gives the wrong value.
#include <algorithm>

#include "mpilib/core/arithmetic.h"
#include "mpilib/mpi/operators.h"
#include "mpilib/mpi/windows.h"
#include "sim/rma/atomics.h"

namespace rmacheck::mpilib {

namespace {

using Transfers = std::vector<Ptr<Transfer>>;

// The check of the trace reports an operation that misses a dynamic window's regions. Here it must
// only not damage the other ranks.
bool IsAttached(const Exposure& exposure, const Buffer& target) {
  bool attached = true;
  target.type->layout.Select(target.address, target.count).ForEachRun([&](ByteRange run) {
    for (auto region = FirstEndingAfter(exposure.regions, run.begin);
         region != exposure.regions.end() && region->first <= run.begin && run.begin < run.end;
         ++region)
      run.begin = std::max(run.begin, region->second.end);
    attached &= run.begin >= run.end;
  });
  return attached;
}

void ReleaseOrigin(Transfer& transfer) {
  if (!transfer.operand && !transfer.landed) transfer.operand = transfer.origin.Read();
}

void Land(const Win& win, int target, Transfer& transfer) {
  ReleaseOrigin(transfer);
  const Bytes operand = std::exchange(transfer.operand, std::nullopt).value_or(Bytes());
  if (std::exchange(transfer.landed, true)) return;
  if (win.flavour == MPI_WIN_FLAVOR_DYNAMIC &&
      !IsAttached(win.window->members[target], transfer.target))
    return;
  const Bytes old = transfer.op != Op::kPut ? transfer.target.Read() : Bytes();
  const auto reduce = [&] {
    Bytes reduced = old.substr(0, operand.size());
    Reduce(transfer.reduction, transfer.target.type->layout.basic, operand, reduced);
    return reduced;
  };
  if (const std::optional<Bytes> updated = sim::Update(
          transfer.op, transfer.reduction, operand, [&] { return old == transfer.comparand; },
          reduce))
    transfer.target.Write(std::string_view(*updated).substr(0, transfer.target.size()));
  transfer.result.Write(std::string_view(old).substr(0, transfer.result.size()));
}

// An origin's atomics land in their order, which every accumulate_ordering allows. The rest have
// none.
void LandAll(const Win& win, int target, Transfers& transfers, bool puts_too) {
  if (job->scheduler.Chance(2) &&
      std::ranges::none_of(transfers, [](const auto& each) { return IsAtomic(each->op); }))
    std::ranges::reverse(transfers);
  for (const Ptr<Transfer>& transfer : transfers) {
    if (puts_too || transfer->op != Op::kPut) Land(win, target, *transfer);
  }
  std::erase_if(transfers, [](const auto& each) { return each->landed; });
}

bool TryToAdmit(const Win& win, int target, Transfer& transfer) {
  transfer.admitted =
      transfer.admitted || world->rules.TryToAdmit(win.own().rank, win.window->number, target);
  return transfer.admitted;
}

void NoteWhetherBusy(Win& win) {
  if (win.in_flight.empty()) {
    world->busy_windows.erase({win.own().rank, win.window->number});
  } else {
    world->busy_windows[{win.own().rank, win.window->number}] = &win;
  }
}

}  // namespace

void Complete(Win& win, std::optional<int> target, bool at_target) {
  if (win.in_flight.empty()) return;
  const auto end = target ? win.in_flight.upper_bound(*target) : win.in_flight.end();
  for (auto each = win.in_flight.lower_bound(target.value_or(0)); each != end;) {
    Transfers& transfers = each->second;
    if (at_target ||
        std::ranges::any_of(transfers, [](const auto& transfer) { return Fetches(transfer->op); }))
      LandAll(win, each->first, transfers, at_target);
    for (auto left = transfers.rbegin(); left != transfers.rend(); ++left) ReleaseOrigin(**left);
    each = transfers.empty() ? win.in_flight.erase(each) : std::next(each);
  }
  NoteWhetherBusy(win);
}

void LandSomeOperations() {
  for (auto each = world->busy_windows.begin(); each != world->busy_windows.end();) {
    Win& win = *each++->second;
    if (!job->scheduler.is_steered() && !job->scheduler.Chance(8)) continue;
    for (auto target = win.in_flight.begin(); target != win.in_flight.end();) {
      const auto& [member, transfers] = *target++;
      if (TryToAdmit(win, member, *transfers.back())) Complete(win, member, /*at_target=*/true);
    }
  }
}

namespace {

// Beyond this many at one target, operations land as soon as they can.
constexpr std::size_t kMostInFlight = 64;

Buffer TargetOf(Call& call, const Win& win, int target, Count displacement, Count count,
                MPI_Datatype type) {
  Require(win.HasMember(target), MPI_ERR_RANK);
  Require(count >= 0, MPI_ERR_COUNT);
  const Exposure& exposure = win.window->members[target];
  Buffer buffer;
  buffer.rank = exposure.rank;
  buffer.count = count;
  if (count > 0) buffer.type = call.Find<Type>(type);
  if (buffer.size() == 0) return buffer;
  Require(buffer.type->committed, MPI_ERR_TYPE);
  Require(!__builtin_mul_overflow(displacement, exposure.unit, &buffer.address) &&
              !__builtin_add_overflow(buffer.address, exposure.base, &buffer.address),
          MPI_ERR_RMA_RANGE);
  const ByteSet bytes = buffer.type->layout.Select(buffer.address, count);
  Require(win.flavour == MPI_WIN_FLAVOR_DYNAMIC ||
              (bytes.begin() >= exposure.base && bytes.end() <= exposure.base + exposure.size),
          MPI_ERR_RMA_RANGE);
  return buffer;
}

Operation Issue(const Ptr<Win>& win, int target, const Ptr<Transfer>& transfer) {
  const bool fetches = Fetches(transfer->op);
  const Rules::Admission admission =
      world->rules.Issue(win->own().rank, win->window->number, target, fetches);
  Require(admission != Rules::Admission::kRefused, MPI_ERR_RMA_SYNC);
  if (transfer->target.size() == 0) return {};
  transfer->admitted = admission == Rules::Admission::kAdmitted;
  if (fetches)
    win->polls = std::exchange(win->latest_fetch, {target, transfer->target.address}) ==
                 std::pair(target, transfer->target.address);
  Transfers& transfers = win->in_flight[target];
  transfers.push_back(transfer);
  const bool early =
      job->scheduler.is_steered() || job->scheduler.Chance(4) || transfers.size() > kMostInFlight;
  if (early && TryToAdmit(*win, target, *transfer)) {
    Complete(*win, target, /*at_target=*/true);
    return {};
  }
  NoteWhetherBusy(*win);
  const auto finish = [win, target, transfer, fetches](MPI_Status&) {
    fetches && !transfer->landed ? Complete(*win, target, /*at_target=*/false)
                                 : ReleaseOrigin(*transfer);
  };
  return {[win, target, transfer, fetches] {
            return !fetches || transfer->landed || TryToAdmit(*win, target, *transfer);
          },
          finish};
}

// The plain form leaves its completion to the epoch's calls.
void Communicate(Call& call, const Ptr<Win>& win, int target,
                 const std::function<Transfer()>& describe) {
  Starter start = [] { return Operation(); };
  if (target != MPI_PROC_NULL) {
    const auto transfer = std::make_shared<Transfer>(describe());
    transfer->op = call.function.op;
    Require(CanReduce(transfer->reduction, transfer->target.size() > 0
                                               ? transfer->target.type->layout.basic
                                               : kNullHandle) ||
                transfer->target.size() == 0,
            MPI_ERR_OP);
    start = [&, transfer] { return Issue(win, target, transfer); };
  }
  if (call.function.form == Form::kRequest) return Serve(call, start);
  MayYield();
  start();
}

Reduction ReductionOf(Call& call, MPI_Op op) {
  const Reduction reduction = call.Find<Operator>(op)->reduction;
  Require(reduction != Reduction::kUser, MPI_ERR_OP);
  return reduction;
}

void PutOrGet(Call& call, BufferArguments local, int target, Count displacement, Count count,
              MPI_Datatype type, const Ptr<Win>& win) {
  Communicate(call, win, target, [&] {
    Transfer transfer{.target = TargetOf(call, *win, target, displacement, count, type)};
    (call.function.op == Op::kPut ? transfer.origin : transfer.result) = {call, local};
    return transfer;
  });
}

void GetAndAccumulate(Call& call, BufferArguments origin, BufferArguments result, int target,
                      Count displacement, Count count, MPI_Datatype type, MPI_Op op,
                      const Ptr<Win>& win) {
  Communicate(call, win, target, [&] {
    return Transfer{.reduction = ReductionOf(call, op),
                    .origin = op != MPI_NO_OP ? Buffer(call, origin) : Buffer(),
                    .result = {call, result},
                    .target = TargetOf(call, *win, target, displacement, count, type)};
  });
}

void Accumulate(Call& call, BufferArguments origin, int target, Count displacement, Count count,
                MPI_Datatype type, MPI_Op op, const Ptr<Win>& win) {
  GetAndAccumulate(call, origin, {}, target, displacement, count, type, op, win);
}

void FetchAndOp(Call& call, const void* origin, void* result, MPI_Datatype type, int target,
                Count displacement, MPI_Op op, const Ptr<Win>& win) {
  GetAndAccumulate(call, {origin, 1, type}, {result, 1, type}, target, displacement, 1, type, op,
                   win);
}

void CompareAndSwap(Call& call, const void* origin, const void* comparand, void* result,
                    MPI_Datatype type, int target, Count displacement, const Ptr<Win>& win) {
  Communicate(call, win, target, [&] {
    return Transfer{.origin = {call, {origin, 1, type}},
                    .result = {call, {result, 1, type}},
                    .target = TargetOf(call, *win, target, displacement, 1, type),
                    .comparand = Buffer(call, {comparand, 1, type}).Read()};
  });
}

const Functions kFunctions{
    TRANSFER(MPI_Put, MPI_Rput, PutOrGet, kPut),
    TRANSFER(MPI_Get, MPI_Rget, PutOrGet, kGet),
    TRANSFER(MPI_Accumulate, MPI_Raccumulate, Accumulate, kAccumulate),
    TRANSFER(MPI_Get_accumulate, MPI_Rget_accumulate, GetAndAccumulate, kGetAccumulate),
    FORM(MPI_Fetch_and_op, FetchAndOp, kFetchAndOp, kPlain),
    FORM(MPI_Compare_and_swap, CompareAndSwap, kCompareAndSwap, kPlain)};

}  // namespace

}  // namespace rmacheck::mpilib
