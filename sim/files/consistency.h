// When a file access begins and ends as other handles see it, under each model of a file system
// (rules 28 and 42).
#pragma once

#include "sim/core/access.h"
#include "sim/order/clock.h"
#include "traces/file_model.h"

namespace rmacheck::sim {

struct State;
struct Step;

// Of one handle or descriptor. Its open counts as a sync.
struct FileSyncs {
  CallInstance latest_sync;
  Clock synced;
  CompletionGroup unsynced = kNoCompletion;
};

constexpr bool StartsAtSync(FileModel model) {
  return model != FileModel::kPosix && model != FileModel::kCommit;
}

FileModel ModelOfPlainAccess(const State& state);

// The current call opens the handle.
void StartSyncs(const Step& step, FileSyncs& syncs);
void Sync(const Step& step, FileSyncs& syncs);

// `access` has the start and the early completion of its call, and `call` is what precedes it.
void BeginFileAccess(const Step& step, FileModel model, FileSyncs& syncs, Access access,
                     const Clock& call, const Clock* opened);

}  // namespace rmacheck::sim
