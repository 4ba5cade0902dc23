// What of an Executor's state goes into a hash. Members stand for their ranks: a driver
// that has other groups than the world must not call any two ranks interchangeable.
#include <algorithm>

#include "sim/core/executor.h"
#include "sim/messages/collectives.h"

namespace rmacheck::sim {
namespace {

// clang-format off
enum Topic : std::uint64_t {
  kClock = 1, kCall, kSend, kReceive, kCollectiveEntry, kCollective, kEntry, kSide, kFence, kBacklog,
  kExposure, kAccess, kOrigin, kAccessEpoch, kLink, kLock, kFile, kFileHandle,
};
// clang-format on

// How many messages that `alike` accepts are older than `id`.
template <typename Predicate>
std::int64_t Seniors(const Messages& messages, MessageId id, const Predicate& alike) {
  return std::count_if(messages.live.begin(), messages.live.find(id),
                       [&](const auto& entry) { return alike(entry.second); });
}

std::int64_t PlaceInQueue(const Messages& messages, MessageId id) {
  const Envelope& envelope = messages.live.at(id).send->envelope;
  return Seniors(messages, id, [&](const Message& other) {
    return !other.receive && other.send->envelope.source == envelope.source &&
           other.send->envelope.destination == envelope.destination;
  });
}

void AddReceive(const State& state, SymmetricHash& hasher, std::uint64_t name, Rank actor,
                MessageId id) {
  const Message* message = &state.messages.live.at(id);
  if (message->partner != 0) message = &state.messages.live.at(message->partner);
  if (message->send) {
    hasher.Add(Mix(name, kReceive), actor);
    return hasher.AddClock(Mix(name, kReceive), message->send->clock, actor);
  }
  const Envelope& pattern = message->receive->pattern;
  const std::int64_t place = Seniors(state.messages, id, [&](const Message& other) {
    return !other.send && other.partner == 0 &&
           other.receive->pattern.destination == pattern.destination;
  });
  const std::uint64_t what = Mix(name, kReceive, place, pattern.context, pattern.tag);
  hasher.Add(what, actor, pattern.source);
  hasher.AddClock(what, message->posted, actor);
}

void AddOperation(const State& state, SymmetricHash& hasher, std::uint64_t name, Rank actor,
                  const Operation& operation) {
  if (operation.send != 0) {
    const Message& message = state.messages.live.at(operation.send);
    const std::uint64_t what = Mix(name, kSend, message.mode);
    if (message.receive) {
      if (message.mode == Op::kSsend) hasher.AddClock(what, message.posted, actor);
    } else {
      hasher.Add(Mix(what, PlaceInQueue(state.messages, operation.send)), actor,
                 message.send->envelope.destination);
    }
  }
  if (operation.receive != 0) AddReceive(state, hasher, name, actor, operation.receive);
  if (const CollectiveEntry& part = operation.joined; part.context != kNoContext) {
    const std::int64_t number = part.number - state.context(part.context).first_number;
    hasher.Add(Mix(name, kCollectiveEntry, part.context, number, part.flow), actor);
  }
}

void AddQueuedSends(const Messages& messages, SymmetricHash& hasher) {
  for (const auto& [envelope, id] : messages.unreceived) {
    const Message& message = messages.live.at(id);
    const std::uint64_t what = Mix(kSend, PlaceInQueue(messages, id), envelope.context,
                                   envelope.tag, message.sent.basic, message.sent.count);
    hasher.Add(what, envelope.source, envelope.destination);
    hasher.AddClock(what, message.send->clock, envelope.source, envelope.destination);
  }
}

void AddCollectives(ContextId id, const Context& context, SymmetricHash& hasher) {
  std::int64_t number = 0;
  for (const Collective& call : context.collectives) {
    const std::uint64_t what = Mix(kCollective, id, number++, call.first.op, call.first.form,
                                   call.asserts, call.before.value_or(-1));
    hasher.Add(what, HasRoot(call.first.op) ? static_cast<Rank>(call.root) : kNobody);
    for (Member member = 0; member < std::ssize(call.entries); ++member) {
      const Entry& entry = call.entries[member];
      if (!entry.present) continue;
      hasher.Add(Mix(what, kEntry, entry.amount), member);
      hasher.AddClock(what, entry.clock, member);
    }
  }
}

class WindowHasher {
 public:
  WindowHasher(ContextId id, const Window& window, SymmetricHash& hasher)
      : id_(id), window_(window), hasher_(hasher) {}

  void Add() {
    fewest_fences_ = window_.sides.front().fences;
    for (const WindowMember& side : window_.sides)
      fewest_fences_ = std::min(fewest_fences_, side.fences);
    for (const WindowMember& side : window_.sides) {
      const int lock_all = side.lock_all ? 1 + (side.lock_all->nocheck ? 1 : 0) : 0;
      const int marks = (side.local_write ? 4 : 0) + (side.unfenced ? 8 : 0);
      hasher_.Add(Mix(kSide, id_, lock_all + marks + (side.fence_asserts << 4),
                      side.fences - fewest_fences_),
                  side.rank);
      AddActiveEpochs(side);
      if (side.locks > 0 || !window_.uncontended || hasher_.has_marks()) AddLocks(side);
    }
  }

 private:
  void AddBacklog(std::uint64_t name, const std::vector<Transfer>& backlog) {
    for (auto transfer = backlog.begin(); transfer != backlog.end(); ++transfer) {
      const Rank actor = transfer->access.place.rank;
      const auto place = std::count_if(backlog.begin(), transfer, [&](const Transfer& other) {
        return other.access.place.rank == actor;
      });
      const std::uint64_t what = Mix(name, kBacklog, id_, place,
                                     std::max<std::int64_t>(transfer->fence - fewest_fences_, 0));
      hasher_.Add(what, actor, transfer->access.kind.target);
      hasher_.AddClock(what, transfer->issued, actor, transfer->access.kind.target);
    }
  }

  void AddGroupEpoch(Topic topic, const GroupEpoch& epoch, Rank rank) {
    const std::uint64_t what = Mix(topic, id_, epoch.asserts);
    hasher_.Add(what, rank);
    for (const Member member : epoch.group) hasher_.Add(what, rank, member);
    if (topic == kExposure) hasher_.AddClock(what, epoch.clock, rank);
  }

  void AddActiveEpochs(const WindowMember& side) {
    if (side.fences > 0) hasher_.AddClock(Mix(kFence, id_), side.fence_clock, side.rank);
    AddBacklog(kFence, side.fence_backlog);
    if (side.exposure) AddGroupEpoch(kExposure, *side.exposure, side.rank);
    if (side.access) AddGroupEpoch(kAccess, *side.access, side.rank);
    for (const auto& [origin, of_origin] : side.origins) {
      if (of_origin.starts != of_origin.posts) {
        hasher_.Add(Mix(kOrigin, id_, of_origin.starts - of_origin.posts), side.rank, origin);
      }
      std::int64_t number = 0;
      for (const AccessEpoch& visit : of_origin.epochs) {
        const std::uint64_t what =
            Mix(kAccessEpoch, id_, number++, visit.nocheck, visit.completed.has_value());
        hasher_.Add(what, side.rank, origin);
        if (visit.completed) hasher_.AddClock(what, *visit.completed, side.rank, origin);
        AddBacklog(what, visit.backlog);
      }
    }
  }

  void AddLocks(const WindowMember& side) {
    const bool contended = !window_.uncontended;
    for (const auto& [target, link] : side.links) {
      if (!link.epoch && !side.lock_all) continue;
      const std::uint64_t name = Mix(kLink, id_);
      if (link.epoch)
        hasher_.Add(Mix(name, link.epoch->mode, link.epoch->nocheck), side.rank, target);
      if (!contended || (link.granted == 0 && !link.busy)) continue;
      const bool waiting = link.granted == 0;
      hasher_.Add(Mix(name, waiting, link.known, waiting && link.fetching, 0), side.rank, target);
      hasher_.AddClock(name, link.gate, side.rank, target);
      AddBacklog(name, link.backlog);
    }
    if (!contended) return;
    hasher_.AddClock(Mix(kLock, id_, 0), side.lock.history.shared.unlocks.clock(), side.rank);
    hasher_.AddClock(Mix(kLock, id_, 1), side.lock.history.exclusive.unlocks.clock(), side.rank);
  }

  ContextId id_;
  const Window& window_;
  SymmetricHash& hasher_;
  std::int64_t fewest_fences_ = 0;
};

void AddFiles(const Files& files, SymmetricHash& hasher) {
  for (const auto& [key, name] : files.names)
    hasher.Add(Mix(kFile, name.space, files.contents.at(name.contents).size), kNobody);
  for (const auto& [id, open] : files.open) {
    const std::uint64_t name = Mix(kFileHandle, files.names.at(open.name).space);
    hasher.Add(Mix(name, open.shared_pointer), kNobody);
    for (Member member = 0; member < std::ssize(open.handles); ++member) {
      const FileHandle& handle = open.handles[member];
      if (!handle.opened) continue;
      const FileView& view = handle.view;
      hasher.Add(Mix(name, view.displacement, view.tile.size(), view.extent, handle.pointer,
                     handle.atomic, handle.size_calls, handle.views > open.shared_views),
                 member);
      hasher.AddClock(name, handle.synced, member);
    }
  }
}

}  // namespace

// A flush completes the transfers of other threads that it knows of. Those that are complete at the
// origin pile up in a loop, and count only if the driver still has an access open for them.
void Executor::MarkMoments(SymmetricHash& hasher) const {
  if (state_.ranks.size() == state_.processes.size()) return;
  for (const auto& [id, window] : state_.windows) {
    for (const WindowMember& side : window.sides) {
      for (const auto& [target, link] : side.links) {
        for (const ThreadTransfer& transfer : link.by_threads) {
          if (transfer.local != kNoCompletion &&
              transfer.issued.rank >= std::ssize(state_.processes))
            hasher.Mark(transfer.issued);
        }
      }
    }
  }
}

void Executor::AddTo(SymmetricHash& hasher) const {
  for (const RankState& rank : state_.ranks) {
    hasher.AddClock(kClock, rank.clock, rank.place.rank);
    AddOperation(state_, hasher, kCall, rank.place.rank, rank.call);
  }
  AddQueuedSends(state_.messages, hasher);
  for (const auto& [id, context] : state_.contexts.live) AddCollectives(id, context, hasher);
  for (const auto& [id, window] : state_.windows) WindowHasher(id, window, hasher).Add();
  AddFiles(state_.files, hasher);
}

void Executor::AddRequestTo(SymmetricHash& hasher, std::uint64_t name, Rank actor,
                            Handle request) const {
  const auto& live = state_.ProcessOf(actor).handles.live;
  const auto object = live.find(request);
  if (object == live.end()) return;
  const Operation& operation = object->second.operation;
  const bool fetches = operation.fetches_from.window != kNoContext;
  hasher.Add(Mix(name, object->second.created.site), actor,
             fetches ? operation.fetches_from.target : kNobody);
  AddOperation(state_, hasher, name, actor, operation);
}

}  // namespace rmacheck::sim
