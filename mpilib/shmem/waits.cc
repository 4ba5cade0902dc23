// Waits, tests and locks.
#include <algorithm>
#include "mpilib/shmem/world.h"

namespace rmacheck::mpilib::shmem {
namespace {

struct WantedWord {
  std::int64_t position;
  std::int64_t address;
  WaitCondition condition;
};

// Any rank may ask, while this one's variables are out of place.
Word ValueOf(Rank pe, std::int64_t address, std::int64_t size) {
  ValueBytes bytes{};
  job->ranks->Read(pe, ByteSet(address, address + size), bytes.data());
  return recorder::IntegerOfBytes(ToValue(bytes), size);
}

}  // namespace

void ServeWait(Call& call) {
  const Rank pe = this_rank;
  const std::int64_t size = call.row.size;
  const bool waits = call.row.op == Op::kWaitUntil;
  if (!waits && !job->scheduler.is_steered()) job->Yield();
  std::vector<WantedWord> words;
  for (std::int64_t word = 0; word < call.count(); ++word) {
    if (!call.LeavesOut(word))
      words.push_back({word, call.AddressOf(word), call.ConditionOf(world->abi, word)});
  }
  std::vector<std::int64_t> met;
  const auto is_over = [&] {
    met.clear();
    for (const auto& [position, address, condition] : words) {
      if (condition.IsMetBy(static_cast<std::int64_t>(ValueOf(pe, address, size))))
        met.push_back(position);
    }
    return call.IsOver(std::ssize(met), std::ssize(words));
  };
  if (waits) job->Await(is_over);
  call.Give(is_over() ? 1 : 0);
  if (call.row.routine == Routine::kSignal)
    call.invocation.result = ValueOf(pe, call.AddressOf(0), size);
  // Each word has to get its turn.
  if (call.row.routine == Routine::kAnyWord)
    call.Give(met.empty() ? -1 : met[call.self.choices++ % met.size()]);
  if (call.row.routine != Routine::kSomeWords) return;
  std::ranges::copy(met, call.Get<std::int64_t*>(Argument::kBuffer));
  call.Give(std::ssize(met));
}

// First come, first served.
void ServeLock(Call& call) {
  MayYield();
  Tickets& lock = world->locks[PlaceOf(call.Get(Argument::kObject))];
  if (call.row.op == Op::kClearLock) {
    Quiet(world->default_context);
    lock.served = std::min(lock.served + 1, lock.next);
  } else if (call.row.op == Op::kTestLock && lock.served != lock.next) {
    call.Give(1);
    job->Yield();
  } else {
    job->Await([&lock, ticket = lock.next++] { return lock.served == ticket; });
  }
}

}  // namespace rmacheck::mpilib::shmem
