#include "traces/views.h"

#include <optional>
#include <vector>

namespace rmacheck {
namespace {

void DropData(Event& event) {
  const Family family = FamilyOf(event.op);
  if (family != Family::kOneSided && family != Family::kFileAccess &&
      !IsAnyOf(event.op, {Op::kLoad, Op::kStore})) {
    return;
  }
  event.details = event.Has(flag::kFailed) && !event.more().error.empty()
                      ? std::make_shared<const Details>(Details{.error = event.more().error})
                      : nullptr;
  event.skipped = 0;
  event.flags &= ~flag::kSameData;
}

class LayerReader final : public EventReader {
 public:
  LayerReader(std::unique_ptr<EventReader> source, Layer layer, bool with_accesses)
      : source_(std::move(source)), layer_(layer), with_accesses_(with_accesses) {}

  std::span<const Event> Read() override {
    events_.clear();
    while (events_.empty() && source_ != nullptr) {
      const std::span<const Event> batch = source_->Read();
      for (const Event& event : batch) {
        if (layer_ != Layer::kData && FamilyOf(event.op) == Family::kLook) continue;
        const bool is_beyond_mpi = FamilyOf(event.op) == Family::kPlainFile ||
                                   FamilyOf(event.op) == Family::kAboveMpi || IsShmem(event.form);
        if (layer_ != Layer::kCalls && is_beyond_mpi) continue;
        if (!with_accesses_ && IsAnyOf(event.op, {Op::kLoad, Op::kStore})) continue;
        layer_ == Layer::kLibrary ? AddForLibrary(event) : AddForProgram(event);
      }
      if (!batch.empty()) continue;
      AddUnfinishedCall();
      source_.reset();
    }
    return events_;
  }

 private:
  void Add(const Event& event) {
    Event& added = events_.emplace_back(event);
    if (!with_accesses_) added.flags &= ~flag::kWatched;
    if (layer_ != Layer::kData) return DropData(added);
    if (added.op != Op::kPut && added.op != Op::kAccumulate) return;
    if (added.Has(flag::kSameData)) added.details = latest_data_;
    if (added.details) latest_data_ = added.details;
    added.flags &= ~flag::kSameData;
  }

  void AddUnfinishedCall() {
    if (!opening_) return;
    opening_->flags = (opening_->flags & ~flag::kOpening) | flag::kUnfinished;
    opening_->returned = 0;
    Add(*std::exchange(opening_, std::nullopt));
  }

  void AddForProgram(const Event& event) {
    if (event.Has(flag::kOpening)) opening_ = event;
    if (BelongsToLibrary(event)) return;
    if (event.op == Op::kCut) AddUnfinishedCall();
    if (opening_ && event.op == opening_->op) opening_.reset();
    Add(event);
  }

  void AddForLibrary(const Event& event) {
    if (event.Has(flag::kOpening)) return;
    if (BelongsToLibrary(event)) return Add(event);
    // The library may go on using an object that the program has freed.
    if (IsAnyOf(event.op, {Op::kTypeFree, Op::kCommFree, Op::kGroupFree, Op::kInfoFree})) return;
    if (!IsFileCall(event.op)) {
      if (event.op != Op::kUse && event.op != Op::kViolation) Add(event);
    } else if (event.form == Form::kRequest && event.created != kNullHandle) {
      Add({.op = Op::kGrequestStart,
           .rank = event.rank,
           .site = event.site,
           .created = event.created});
    }
  }

  std::unique_ptr<EventReader> source_;
  Layer layer_;
  bool with_accesses_;
  std::optional<Event> opening_;  // of a call that has not returned
  std::shared_ptr<const Details> latest_data_;
  std::vector<Event> events_;
};

class LayerTrace final : public Trace {
 public:
  LayerTrace(const Trace& source, Layer layer)
      : source_(source), layer_(layer), info_(source.info()) {
    info_.has_data &= layer == Layer::kData;
    info_.deep &= layer == Layer::kLibrary;
    info_.separate &= layer == Layer::kCalls;
    if (layer != Layer::kCalls) info_.file_model = FileModel::kDefault;
    if (layer == Layer::kLibrary) info_.death.reset();
  }

  const TraceInfo& info() const override { return info_; }

  std::unique_ptr<EventReader> Open(Rank rank) const override {
    if (!source_.info().has_data && !source_.info().deep) return source_.Open(rank);
    // Recorded stores have no values, and may not be all, so they say nothing about bytes.
    return std::make_unique<LayerReader>(source_.Open(rank), layer_,
                                         layer_ == Layer::kCalls || !source_.info().instrumented ||
                                             (layer_ == Layer::kData && !source_.info().has_data));
  }

 private:
  const Trace& source_;
  Layer layer_;
  TraceInfo info_;
};

class RemodelledTrace final : public Trace {
 public:
  RemodelledTrace(std::unique_ptr<Trace> source, bool separate, FileModel files)
      : source_(std::move(source)), info_(source_->info()) {
    info_.separate |= separate;
    if (files != FileModel::kDefault) info_.file_model = files;
  }

  const TraceInfo& info() const override { return info_; }
  std::unique_ptr<EventReader> Open(Rank rank) const override { return source_->Open(rank); }

 private:
  std::unique_ptr<Trace> source_;
  TraceInfo info_;
};

}  // namespace

std::unique_ptr<Trace> UnderModels(std::unique_ptr<Trace> trace, bool separate, FileModel files) {
  if (!separate && files == FileModel::kDefault) return trace;
  return std::make_unique<RemodelledTrace>(std::move(trace), separate, files);
}

bool IsLibraryLayer(const Trace& trace) {
  if (!trace.info().deep) return false;
  bool has_library = false;
  bool has_files = false;
  for (Rank rank = 0; rank < trace.info().actors() && !has_files; ++rank) {
    ForEachEvent(trace, rank, [&](const Event& event) {
      has_library |= BelongsToLibrary(event);
      has_files |= event.op == Op::kFileOpen || FamilyOf(event.op) == Family::kLook;
    });
  }
  return has_library && !has_files;
}

std::unique_ptr<Trace> View(const Trace& trace, Layer layer) {
  return std::make_unique<LayerTrace>(trace, layer);
}

}  // namespace rmacheck
