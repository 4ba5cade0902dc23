// The rules for the calls of libraries that are built on MPI (rule 46).
#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "sim/core/access.h"

namespace rmacheck::sim {

struct Step;

struct LibraryCalls {
  // One that some members of a file have yet to make.
  struct Collective {
    CallInstance place;                   // of the first to make it
    std::shared_ptr<const Details> call;  // null for the file's close
    Member entered = 0;
  };
  struct OnFile {
    std::map<std::int64_t, Collective> open;  // by number
    std::map<Member, std::int64_t> made;
    bool has_diverged = false;
  };

  std::map<ContextId, OnFile> by_file;
  std::map<std::pair<Rank, std::int64_t>, CompletionGroup> pending;  // by process and id
};

// Family::kAboveMpi.
void EnterLibraryCall(Step& step);
// The current call closes a file, so its rank makes no more such calls on it.
void EndLibraryCalls(Step& step);

}  // namespace rmacheck::sim
