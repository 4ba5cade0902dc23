#include "checker/library/conform/assembler.h"

#include <algorithm>

namespace rmacheck::conform {
namespace {

constexpr std::size_t kMostEvents = 20'000;
constexpr std::int64_t kMostBytes = 1 << 27;
constexpr std::int64_t kMostAddresses = kLibraryMemoryStart / 16;
// Beyond this, windows are looked at only when they begin and end.
constexpr std::int64_t kMostBytesOfLooks = 1 << 22;
constexpr std::int64_t kMostBytesBefore = 1 << 20;
constexpr std::int64_t kPage = 4096;

}  // namespace

Assembler::Assembler(Rank ranks) : builder_(ranks), open_(ranks), closers_(ranks), regions_(ranks) {
  objects_[kCommWorld].members = AllRanks(ranks);
}

bool Assembler::IsFull() const {
  for (Rank rank = 0; rank < builder_.ranks(); ++rank) {
    if (builder_.MemoryOf(rank) > kMostAddresses) return true;
  }
  return builder_.size() > kMostEvents || bytes_ + builder_.used_memory() > kMostBytes;
}

std::vector<std::int64_t> Assembler::MembersOf(Handle object, Rank rank) const {
  return object == kCommSelf ? std::vector<std::int64_t>{rank} : objects_.at(object).members;
}

std::int64_t Assembler::Attached(Handle window, Rank owner, std::int64_t address) const {
  const auto after = regions_[owner].upper_bound({window, address});
  if (after == regions_[owner].begin() || std::prev(after)->first.first != window) {
    throw std::out_of_range("nothing is attached there");
  }
  return std::prev(after)->second.address + address - std::prev(after)->first.second;
}

// Returns what the call creates, which all its ranks name alike.
Handle Assembler::JoinCollective(const Event& call) {
  const bool by_group = call.op == Op::kCommCreateGroup || call.op == Op::kIntercommCreate;
  std::vector<std::int64_t> members =
      by_group ? call.more().group : MembersOf(call.object, call.rank);
  std::vector<std::int64_t> key = members;
  key.insert(key.end(), call.more().remote_group.begin(), call.more().remote_group.end());
  std::ranges::sort(key);
  const std::set<std::int64_t> everyone(key.begin(), key.end());
  key.push_back(by_group ? -1 : call.object);
  std::vector<std::size_t>& series = series_[key];
  const std::size_t ordinal = joined_[{call.rank, key}]++;
  if (ordinal == series.size()) {
    series.push_back(collectives_.size());
    Event& first = collectives_.emplace_back(Collective{call, everyone}).call;
    if (call.created != kNullHandle && call.form != Form::kRequest) {
      if (call.op == Op::kIntercommCreate) members.clear();
      objects_[first.created = builder_.NewHandle()] = {std::move(members), call.object,
                                                        call.more().text};
      objects_[call.object].keeps |= FamilyOf(call.op) != Family::kCommunicator;
    }
  }
  Collective& collective = collectives_[series[ordinal]];
  collective.absent.erase(call.rank);
  return call.form == Form::kRequest ? call.created : collective.call.created;
}

Handle Assembler::Add(Event call) {
  if (IsCollective(call.op) && call.op != Op::kCommFree) call.created = JoinCollective(call);
  const Handle created = call.created;
  const Family family = FamilyOf(call.op);
  if (call.op == Op::kCommFree && objects_[call.object].keeps) return created;
  NoteEpoch(call);
  if (family == Family::kWindow) {
    AddWindowCall(std::move(call));
  } else if (family == Family::kFile) {
    AddFileCall(call);
  } else {
    if (family == Family::kMessage) NoteMessage(call);
    if (family == Family::kMessage || family == Family::kCollective) buffers_.Place(call);
    builder_.Add(call.rank, call);
    const bool completes =
        CompletesIncoming(call.op) || (call.op == Op::kBarrier && call.form == Form::kPlain);
    if (completes && bytes_ < kMostBytesOfLooks) Look(call.rank);
  }
  return created;
}

void Assembler::NoteEpoch(const Event& call) {
  Closers& closers = closers_[call.rank];
  const auto open = [&](Op op, Handle object, Form form = Form::kPlain) {
    const std::int64_t peer = op == Op::kWinUnlock ? call.peer : 0;
    closers[{op, object, peer}] = {
        .op = op, .form = form, .rank = call.rank, .object = object, .peer = peer};
  };
  closers.erase({call.op, call.object, call.op == Op::kWinUnlock ? call.peer : 0});
  if (call.op == Op::kWinLock) open(Op::kWinUnlock, call.object);
  if (call.op == Op::kWinLockAll) open(Op::kWinUnlockAll, call.object);
  if (call.op == Op::kWinStart) open(Op::kWinComplete, call.object);
  if (call.op == Op::kWinPost) open(Op::kWinWait, call.object);
  if (call.op == Op::kRequestFree) closers.erase({Op::kWait, call.object, 0});
  if (call.form == Form::kRequest) open(Op::kWait, call.created);
  if (call.form == Form::kSplitBegin) open(call.op, call.object, Form::kSplitEnd);
  if (call.op == Op::kWinFence) objects_[call.object].unfenced = !call.Has(flag::kNoSucceed);
  for (const std::int64_t other : call.more().group) {
    if (call.op == Op::kWinStart) ++pairings_[{call.object, call.rank, other}].starts;
    if (call.op == Op::kWinPost) ++pairings_[{call.object, other, call.rank}].posts;
  }
}

void Assembler::NoteMessage(const Event& call) {
  const std::vector<std::int64_t> members = MembersOf(call.object, call.rank);
  const std::int64_t own = std::ranges::find(members, call.rank) - members.begin();
  const auto note = [&](std::int64_t tag, std::int64_t peer, Event other_half) {
    other_half.rank = static_cast<Rank>(members.at(peer));
    other_half.object = call.object;
    other_half.form = Form::kRequest;
    std::deque<Event>& missing = unmatched_[tag];
    missing.empty() || missing.front().op == other_half.op ? missing.push_back(other_half)
                                                           : missing.pop_front();
  };
  if (HasSend(call)) {
    note(call.tag, call.peer,
         {.op = Op::kRecv,
          .source = own,
          .source_tag = call.tag,
          .result_count = call.count,
          .result_type = call.type});
  }
  if (HasReceive(call)) {
    note(call.source_tag, call.source,
         {.op = Op::kSend,
          .peer = own,
          .tag = call.source_tag,
          .count = call.result_count,
          .type = call.result_type});
  }
}

void Assembler::CloseMessages() {
  for (const auto& [tag, missing] : std::map(unmatched_)) {
    for (Event call : missing) {
      call.created = builder_.NewHandle();
      Add(std::move(call));
    }
  }
}

void Assembler::Lend(Event& call, Handle window) {
  const bool allocates = AllocatesWindow(call.op);
  if (call.size > kMostBytes) throw std::length_error("a window has over 128 MiB");
  const std::int64_t recorded = call.address;
  call.address = allocates ? builder_.AllocateInLibrary(call.size)
                           : builder_.Allocate(call.rank, call.size, recorded % kPage, kPage);
  regions_[call.rank][{window, recorded}] = {call.address, call.size,
                                             allocates ? 0 : Builder::kGuard};
  const Event store{.op = Op::kStore,
                    .object = window,
                    .address = call.address,
                    .size = call.size,
                    .details = Share({.data = builder_.Values(kNullHandle, call.size)})};
  if (!allocates && call.size > 0) builder_.Add(call.rank, store);
  builder_.Add(call.rank, call);
  if (allocates && call.size > 0) builder_.Add(call.rank, store);
  Look(call.rank);
}

void Assembler::Look(Rank rank) {
  for (auto& [key, region] : regions_[rank]) {
    if (region.size == 0) continue;
    bytes_ += region.size;
    builder_.Add(rank, {.op = Op::kHolds,
                        .flags = std::exchange(region.seen, true) ? 0 : flag::kFresh,
                        .object = key.first,
                        .address = region.address - region.guard,
                        .size = region.size + 2 * region.guard});
  }
}

void Assembler::AddWindowCall(Event call) {
  const Rank rank = call.rank;
  const Handle window = call.created != kNullHandle ? call.created : call.object;
  const Event barrier{.op = Op::kBarrier, .object = objects_.at(window).communicator};
  if (call.op == Op::kWinFree) builder_.Add(rank, barrier);
  if (call.op == Op::kWinFree || call.op == Op::kWinDetach) Look(rank);
  if (call.op == Op::kWinDetach) {
    const std::int64_t recorded = std::exchange(call.address, Attached(window, rank, call.address));
    regions_[rank].erase({window, recorded});
  }
  if (AllocatesWindow(call.op) || call.op == Op::kWinCreate || call.op == Op::kWinAttach) {
    Lend(call, window);
  } else {
    builder_.Add(rank, call);
  }
  if (call.created != kNullHandle) {
    open_[rank].insert(window);
    builder_.Add(rank, barrier);
  }
  if (call.op != Op::kWinFree) return;
  open_[rank].erase(window);
  std::erase_if(regions_[rank], [&](const auto& region) { return region.first.first == window; });
}

void Assembler::AddFileCall(const Event& call) {
  const Rank rank = call.rank;
  const Handle handle = call.op == Op::kFileOpen ? call.created : call.object;
  const Object& file = objects_.at(handle);
  const bool leads = rank == file.members.front();
  const Event barrier{.op = Op::kBarrier, .object = file.communicator};
  if (call.op == Op::kFileOpen) {
    open_[rank].insert(handle);
    if (leads && paths_.insert(file.path).second && call.size > 0) {
      const std::int64_t head = std::min(call.size - 1, kMostBytesBefore);
      builder_.Add(rank, {.op = Op::kFileHolds,
                          .flags = flag::kEntering,
                          .object = handle,
                          .size = call.size,
                          .details = Share({.text = file.path,
                                            .lengths = {head, 1},
                                            .displacements = {0, call.size - 1},
                                            .data = builder_.Values(kNullHandle, head + 1)})});
    }
    builder_.Add(rank, barrier);
  }
  builder_.Add(rank, call);
  if (call.op != Op::kFileClose) return;
  open_[rank].erase(handle);
  builder_.Add(rank, barrier);
  if (leads)
    builder_.Add(rank,
                 {.op = Op::kFileHolds, .object = handle, .details = Share({.text = file.path})});
  builder_.Add(rank, barrier);
}

// An origin's end comes before a target's, which may wait for it.
void Assembler::CloseEpochs() {
  const auto close = [&](const auto& is_due) {
    for (const Closers& closers : std::vector(closers_)) {
      for (const auto& [key, closer] : closers) {
        if (is_due(closer)) Add(closer);
      }
    }
  };
  close([](const Event& call) { return Unlocks(call.op) || call.op == Op::kWinComplete; });
  const auto epoch = [&](Rank rank, Op open, Handle window, Rank other) {
    Add({.op = open, .rank = rank, .object = window, .details = Share({.group = {other}})});
    Add({.op = open == Op::kWinStart ? Op::kWinComplete : Op::kWinWait,
         .rank = rank,
         .object = window});
  };
  for (const auto& [key, pairing] : pairings_) {
    while (pairing.starts < pairing.posts)
      epoch(std::get<1>(key), Op::kWinStart, std::get<0>(key), std::get<2>(key));
  }
  close([](const Event& call) { return call.op == Op::kWinWait; });
  for (const auto& [key, pairing] : pairings_) {
    while (pairing.posts < pairing.starts)
      epoch(std::get<2>(key), Op::kWinPost, std::get<0>(key), std::get<1>(key));
  }
  for (std::size_t number = 0; number < collectives_.size(); ++number) {
    Event call = collectives_[number].call;
    const bool keeps_sizes = FamilyOf(call.op) == Family::kCollective;
    if (!keeps_sizes) call.count = call.target_count = 0;
    if (FamilyOf(call.op) == Family::kWindow) call.size = 0;
    if (!keeps_sizes && call.type != kNullHandle) call.type = call.target_type = kFirstBasicType;
    if (FamilyOf(call.op) == Family::kFileAccess) call.details = nullptr;
    for (const std::int64_t rank : std::set(collectives_[number].absent)) {
      if (keeps_sizes) {
        const std::vector<std::int64_t> members = MembersOf(call.object, call.rank);
        call =
            CounterpartOf(collectives_[number].call,
                          std::ranges::find(members, rank) - members.begin(), std::ssize(members));
      }
      call.rank = static_cast<Rank>(rank);
      if (call.form == Form::kRequest) call.created = builder_.NewHandle();
      if (call.op != Op::kIntercommCreate) Add(call);
    }
  }
  close([](const Event& /*call*/) { return true; });
}

void Assembler::CloseObjects() {
  for (const auto& [handle, object] : std::map(objects_)) {
    for (const Op op : {Op::kWinFence, object.path.empty() ? Op::kWinFree : Op::kFileClose}) {
      for (const std::int64_t rank : object.members) {
        if (!open_[rank].contains(handle) || (op == Op::kWinFence && !object.unfenced)) continue;
        Add({.op = op,
             .rank = static_cast<Rank>(rank),
             .flags = op == Op::kWinFence ? flag::kNoSucceed : 0,
             .object = handle});
      }
    }
  }
}

Program Assembler::Finish() && {
  const bool unpaired = std::ranges::any_of(
      pairings_, [](const auto& entry) { return entry.second.starts != entry.second.posts; });
  CloseMessages();
  CloseEpochs();
  CloseObjects();
  builder_.FreeTypes();
  Program program = std::move(builder_).Take();
  // The calls that were added cannot keep this promise.
  for (Event& event : program.events) {
    if (unpaired && (event.op == Op::kWinPost || event.op == Op::kWinStart))
      event.flags &= ~flag::kNoCheck;
  }
  return program;
}

}  // namespace rmacheck::conform
