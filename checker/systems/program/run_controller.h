// Takes one run to its end. A Driver chooses the moves; the controller deals with loops that wait.
#pragma once

#include <span>

#include "checker/systems/program/loops.h"
#include "checker/systems/program/steered_run.h"

namespace rmacheck::steering {

// The one call of a run that is made to fail: its number among those of its rank that may.
struct Fault {
  Rank rank = -1;  // for none
  std::int64_t number = 0;

  auto operator<=>(const Fault&) const = default;
};

class Driver {
 public:
  virtual ~Driver() = default;

  // As SteeredRun::Listener.
  virtual bool Hear(const Event& /*call*/, std::int64_t /*number*/, std::uint64_t /*hash*/) {
    return false;
  }
  // `options` come best first, and `parked` would only take a loop that waits round again, or
  // land what MPI need not. It may return null only if there are no `options`.
  virtual const Option* Choose(const SteeredRun& run, std::span<const Option> options,
                               std::span<const Option> parked) = 0;
  virtual void Make(SteeredRun& run, const Option& chosen) { run.Make(chosen, nullptr); }
  // The run has ended, or the controller is about to make moves that are no part of any search.
  virtual void Conclude(const SteeredRun& /*run*/) {}
  // For a run that has finished: the call at which it left the schedule that it was to follow.
  [[nodiscard]] virtual std::optional<Event> Departure(const SteeredRun& /*run*/) const {
    return std::nullopt;
  }

  Fault fault;
  std::vector<Remark> remarks;
};

struct Decision {
  Move move;
  SiteId site = 0;  // as its rank numbers them
  Call call{};      // that it comes of
  std::vector<sim::Footprint> footprints;
};

struct RunOutcome {
  enum class End : std::uint8_t {
    kFinished,      // every rank has been let into MPI_Finalize
    kDisconnected,  // a rank or the job ended before that
    kMisuse,        // by the first of `call_sites`
    kDeadlock,      // of `call_sites`
    kSpinning,  // nothing changes, but some of `call_sites` count their rounds and may yet give up
  };

  End end = End::kFinished;
  std::vector<RankCall> call_sites;
  std::size_t spinners = 0;            // the first of `call_sites` are in loops
  std::vector<RankCall> unflushed;     // the updates that a hang leaves waiting at their origins
  std::vector<RankCall> last_updates;  // of what its loops look at
  bool probed = false;                 // it has taught something of a loop, and has to be run again
  std::vector<std::int64_t> fallible;  // by rank, how many of its calls may fail
  std::vector<Decision> decisions;     // a kChoose is the fault

  std::vector<Remark> remarks;
};

// Without `loops`, every loop is taken to wait. The ranks have been gathered.
RunOutcome ControlRun(Channel& channel, Driver& driver, Loops* loops);

}  // namespace rmacheck::steering
