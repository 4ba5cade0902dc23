// One half of one call, its entry or its return, as the rules see it.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "sim/core/driver.h"
#include "sim/core/observer.h"

namespace rmacheck::sim {

// The call is at fault, which has been reported, and it does nothing.
class CallRefused : public std::exception {};

// The ranks no longer agree on what is going on, so the rest of the run has no meaning.
class RunDiverged : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Step {
  State& state;
  Observer& observer;
  const Event& event;
  RankState& self;
  Process& process;
  Driver& driver;
  const Datatypes* kept_datatypes = nullptr;  // by the persistent request being started

  [[nodiscard]] const CallInstance& place() const { return self.place; }
  [[nodiscard]] Rank rank() const { return self.place.rank; }
  [[nodiscard]] Stamp now() const { return {rank(), self.tick}; }
  [[nodiscard]] Location Here(std::string detail = {}) const {
    return {place(), std::move(detail)};
  }

  // A fault of this call alone.
  void Report(Kind kind, std::string message, std::string advice,
              std::vector<Location> context = {}, Severity severity = Severity::kError) const;

  [[nodiscard]] Access NewAccess(const AccessKind& kind, ByteSet bytes,
                                 CompletionGroup completion) const {
    return {.place = place(),
            .bytes = std::move(bytes),
            .kind = kind,
            .start = self.tick,
            .completion = completion};
  }
  void Begin(const Access& access) const { Begin(access, self.clock); }
  void Begin(const Access& access, const Clock& clock) const {
    observer.Began(access, {clock}, state.ranks[access.place.rank].holds);
  }

  // Opens the completion group on first use.
  CompletionGroup Ensure(CompletionGroup& completion) const {
    if (completion == kNoCompletion) completion = state.OpenCompletion();
    return completion;
  }
  CompletionGroup CompletionOf(Operation& operation) const { return Ensure(operation.completion); }
  // Completes when this call returns or, in a form that has one, with its request.
  [[nodiscard]] CompletionGroup CallCompletion() const { return CompletionOf(self.call); }

  // Ends the completion group's accesses. The rank learns what its fetches saw.
  void Complete(CompletionGroup completion) const { Complete(completion, now()); }
  void Complete(CompletionGroup completion, Stamp when) const;
  // Completes the completion group for the last time.
  void Close(CompletionGroup& completion) const;

  void Await(SyncPoint point) const;
};

// These two throw std::invalid_argument for a negative size, or bytes that no machine has.
ByteRange CheckedRange(std::int64_t begin, std::int64_t size);
ByteSet SelectBytes(const Datatype& type, std::int64_t address, std::int64_t count);

}  // namespace rmacheck::sim
