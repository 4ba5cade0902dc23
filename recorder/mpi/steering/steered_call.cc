#include "recorder/mpi/steering/steered_call.h"

#include <unwind.h>

#include "recorder/mpi/steering/channel.h"
#include "recorder/process/modules.h"

namespace rmacheck::recorder {
namespace {

using steering::Kind;

#ifdef __x86_64__
constexpr std::array kPreservedRegisters = {3, 6, 12, 13, 14, 15};
#else
constexpr std::array<int, 0> kPreservedRegisters = {};
#endif

// Of where the caller of MPI would keep a loop's counter.
std::int64_t Fingerprint(Origin origin) {
  struct Search {
    Word return_address;
    std::string state;
  } search{origin.return_address};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& search = *static_cast<Search*>(data);
        if (_Unwind_GetIP(context) != search.return_address) return _URC_NO_REASON;
        for (const int number : kPreservedRegisters)
          search.state += std::to_string(_Unwind_GetGR(context, number));
        const Range frames{_Unwind_GetCFA(context), ThreadStack().end};
        if (ThreadStack().Contains(frames.begin))
          search.state.append(reinterpret_cast<const char*>(frames.begin), frames.size());
        return _URC_END_OF_STACK;
      },
      &search);
  return static_cast<std::int64_t>(std::hash<std::string>()(search.state));
}

}  // namespace

std::vector<std::int64_t> SteeredRank::Ask(steering::Message message, Origin origin,
                                           MPI_Win fenced) {
  message.kind = Kind::kCall;
  Tell(message);
  for (;;) {
    steering::Message order = Listen();
    for (const steering::Arrival& arrival : order.arrivals) messages.Take(arrival);
    if (order.kind == Kind::kGo) return std::move(order.numbers);
    if (order.kind == Kind::kIssue || order.kind == Kind::kLand)
      operations.Make(order.id, order.kind == Kind::kLand);
    if (order.kind == Kind::kFence) Require(PMPI(Win_fence)(0, fenced), "MPI_Win_fence");
    steering::Message done{.kind = Kind::kDone};
    if (order.kind == Kind::kFingerprint) done.id = Fingerprint(origin);
    if (order.kind == Kind::kHashMemory)
      done.id =
          static_cast<std::int64_t>(HashOfOwnMemory(order.numbers.at(0), order.numbers.at(1)));
    Tell(done);
  }
}

std::vector<std::int64_t> SteeredCall::Ask(steering::Message message) {
  return rank.Ask(std::move(message), real.origin,
                  call.row.op == Op::kWinFence ? call.LastArgument<MPI_Win>() : MPI_WIN_NULL);
}

int SteeredCall::Forward() const {
  const int result = real.Forward();
  // A missing file is an answer, and leaves the steering's picture of the run true.
  if (!IsFileCall(call.row.op)) Require(result, call.row.name);
  return result;
}

}  // namespace rmacheck::recorder
