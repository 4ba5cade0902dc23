// All that the machine knows. It holds no pointer into itself, so a copy is a snapshot.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "sim/calls/handles.h"
#include "sim/calls/library_calls.h"
#include "sim/files/files.h"
#include "sim/memory/memory.h"
#include "sim/memory/pools.h"
#include "sim/messages/contexts.h"
#include "sim/messages/messages.h"
#include "sim/messages/partitioned.h"
#include "sim/order/fences.h"
#include "sim/rma/window.h"
#include "sim/shmem/pe.h"
#include "traces/known_libraries.h"

namespace rmacheck::sim {

class LibraryExemptions;

struct OpenLock {
  LockName lock;
  LockMode mode = LockMode::kNone;
  EpochOpening opening;
  CompletionGroup completion = kNoCompletion;  // of an OpenSHMEM lock
};

// What the threads of one MPI rank share.
struct Process {
  Rank rank = 0;
  bool threaded = false;
  HandleTable handles;
  Memory memory;
  std::vector<MessageId> open_wildcards;  // not matched yet, in the order posted
  std::vector<OpenLock> open_locks;       // asked for, and perhaps not granted
  Clock returned;                         // every call that has, if it has recorded threads
  Copy shared_windows;
  Pe pe;
  Library library = Library::kNone;  // one that has given itself away by a window's hint
};

// A rank's main thread, or one of its others.
struct RankState {
  Clock clock;
  Tick tick = 0;
  CallInstance place;    // of the latest call
  Operation call;        // what the current call has to finish before it returns
  bool refused = false;  // the current call is faulty or failed, and does nothing
  bool finalized = false;

  Holds holds;
  // Operations that were issued before their target was ready for them.
  std::int64_t backlog = 0;
  LockName latest_backlog;

  bool observes = false;  // the driver adds order to its clock, also during a call
  Fences fences;
};

// Completion groups are numbers that are used again and again.
struct CompletionGroups {
  std::vector<Clock> learned;  // by completion group: the order that its fetches have brought
  std::vector<CompletionGroup> unused;
};

struct State {
  std::vector<RankState> ranks;  // the real ones, and then the threads
  std::vector<Process> processes;
  Contexts contexts;
  Messages messages;
  Channels channels;
  ReusingMap<ContextId, Window> windows;

  Files files;
  LibraryCalls library_calls;
  Shmem shmem;
  CompletionGroups completions;
  ReusingMap<std::int64_t, Clock> signals;  // all that has been released, by id

  std::map<Space, Pool> pools;
  std::map<Space, std::map<std::int64_t, std::int64_t>> intended;  // ends, by their beginnings

  std::shared_ptr<const LibraryExemptions> exemptions;

  Space next_space = 0;
  std::int64_t calls = 0;
  bool big_endian = false;
  bool unbuffered = false;    // everything that may block does (rule 18)
  bool has_accesses = false;  // loads and stores are among the calls, so none is assumed
  bool instrumented = false;  // those of some of the code are
  bool separate = false;      // some window has a public and a private copy (rule 21)
  bool all_separate = false;  // whatever the library says
  FileModel file_model = FileModel::kDefault;
  bool halted = false;  // nothing after this point has a meaning

  [[nodiscard]] Context& context(ContextId id) { return contexts.live.at(id); }
  [[nodiscard]] const Context& context(ContextId id) const { return contexts.live.at(id); }

  [[nodiscard]] Process& ProcessOf(Rank actor) { return processes[ranks[actor].place.process]; }
  [[nodiscard]] const Process& ProcessOf(Rank actor) const {
    return processes[ranks[actor].place.process];
  }

  // Unlike a model's, the threads of a real run have only the order that the recorder could see.
  [[nodiscard]] bool HasRecordedThreads(const Process& process) const {
    return process.threaded && !has_accesses;
  }

  [[nodiscard]] Rank actors() const { return static_cast<Rank>(ranks.size()); }

  // The call that `event` would be if its thread made it now.
  [[nodiscard]] CallInstance NextPlace(const Event& event) const {
    const CallInstance& last = ranks[event.rank].place;
    return {last.index + 1,
            calls,
            event.rank,
            event.site,
            event.op,
            event.form,
            IsShmem(event.form) || processes[last.process].pe.initialised,
            last.thread,
            last.process};
  }
  CompletionGroup OpenCompletion();
  // For each rank, the latest tick that is forced to precede all that any rank will yet do.
  // Accesses to files and copies start at the latest sync, which can be long ago.
  [[nodiscard]] std::vector<Tick> Frontier(bool from_syncs) const;
};

}  // namespace rmacheck::sim
