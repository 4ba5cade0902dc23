// What a race is, for traces, their reorderings and models alike. Each keeps its past accesses in
// the index that suits it, and asks here about a pair.
#pragma once

#include <optional>

#include "sim/core/conflict.h"

namespace rmacheck {

struct PastAccess {
  sim::Access access;
  sim::Stamp end;
  sim::Stamp early_end;
  sim::Holds holds;  // of its rank, when it ended
  // It touched an object that has since made way for another. Searches may set this.
  mutable bool obsolete = false;
  // The latest process to have fetched or polled the result of this write, for which it is over.
  mutable Rank seen_by = -1;
  // The return of a wait or fetch of OpenSHMEM that has seen this write.
  mutable sim::Stamp seen;
};

struct Race {
  PastAccess earlier;
  sim::Access later;
  sim::Conflict conflict;
  // False if the lucky order of this run kept them apart. Then another schedule may not.
  bool observed = false;
  // The latest moment of the earlier one's rank that is forced to precede the later one.
  sim::Tick last_order = 0;
};

// Notes the end of an access, if `completion group` is one of its own.
void NoteCompletion(PastAccess& access, sim::CompletionGroup completion, sim::Stamp when,
                    const sim::Holds& holds);

// The conflict of two accesses in one space, unless `earlier` ends before `later` starts.
//
// An operation may take effect at any moment until it completes, so the order of issue proves
// nothing (MPI 4.1, "Semantics and Correctness"). `order` says whether this schedule's lucky order
// counts too.
std::optional<sim::Conflict> FindUnorderedConflict(const PastAccess& earlier,
                                                   const sim::Access& later,
                                                   const sim::StartClocks& past, sim::Order order);
Race MakeRace(const PastAccess& earlier, const sim::Access& later, const sim::Conflict& conflict,
              const sim::StartClocks& past, sim::Order order);

}  // namespace rmacheck
