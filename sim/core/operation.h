// What a call has set going and a later step finishes: the call's own return, or a wait.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/core/access.h"

namespace rmacheck::sim {

class Driver;

using MessageId = std::int64_t;  // 0 is none

// Whose entries into a collective happen before this rank's exit (rule 11).
enum class Flow : std::uint8_t { kNone, kAll, kRoot, kLowerRanks, kListed };

// A rank's part in one collective call.
struct CollectiveEntry {
  ContextId context = kNoContext;
  Member member = 0;
  std::int64_t number = 0;  // among the context's collective calls
  Flow flow = Flow::kNone;
  bool needs_all = false;  // the result depends on every entry, though that orders nothing
  Member root = 0;
  std::shared_ptr<const Details> parts;  // for Flow::kListed
};

struct Operation {
  CompletionGroup completion = kNoCompletion;  // of its buffers
  MessageId send = 0;
  MessageId receive = 0;
  CollectiveEntry joined;
  LockName fetches_from;  // the target of a request-based fetch
  ContextId file = kNoContext;
  std::uint64_t partitioned = 0;  // its end of a Channel
};

// Whom a call waits for: one rank out of each clause.
class Wait {
 public:
  // `unbuffered` asks as rule 18 does, as if everything that may block did.
  // Without `complete`, the first clause is enough.
  Wait(const Driver& driver, bool unbuffered, bool complete)
      : driver_(driver), unbuffered_(unbuffered), complete_(complete) {}

  [[nodiscard]] const Driver& driver() const { return driver_; }
  [[nodiscard]] bool unbuffered() const { return unbuffered_; }
  [[nodiscard]] bool complete() const { return complete_; }
  [[nodiscard]] bool settled() const { return !complete_ && !clauses_.empty(); }
  [[nodiscard]] const std::vector<std::vector<Rank>>& clauses() const { return clauses_; }

  void For(Rank rank) { clauses_.push_back({rank}); }
  void ForAnyOf(std::vector<Rank> ranks) { clauses_.push_back(std::move(ranks)); }

 private:
  const Driver& driver_;
  bool unbuffered_;
  bool complete_;
  std::vector<std::vector<Rank>> clauses_;
};

}  // namespace rmacheck::sim
