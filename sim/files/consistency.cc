#include "sim/files/consistency.h"

#include "sim/core/step.h"

namespace rmacheck::sim {

FileModel ModelOfPlainAccess(const State& state) {
  return state.file_model == FileModel::kDefault ? FileModel::kPosix : state.file_model;
}

void StartSyncs(const Step& step, FileSyncs& syncs) {
  syncs.latest_sync = step.place();
  syncs.synced = step.self.clock;
}

void Sync(const Step& step, FileSyncs& syncs) {
  if (step.state.file_model == FileModel::kSession) return;
  step.Complete(syncs.unsynced);
  StartSyncs(step, syncs);
}

void BeginFileAccess(const Step& step, FileModel model, FileSyncs& syncs, Access access,
                     const Clock& call, const Clock* opened) {
  AccessKind& kind = access.kind;
  if (model != FileModel::kDefault && model != FileModel::kMpi)
    kind.traits |= trait::kCoherent | (kind.writes ? 0 : trait::kEndsWithCall);
  if (model == FileModel::kPosix) kind.traits |= trait::kNeedsNoSync;
  access.completion =
      model == FileModel::kPosix ? access.early_completion : step.Ensure(syncs.unsynced);
  if (StartsAtSync(model)) {
    access.start = LeaveTick(syncs.latest_sync.index);
    access.epoch = {syncs.latest_sync.site, syncs.latest_sync.op};
  }
  step.observer.Began(
      access, {.issue = StartsAtSync(model) ? syncs.synced : call, .call = &call, .opened = opened},
      step.self.holds);
}

}  // namespace rmacheck::sim
