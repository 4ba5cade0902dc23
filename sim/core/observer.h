// What the machine tells of a run. The machine knows MPI's rules; observers search and report.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sim/core/access.h"
#include "sim/core/finding.h"
#include "sim/order/clock.h"

namespace rmacheck::sim {

// A message, a collective call or a pairing of epochs: something that `parties` ranks take part in.
struct SyncPoint {
  std::uint64_t id = 0;
  std::int32_t parties = 0;
};

struct Envelope {
  ContextId context = kNoContext;
  Member destination = 0;
  Member source = 0;     // kAny in a pattern
  std::int64_t tag = 0;  // likewise

  auto operator<=>(const Envelope&) const = default;
  [[nodiscard]] bool Fits(const Envelope& pattern) const {
    return context == pattern.context && destination == pattern.destination &&
           (pattern.source == kAny || pattern.source == source) &&
           (pattern.tag == kAny || pattern.tag == tag);
  }
};

struct Send {
  CallInstance place;
  Envelope envelope;
  std::optional<std::int64_t> payload;  // a hash, if known
  Clock clock;
};

struct Receive {
  CallInstance place;
  Envelope pattern;
  // Set if the program cannot tell which of the messages with this payload it got.
  std::optional<std::int64_t> ambiguous_payload;
  Member first_peer = 0;  // the member that the program calls rank 0
};

struct Reading {
  std::uint64_t writers = 0;  // a hash of the writes that it read from
  bool explained = false;     // they account for the value recorded
  std::uint64_t initial = 0;  // a hash of its bytes and its value, if nothing was known of them
  bool guessed = false;       // it may as well have been others
};

class Observer {
 public:
  virtual ~Observer() = default;

  // `holds` belong to the rank that made the access, or that completes the completion group.
  virtual void Began(const Access& /*access*/, const StartClocks& /*past*/,
                     const Holds& /*holds*/) {}
  virtual void Completed(CompletionGroup /*completion*/, Stamp /*when*/, const Holds& /*holds*/) {}
  // The memory is a new object now, on which the finished accesses to the old one have no bearing.
  virtual void Renewed(Space /*space*/, ByteRange /*range*/) {}
  // An atomic fetch or a wait has seen the updates of its word whose issues are in `updates`.
  virtual void Saw(const Access& /*fetch*/, const Clock& /*updates*/) {}
  // A load has seen the writes to its word so far. Unless `waited`, it was not seen to poll.
  virtual void Polled(const Access& /*load*/, bool /*waited*/) {}
  // A pool gives out again what the call `freed` gave back.
  virtual void Reused(const CallInstance& /*freed*/, const Location& /*allocation*/) {}

  // A fault that this schedule shows by itself.
  virtual void Found(const Finding& /*finding*/) {}
  // Something that the verdict will not cover. `fatal` makes it inconclusive.
  virtual void Unchecked(const CallInstance& /*place*/, const std::string& /*what*/,
                         bool /*fatal*/) {}
  // Likewise, because the run has ended early.
  virtual void Unfinished(const CallInstance& /*place*/, const std::string& /*what*/) {}

  virtual void Arrived(const CallInstance& /*place*/, SyncPoint /*point*/) {}
  // The call would wait for all of its parties if nothing were buffered (rule 18).
  virtual void Awaited(const CallInstance& /*place*/, SyncPoint /*point*/) {}
  // `wanted` is empty if the call waits for something other than a lock.
  virtual void HeldWhileWaiting(LockName /*held*/, std::optional<LockName> /*wanted*/) {}

  virtual void Sent(const Send& /*send*/) {}
  // For an ambiguous receive: what is certain to precede the posting of whichever one gets its
  // message.
  virtual Clock Posted(const Receive& /*receive*/, const Clock& /*clock*/) { return {}; }
  virtual void Matched(const Send& /*send*/, const Receive& /*receive*/) {}
  // What is certain to precede the completion of an ambiguous receive, whichever message it got.
  virtual Clock AmbiguousReceiveCompleted(const Receive& /*receive*/, Tick /*when*/) { return {}; }

  // A fetch has not seen what this unlock wrote, and it was issued before the unlock returned.
  virtual void UnlockedTooSoon(Stamp /*unlock*/) {}
  // A get, fetch or load took its data.
  virtual void Fetched(const CallInstance& /*place*/, const Reading& /*reading*/) {}
};

}  // namespace rmacheck::sim
