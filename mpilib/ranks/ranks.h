// The ranks of a job, as coroutines or as processes. Only one is in the library at a time.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "mpilib/preload/interface.h"
#include "mpilib/ranks/scheduler.h"
#include "traces/layout/byte_set.h"

namespace rmacheck::mpilib {

class Ranks {
 public:
  using Condition = std::function<bool()>;

  // Around each call. They nest, since callbacks make calls too.
  virtual void Enter() = 0;
  virtual void Leave() = 0;
  // The rank is about to exit from inside a call.
  virtual void Quit() = 0;
  // Lets the other ranks have their turns, and then goes on doing so until `ready` holds.
  virtual void Pass(const Condition& ready) = 0;
  // False if the caller has to sleep for real.
  virtual bool CanSleep() = 0;
  // These take one address after another. False if some are not mapped.
  virtual bool Read(Rank rank, const ByteSet& from, char* to) = 0;
  virtual bool Write(Rank rank, const char* from, const ByteSet& to) = 0;

 protected:
  ~Ranks() = default;
};

struct Job {
  Job(Rank count, std::optional<std::uint64_t> seed) : scheduler(count, seed), finalized(count) {}

  void Yield() const { ranks->Pass({}); }
  void Await(const Ranks::Condition& ready) const {
    if (!ready()) ranks->Pass(ready);
  }
  void End(Rank rank, int status) { scheduler.End(rank, status, status != 0 && !finalized[rank]); }

  Scheduler scheduler;
  std::vector<bool> finalized;
  bool has_changed_files = false;
  Ranks* ranks = nullptr;
};

extern Job* job;

// Other ranks may go first.
inline void MayYield() {
  if (job->scheduler.Interrupts()) job->Yield();
}

// For as long as a call lasts.
struct InsideLibrary {
  InsideLibrary() { job->ranks->Enter(); }
  ~InsideLibrary() { job->ranks->Leave(); }
  InsideLibrary(const InsideLibrary&) = delete;
};

// Ends the calling rank at once, from inside a call.
[[noreturn]] void EndRank(int status);

// Tells the calling rank its number, as a launcher would.
void NameRank();

}  // namespace rmacheck::mpilib
