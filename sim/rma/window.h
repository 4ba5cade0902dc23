// Windows: their memory, and the state of their epochs (rules 4, 9, 24 and 33; MPI 4.1, One-Sided
// Communications, "Initialization").
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "sim/calls/handles.h"
#include "sim/core/reusing_map.h"
#include "sim/memory/memory.h"
#include "sim/rma/transfer.h"
#include "traces/known_libraries.h"

namespace rmacheck::sim {

// Memory that a window borrows, or did.
struct Region {
  std::int64_t end = 0;
  CallInstance lent;
  std::optional<CallInstance> detached;
  std::int64_t number = 0;  // of a symmetric object, the same at all PEs
};

// A block that was freed while a window borrowed it.
struct RevokedBlock {
  ByteRange range;
  CallInstance allocated;
  CallInstance freed;
};

// What a rank's loads and stores see of window memory, where that is not what others see.
struct Copy {
  Clock refreshed;                              // at the latest call that brought others' writes in
  CompletionGroup unpublished = kNoCompletion;  // its stores since the latest that let them out
};

struct LockEpoch {
  CallInstance opened;
  LockMode mode = LockMode::kNone;
  bool nocheck = false;
  bool watched = false;
  CompletionGroup completion = kNoCompletion;
};

// A flush completes another thread's operation only if it is known to come later, so each
// operation of a process with threads has completion groups of its own.
struct ThreadTransfer {
  Stamp issued;
  CompletionGroup local = kNoCompletion;
  CompletionGroup remote = kNoCompletion;
  Stamp completed_by_other;
};

// From one origin to one target, in passive epochs.
struct OriginTargetState {
  std::optional<LockEpoch> epoch;  // of MPI_Win_lock
  CompletionGroup local = kNoCompletion;
  CompletionGroup remote = kNoCompletion;
  std::vector<ThreadTransfer> by_threads;
  std::optional<CallInstance>
      unflushed;  // the first update without a request since the latest flush
  std::vector<Handle> requests;
  std::size_t requests_before_pruning = 64;
  bool busy = false;      // with operations that are not complete at the target
  bool fetching = false;  // with fetches that are not complete at the origin

  Tick granted = 0;    // when the lock was granted, or 0
  bool known = false;  // whether the origin can tell that it was
  Rank knower = 0;     // the thread that first could
  Clock gate;          // what precedes the grant, until the origin knows it
  std::vector<Transfer> backlog;

  Space space = 0;  // where its operations went
};

// The latest time that one rank held a lock while it made other calls.
struct PastHold {
  Tick granted = 0;
  Clock released;
};

// What a lock remembers of its holders in one mode.
struct LockHistory {
  ClockUnion unlocks;

  std::map<Rank, PastHold> holds;
};

// Something that is kept apart for the shared and the exclusive holders of a lock.
template <typename Item>
struct ByMode {
  Item shared;
  Item exclusive;

  Item& of(LockMode mode) { return mode == LockMode::kExclusive ? exclusive : shared; }
  template <typename Visit>
  void ForEachExcluded(LockMode mode, const Visit& visit) const {
    if (Excludes(mode, LockMode::kExclusive)) visit(exclusive);
    if (Excludes(mode, LockMode::kShared)) visit(shared);
  }
};

struct Lock {
  LockMode mode = LockMode::kNone;
  std::set<Member> holders;
  std::set<Member> waiting;              // those with a backlog
  std::set<Member> waiting_exclusively;  // some of those
  std::set<Member> waiting_to_fetch;     // likewise
  ByMode<LockHistory> history;

  void StopWaiting(Member origin) {
    waiting.erase(origin);
    waiting_exclusively.erase(origin);
    waiting_to_fetch.erase(origin);
  }
};

// One origin's access epoch at one target, from its start until the target's wait.
struct AccessEpoch {
  CallInstance start;
  bool nocheck = false;
  std::optional<Clock> completed;
  std::vector<Transfer> backlog;
};

struct EpochsOfOrigin {
  std::deque<AccessEpoch> epochs;
  std::int64_t starts = 0;
  std::int64_t posts = 0;
};

// An epoch opened by MPI_Win_post or MPI_Win_start.
struct GroupEpoch {
  CallInstance opened;
  std::int64_t asserts = 0;
  std::vector<Member> group;  // sorted
  Clock clock;
  bool fetches = false;
};

// One member's part in a window.
struct WindowMember {
  Rank rank = 0;
  std::optional<CallInstance> created;
  Clock creation;
  std::int64_t base = 0;
  std::int64_t size = 0;
  std::int64_t unit = 1;
  std::uint16_t hints = trait::kAllOrderings;
  bool no_locks = false;
  std::map<std::int64_t, Region> regions;  // of a dynamic window; detached ones too
  std::vector<RevokedBlock> revoked;
  std::optional<CallInstance> local_write;  // since the latest synchronisation

  // Active target synchronisation.
  std::int64_t fences = 0;
  CallInstance latest_fence;
  Stamp fence_entry;  // of the one that it is in, or was in last
  std::int64_t fence_asserts = flag::kNoSucceed;
  Clock fence_clock;
  std::optional<CallInstance> unfenced;  // the first operation that the next fence has to complete
  bool exposed_by_fence = false;
  std::vector<Transfer> fence_backlog;  // to this target
  std::optional<GroupEpoch> exposure;
  std::optional<GroupEpoch> access;
  ReusingMap<Member, EpochsOfOrigin> origins;
  CompletionGroup outgoing = kNoCompletion;
  CompletionGroup incoming = kNoCompletion;
  CompletionGroup exposed = kNoCompletion;

  // Passive target synchronisation.
  std::optional<LockEpoch> lock_all;
  ReusingMap<Member, OriginTargetState> links;
  std::int32_t locks = 0;            // open epochs of MPI_Win_lock
  std::vector<Member> busy_targets;  // it may name some twice, or some that are done
  Lock lock;

  // Under the separate model.
  Copy private_copy;
  Space copies = 0;

  [[nodiscard]] bool passive() const { return lock_all || locks > 0; }
};

struct Window {
  Op flavour = Op::kWinCreate;
  Library owner = Library::kNone;  // as far as its hints tell
  std::vector<WindowMember> sides;
  Space epochs = 0;
  Space shared_memory = 0;
  Space shared_copies = 0;

  Member freed = 0;

  bool separate = false;     // rule 21
  bool uncontended = false;  // the driver has promised that no lock is exclusive

  [[nodiscard]] bool shared() const { return flavour == Op::kWinAllocateShared; }
  // OpenSHMEM's symmetric objects are the regions of one window, which needs no epochs.
  [[nodiscard]] bool symmetric() const { return flavour == Op::kInit; }
  [[nodiscard]] bool has_regions() const { return flavour == Op::kWinCreateDynamic || symmetric(); }
};

// A window as the calling rank sees it.
struct WindowView {
  ContextId id;
  Member member;
  Window& window;
  WindowMember& side;

  [[nodiscard]] Membership membership() const { return {id, member}; }
};

WindowView UseWindow(Step& step);
// The member that the current call names. It reports one that does not exist, and refuses the call.
Member TargetOf(Step& step, const WindowView& view);

// Family::kWindow.
void EnterWindowCall(Step& step);
void LeaveWindowCall(Step& step);

// The current call frees `block`, which windows may still borrow.
void RevokeLoans(Step& step, ByteRange range, const Block& block);
// The current call detaches the region at `address` from whichever windows have it.
void DetachEverywhere(Step& step, std::int64_t address);
// Whether the calling rank's addresses `bytes` reach into its part of the window.
bool Exposes(const WindowMember& side, const ByteSet& bytes);
void NoteLocalWrite(Step& step, const ByteSet& bytes);

// The calling rank has finalized.
void ReportEpochsLeftOpen(Step& step);

void ForEachBacklogClock(const Window& window, const std::function<void(const Clock&)>& visit);

}  // namespace rmacheck::sim
