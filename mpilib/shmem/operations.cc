// Puts, gets and atomics. One that the call need not complete mostly lands at its completion, so
// that a race really gives the wrong value.
#include <algorithm>

#include "mpilib/core/arithmetic.h"
#include "mpilib/shmem/world.h"
#include "sim/rma/atomics.h"

namespace rmacheck::mpilib::shmem {
namespace {

// Beyond this many to one PE, operations land at once.
constexpr std::size_t kMostInFlight = 64;

using Routes = std::map<Route, InFlight>;

Bytes BytesOf(Word integer, std::int64_t size) {
  return {ToBytes(recorder::BytesOfInteger(integer, size)).data(), static_cast<std::size_t>(size)};
}

// Returns what it has fetched.
Bytes Land(const Route& route, const Transfer& transfer) {
  const bool writes = transfer.op != Op::kGet && transfer.reduction != Reduction::kNoOp;
  const std::int64_t address =
      AddressAt(route.target, transfer.object, transfer.remote.Reach(), writes);
  if (address == 0) return {};
  const Bytes operand =
      transfer.operand ? *transfer.operand : transfer.local.Read(route.origin, transfer.buffer);
  Bytes old = transfer.op != Op::kPut ? transfer.remote.Read(route.target, address) : Bytes();
  const auto reduce = [&] {
    Bytes reduced = old;
    Reduce(transfer.reduction, transfer.type, operand, reduced);
    return reduced;
  };
  if (const auto updated = sim::Update(
          transfer.op, transfer.reduction, operand, [&] { return old == transfer.comparand; },
          reduce))
    transfer.remote.Write(route.target, address, *updated);
  if (Fetches(transfer.op) && transfer.buffer != 0)
    transfer.local.Write(route.origin, transfer.buffer, old);
  return old;
}

Routes::iterator LandAll(Routes::iterator route) {
  auto& [transfers, keeps_order] = route->second;
  if (!keeps_order && job->scheduler.Chance(2)) std::ranges::reverse(transfers);
  for (const Transfer& transfer : transfers) Land(route->first, transfer);
  return world->in_flight.erase(route);
}

Routes::iterator FirstOn(Word context) {
  return world->in_flight.lower_bound({this_rank, context});
}

bool IsOn(Routes::iterator route, Word context) {
  return route != world->in_flight.end() && route->first.origin == this_rank &&
         route->first.context == context;
}

Transfer Describe(const Call& call) {
  const recorder::ShmemRow& row = call.row;
  Transfer transfer{row.op,
                    row.reduction,
                    row.type,
                    PlaceOf(call.Get(Argument::kObject)),
                    call.ElementsAt(Argument::kObjectStride),
                    call.Get(Argument::kBuffer),
                    call.ElementsAt(Argument::kBufferStride)};
  if (row.op == Op::kGet) {
    transfer.operand.emplace();
  } else if (row.op != Op::kPut || !call.Has(Argument::kBuffer)) {
    transfer.operand = row.size > sizeof(Word)
                           ? Bytes(reinterpret_cast<const char*>(&call.invocation.wide), row.size)
                           : BytesOf(call.operand(), row.size);
  }
  if (row.op == Op::kCompareAndSwap)
    transfer.comparand = BytesOf(call.Get<Word>(Argument::kCompare), row.size);
  return transfer;
}

Transfer SignalOf(const Call& call) {
  constexpr Handle kType = *FindBasicType("unsigned_long");
  return {.op = Op::kAccumulate,
          .reduction = recorder::SignalOperator(call.Get<int>(Argument::kSignalOperator)),
          .type = kType,
          .object = PlaceOf(call.Get(Argument::kSignal)),
          .remote = {1, sizeof(std::uint64_t)},
          .operand = BytesOf(call.Get<Word>(Argument::kSignalValue), sizeof(std::uint64_t))};
}

void Fetch(Call& call, const Route& route, const Transfer& transfer) {
  if (const auto earlier = world->in_flight.find(route); earlier != world->in_flight.end())
    LandAll(earlier);
  const Bytes fetched = Land(route, transfer);
  if (!call.Has(Argument::kBuffer) && call.row.size > sizeof(Word)) {
    fetched.copy(reinterpret_cast<char*>(&call.invocation.wide), sizeof call.invocation.wide);
  } else if (!call.Has(Argument::kBuffer)) {
    ValueBytes bytes{};
    fetched.copy(bytes.data(), bytes.size());
    call.invocation.result = recorder::IntegerOfBytes(ToValue(bytes), call.row.size);
  }
  const std::pair word(route.target, transfer.object);
  const bool polls = std::exchange(call.self.latest_fetch, word) == word;
  if (polls && !job->scheduler.is_steered()) job->Yield();
}

}  // namespace

void Quiet(Word context) {
  for (auto route = FirstOn(context); IsOn(route, context);) route = LandAll(route);
}

void LandSomeOperations() {
  for (auto route = world->in_flight.begin(); route != world->in_flight.end();) {
    job->scheduler.NoteProgress();
    route = job->scheduler.Chance(4) ? LandAll(route) : std::next(route);
  }
}

void ServeOperation(Call& call) {
  MayYield();
  const auto context = call.self.teams_of_contexts.find(call.context());
  if (context == call.self.teams_of_contexts.end()) return;
  const Route route{this_rank, call.context(),
                    call.self.teams.at(context->second).PeOf(call.Get<int>(Argument::kPe))};
  if (route.target < 0) return;
  Transfer transfer = Describe(call);
  const bool is_valid =
      call.count() > 0 && (transfer.buffer != 0 || !call.Has(Argument::kBuffer)) &&
      AddressAt(route.target, transfer.object, transfer.remote.Reach(), /*writes=*/false) != 0;
  if (!OnlyIssues(call.row.op, call.row.form)) {
    if (is_valid) Fetch(call, route, transfer);
    return;
  }
  const auto entry = world->in_flight.try_emplace(route).first;
  auto& [transfers, keeps_order] = entry->second;
  if (is_valid) {
    if (call.row.form == Form::kShmem && !transfer.operand)
      transfer.operand = transfer.local.Read(this_rank, transfer.buffer);
    transfers.push_back(std::move(transfer));
  }
  if (call.Has(Argument::kSignal)) transfers.push_back(SignalOf(call));
  keeps_order |= IsAtomic(call.row.op) || call.Has(Argument::kSignal);
  if (job->scheduler.is_steered() || job->scheduler.Chance(4) || transfers.size() > kMostInFlight)
    LandAll(entry);
}

void ServeOrdering(Call& call) {
  MayYield();
  if (call.row.op == Op::kQuiet) return Quiet(call.context());
  for (auto route = FirstOn(call.context()); IsOn(route, call.context()); ++route)
    route->second.keeps_order = true;
}

}  // namespace rmacheck::mpilib::shmem
