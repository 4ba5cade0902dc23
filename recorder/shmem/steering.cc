#include "recorder/shmem/steering.h"

#include <cstdlib>
#include <functional>
#include <map>

#include "recorder/process/settings.h"
#include "recorder/process/unobserved.h"
#include "recorder/steering/channel.h"

namespace rmacheck::recorder {
namespace {

using steering::Kind;

auto& deferred = *new std::map<std::int64_t, std::function<void()>>;

void CarryOut(const steering::Message& order) {
  if (order.kind != Kind::kIssue && order.kind != Kind::kLand) return;
  if (const auto operation = deferred.extract(order.id)) operation.mapped()();
}

void MakeProgress() {
  static const auto progress = ShmemFunctionNamed<void()>(this_pe->abi.progress);
  // rmacheck's own library needs none, and has not started the real one.
  if (progress != nullptr && !this_pe->finalized && settings.simulator == nullptr) progress();
}

Event Bare(const ShmemCall& call, Op op, Handle object = kNullHandle) {
  return {.op = op, .form = Form::kShmem, .site = call.event.site, .object = object};
}

void AskAbout(const ShmemCall& call, const Event& event) {
  Ask({.event = event}, call.invocation.origin);
}

// `bytes` are those that it touches at its target, from its symmetric address.
void Defer(const ShmemCall& call, const Event& event, ByteRange bytes, std::function<void()> land) {
  const std::int64_t id = NewDeferredId();
  deferred[id] = std::move(land);
  Ask({.event = event, .id = id, .numbers = {bytes.begin, bytes.end}}, call.invocation.origin);
}

ByteRange ReachOf(const ShmemArguments& call, Argument stride) {
  if (call.count() <= 0) return {};
  const std::int64_t last = (call.count() - 1) * call.StrideOf(stride) * call.row.size;
  return {std::min<std::int64_t>(last, 0), std::max<std::int64_t>(last, 0) + call.row.size};
}

// The call's own, with what it needs once the program has gone on.
struct KeptCall {
  explicit KeptCall(const ShmemCall& call)
      : invocation(call.invocation),
        context(call.Has(Argument::kContext) ? call.Get<Word>(Argument::kContext)
                                             : call.pe.default_handle) {
    const ByteRange reach = ReachOf(call, Argument::kBufferStride);
    if (call.row.op != Op::kPut || call.row.form != Form::kShmem || !call.Has(Argument::kBuffer))
      return;
    const char* const buffer = call.Get<const char*>(Argument::kBuffer);
    source.assign(buffer + reach.begin, buffer + reach.end);
    ShmemArguments(invocation)
        .Set(Argument::kBuffer, reinterpret_cast<Word>(source.data()) - reach.begin);
  }

  void Complete() const { ShmemFunctionNamed<void(Word)>("shmem_ctx_quiet")(context); }

  ShmemInvocation invocation;
  Word context;
  std::vector<char> source;
};

void MakeOperation(ShmemCall& call) {
  const ByteRange reach = ReachOf(call, Argument::kObjectStride);
  if (!OnlyIssues(call.row.op, call.row.form))
    return Defer(call, call.event, reach, [&] { call.invocation.Forward(); });
  const auto kept = std::make_shared<KeptCall>(call);
  const auto land = [kept] {
    kept->invocation.Forward();
    kept->Complete();
  };
  if (!call.Has(Argument::kSignal)) return Defer(call, call.event, reach, land);
  // The data lands by itself, and then the call without it.
  Event put = call.event;
  put.op = Op::kPut;
  put.form = call.row.form;
  put.offset = call.Get(Argument::kObject);
  put.reduction = 0;
  ShmemArguments arguments(kept->invocation);
  arguments.Set(Argument::kCount, 0);
  Defer(call, put, reach,
        [kept, object = put.offset, source = arguments.Get(Argument::kBuffer), bytes = reach.end,
         pe = call.Get<int>(Argument::kPe)] {
          ShmemFunctionNamed<void(Word, std::int64_t, std::int64_t, std::int64_t, int)>(
              "shmem_ctx_putmem")(kept->context, object, source, bytes, pe);
          kept->Complete();
        });
  Defer(call, call.event, {0, sizeof(std::uint64_t)}, land);
}

bool WouldReturn(const ShmemCall& call) {
  std::int64_t wanted = 0, met = 0;
  for (std::int64_t word = 0; word < call.count(); ++word) {
    if (call.LeavesOut(word)) continue;
    ValueBytes bytes{};
    std::memcpy(bytes.data(), reinterpret_cast<const void*>(call.AddressOf(word)), call.row.size);
    ++wanted;
    met +=
        call.ConditionOf(call.pe.abi, word)
                .IsMetBy(static_cast<std::int64_t>(IntegerOfBytes(ToValue(bytes), call.row.size)))
            ? 1
            : 0;
  }
  return call.IsOver(met, wanted);
}

// Nothing lands between a look and the library's own.
void MakeWait(ShmemCall& call) {
  Event look = Bare(call, call.row.op);
  look.peer = call.pe.number;
  look.offset = call.AddressOf(0);
  for (bool over = call.count() <= 0; !over;) {
    Defer(call, look, ReachOf(call, Argument::kObjectStride), [] {});
    over = call.row.op != Op::kWaitUntil || WouldReturn(call);
  }
  call.invocation.Forward();
}

// The lock's word at PE 0 is 1 while it is held.
void MakeLockCall(ShmemCall& call) {
  const bool clears = call.row.op == Op::kClearLock;
  if (clears) AskAbout(call, Bare(call, Op::kQuiet));
  Event swap = Bare(call, call.row.op);
  swap.offset = call.Get(Argument::kObject);
  do {
    Defer(call, swap, {0, sizeof(long)}, [&] {
      call.invocation.result = ShmemFunctionNamed<long(std::int64_t, long, long, int)>(
          "shmem_long_atomic_compare_swap")(swap.offset, clears ? 1 : 0, clears ? 0 : 1, 0);
    });
  } while (call.row.op == Op::kSetLock && call.invocation.result != 0);
}

void QuietContexts(const ShmemCall& call, const std::function<bool(const ShmemContext&)>& wanted) {
  std::set<Handle> numbers;
  for (const auto& [handle, context] : call.pe.contexts) {
    if (context.alive && wanted(context)) numbers.insert(context.number);
  }
  for (const Handle number : numbers) AskAbout(call, Bare(call, Op::kQuiet, number));
}

void MakeOtherCall(ShmemCall& call) {
  const Event& event = call.event;
  if (event.op == Op::kUnmodelled) GiveUp(std::string(call.name()) + " is not modelled");
  if (event.op == Op::kContextDestroy) AskAbout(call, Bare(call, Op::kQuiet, event.object));
  if (event.op == Op::kCommFree)
    QuietContexts(call,
                  [&](const ShmemContext& each) { return each.team->number == event.object; });
  if (event.op == Op::kFinalize) QuietContexts(call, [](const ShmemContext&) { return true; });
  if (IsCollective(event.op) && (FamilyOf(event.op) == Family::kShmem || event.op == Op::kFinalize))
    AskAbout(call, Bare(call, Op::kQuiet));
  if (event.op == Op::kFinalize) {
    AskAbout(call, Bare(call, mpi_needs_finalize ? Op::kBarrierAll : Op::kFinalize));
    steering_has_ended = !mpi_needs_finalize;
  } else if (IsCollective(event.op) || call.row.routine == Routine::kOrdering) {
    AskAbout(call, event);
  }
  call.invocation.Forward();
}

}  // namespace

void AwaitOtherRanks(Origin origin) {
  const Unobserved unobserved;
  Recording* const recording = Recording::Current();
  if (recording == nullptr || !recording->TryEnterBetweenCalls()) return;
  const SiteId site = TellSite(recording->log, origin);
  recording->LeaveCall();
  Ask({.event = {.op = Op::kBarrier, .site = site, .object = kCommWorld}}, origin);
}

void SteerShmem(const Event& init) {
  AddSteeredLibrary({CarryOut, MakeProgress});
  TellOfShmemCreation(init);
  // The library would finalize by itself, where the rank could not be reached.
  on_exit(
      [](int status, void*) {
        if (status == 0 && !this_pe->finalized && this_thread.depth == 0)
          reinterpret_cast<void (*)()>(FindVariable("shmem_finalize"))();
      },
      nullptr);
}

void MakeSteered(ShmemCall& call) {
  const Turn turn;
  const Routine routine = call.row.routine;
  if (routine == Routine::kOperation) return MakeOperation(call);
  if (routine == Routine::kLock) return MakeLockCall(call);
  if (ReadsOwnWord(call.row.op)) return MakeWait(call);
  // One that has not been written has nothing to do, or is local.
  call.is_open() ? MakeOtherCall(call) : call.invocation.Forward();
}

void TellOfShmemCreation(const Event& event) {
  if (IsSteered()) Tell({.kind = Kind::kCreated, .event = event});
}

}  // namespace rmacheck::recorder
