#include "recorder/data/data_recorder.h"

#include <stdexcept>

namespace rmacheck::recorder {
namespace {

constexpr std::int64_t kMegabyte = 1'000'000;
// An epoch that never ends must not fill the program's memory.
constexpr std::size_t kMostSourcesPerTarget = 1 << 16;

}  // namespace

DataRecorder::DataRecorder(EventLog& log, const KnownBlocks& blocks, const Buffers& buffers,
                           std::int64_t most_megabytes)
    : log_(log),
      most_megabytes_(most_megabytes),
      buffers_(buffers),
      windows_(log, blocks),
      files_(log, buffers_) {}

bool DataRecorder::Entering(Event& call, bool promised) {
  result_.reset();
  if (HasStopped()) return false;
  try {
    if (FamilyOf(call.op) == Family::kOneSided) {
      if (call.peer >= 0) EnterOneSided(call, promised);
    } else if (FamilyOf(call.op) == Family::kFileAccess) {
      EnterFileAccess(call);
    } else {
      windows_.Entering(call);
    }
  } catch (const std::logic_error&) {
    // The arguments are not valid, which is for the library and the checker to say.
  } catch (const std::overflow_error&) {
  }
  return result_.has_value();
}

void DataRecorder::Left(const Promise& call, int member) {
  const Event& event = call.event;
  if (stopped_ || event.Has(flag::kFailed)) return;
  if (result_) Await(call, *std::exchange(result_, std::nullopt));
  const Family family = FamilyOf(event.op);
  if (family == Family::kOneSided) return;
  if (family == Family::kCompletion) CompleteRequests(event);
  if (event.form == Form::kSplitEnd) Complete(event.object);
  if (CompletesAtOrigin(event.op)) CompleteEpoch(event);
  if (event.op == Op::kWinFree) targets_.erase(event.object);
  if (IsFileCall(event.op)) {
    files_.Left(event);
  } else {
    windows_.Left(event, member);
  }
}

void DataRecorder::Stop(const std::string& reason) {
  if (!std::exchange(stopped_, true)) Omit("the bytes moved from here on, as " + reason);
}

bool DataRecorder::HasStopped() {
  if (!stopped_ && log_.stored_bytes() / kMegabyte >= static_cast<Word>(most_megabytes_)) {
    Stop("the trace has reached the limit of " + std::to_string(most_megabytes_) +
         " MB a rank; raise it with --data-limit");
  }
  return stopped_;
}

void DataRecorder::Omit(const std::string& what, SiteId site) {
  log_.WriteLook({.op = Op::kOmitted, .site = site, .details = DetailsWithText(what)});
}

// Nothing for a buffer that is empty, or too large for one event.
std::optional<ByteSet> DataRecorder::Select(const Event& call, std::int64_t address,
                                            std::int64_t count, Handle type) {
  ByteSet bytes = buffers_.Select(address, count, type);
  if (bytes.size() > kMostBytesInEvent) {
    Omit("the bytes of a call that moves over 256 MiB", call.site);
    return std::nullopt;
  }
  return bytes.empty() ? std::nullopt : std::optional(std::move(bytes));
}

void DataRecorder::AddData(Event& call, const ByteSet& bytes) {
  auto details = std::make_shared<Details>();
  if (buffers_.Gather(bytes, details->data)) call.details = std::move(details);
}

// One buffer often goes to many places.
void DataRecorder::AddOperand(Event& call, const ByteSet& bytes) {
  const bool may_repeat = !Fetches(call.op);
  if (may_repeat && latest_data_ && bytes.contiguous() &&
      buffers_.Holds(bytes, latest_data_->data)) {
    call.flags |= flag::kSameData;
    return;
  }
  AddData(call, bytes);
  if (may_repeat && call.details) latest_data_ = call.details;
}

void DataRecorder::EnterOneSided(Event& call, bool promised) {
  if (call.op == Op::kGet) {
    if (!promised) result_ = Select(call, call.address, call.count, call.type);
    return;
  }
  if (Fetches(call.op) && !promised) {
    result_ = Select(call, call.result_address, call.result_count, call.result_type);
  }
  if (call.reduction == static_cast<std::int64_t>(Reduction::kNoOp)) return;
  std::optional<ByteSet> bytes = Select(call, call.address, call.count, call.type);
  if (!bytes || (call.op == Op::kCompareAndSwap && !call.Has(flag::kHasValue))) return;
  if (!call.Has(flag::kHasValue)) {
    if (const std::optional<std::int64_t> value = buffers_.ValueOf(*bytes)) {
      call.value = *value;
      call.flags |= flag::kHasValue;
    } else {
      AddOperand(call, *bytes);
    }
  }
  if (!call.Has(flag::kHasValue) && !call.Has(flag::kSameData) && !call.details) return;
  std::vector<Source>& sources = targets_[call.object][call.peer].sources;
  if (call.form == Form::kPlain && sources.size() < kMostSourcesPerTarget) {
    sources.push_back({call.address, std::move(*bytes), call.value,
                       call.Has(flag::kSameData) ? latest_data_ : call.details});
  }
}

void DataRecorder::EnterFileAccess(Event& call) {
  if (call.form == Form::kSplitEnd || !files_.IsWatched(call.object)) return;
  std::optional<ByteSet> bytes = Select(call, call.address, call.count, call.type);
  if (!bytes) return;
  files_.Entering(call, bytes->size());
  if (WritesFile(call.op)) return AddData(call, *bytes);
  result_ = std::move(bytes);
}

void DataRecorder::Await(const Promise& call, ByteSet bytes) {
  const Event& event = call.event;
  Fetch fetch{call, std::move(bytes)};
  const bool one_sided = FamilyOf(event.op) == Family::kOneSided;
  if (event.form == Form::kRequest) {
    awaited_[event.created] = std::move(fetch);
    if (one_sided) KeepRequest(targets_[event.object][event.peer].requests, event.created);
  } else if (one_sided) {
    targets_[event.object][event.peer].fetches.push_back(std::move(fetch));
  } else if (event.form == Form::kSplitBegin) {
    awaited_[event.object] = std::move(fetch);
  } else {
    Complete(fetch);
  }
}

void DataRecorder::KeepRequest(std::vector<Handle>& requests, Handle request) {
  while (!requests.empty() && !awaited_.contains(requests.back())) requests.pop_back();
  requests.push_back(request);
}

void DataRecorder::Complete(Fetch& fetch) {
  auto details = std::make_shared<Details>(fetch.call.event.more());
  if (buffers_.Gather(fetch.bytes, details->result)) fetch.call.event.details = details;
  log_.Keep(fetch.call);
}

void DataRecorder::Complete(Handle request_or_file) {
  if (auto fetch = awaited_.extract(request_or_file)) Complete(fetch.mapped());
}

void DataRecorder::CompleteRequests(const Event& event) {
  if (IsAnyOf(event.op, {Op::kStart, Op::kRequestFree, Op::kGrequestStart})) return;
  Complete(event.object);
  for (const Handle request : event.more().handles) Complete(request);
}

void DataRecorder::CompleteEpoch(const Event& event) {
  std::unordered_map<std::int64_t, TargetState>& targets = targets_[event.object];
  if (NamesTarget(event.op)) return Complete(targets[event.peer]);
  for (auto& [target, pending] : targets) Complete(pending);
}

void DataRecorder::Complete(TargetState& pending) {
  for (Fetch& fetch : pending.fetches) Complete(fetch);
  for (const Handle request : pending.requests) Complete(request);
  std::int64_t latest_changed = 0;
  for (const Source& source : pending.sources) {
    const bool same = source.data ? buffers_.Holds(source.bytes, source.data->data)
                                  : buffers_.ValueOf(source.bytes) == source.value;
    if (same || std::exchange(latest_changed, source.address) == source.address) continue;
    log_.WriteLook({.op = Op::kChanged, .address = source.address});
  }
  pending.sources.clear();
  pending.fetches.clear();
  pending.requests.clear();
}

}  // namespace rmacheck::recorder
