// What the machine knows of OpenSHMEM, besides the window that holds its symmetric objects.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/core/access.h"
#include "sim/rma/window.h"

namespace rmacheck::sim {

// The operations from one thread, on one context, to one PE.
struct Destination {
  Rank entry = 0;   // in the clocks; see Deliveries
  Clock gate;       // the deliveries that fences put before the next operation
  Tick fences = 0;  // the sum of the ticks that `gate` was made from
  bool busy = false;
};

// One thread's operations on one context.
struct Lane {
  Rank thread = 0;
  // Entries in the clocks: the tick up to which they are known to be complete, and to be fenced.
  Rank quiet = 0;
  Rank fenced = 0;
  Tick latest = 0;
  CompletionGroup completion = kNoCompletion;
  std::unordered_map<Member, Destination> targets;
  std::vector<std::pair<Member, Space>> busy;
  std::vector<Rank> signals;  // entries in the clocks, which a quiet frees for other puts
  std::size_t signals_used = 0;
  Stamp awaiting_signal;  // the delivery of a put whose signal comes next
};

struct CommunicationContext {
  std::vector<Lane> lanes;
  bool of_shared_team = false;
};

struct Pe {
  bool initialised = false;
  std::map<Handle, CommunicationContext> contexts;  // the default one has the null handle
  std::int64_t allocations = 0;
  std::unordered_map<std::int64_t, std::int64_t> objects;  // their addresses, by Region::number
  std::multimap<std::int64_t, std::int64_t> pointers;      // the aliases from shmem_ptr, likewise
  std::vector<Rank> pointed_at_by;
};

struct SymmetricLock {
  std::optional<CallInstance> holder;
  LockHistory history;
};

// A place in a symmetric object, which all PEs name alike.
struct SymmetricName {
  std::int64_t object = 0;
  std::int64_t offset = 0;

  auto operator<=>(const SymmetricName&) const = default;
};

struct Shmem {
  ContextId window = kNoContext;  // its context is also that of the team of all PEs
  Rank entries = 0;               // that clocks have after those of the ranks
  std::map<SymmetricName, Member> lock_numbers;
  std::vector<SymmetricLock> locks;
};

}  // namespace rmacheck::sim
