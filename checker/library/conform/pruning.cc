#include "checker/library/conform/pruning.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <tuple>

#include "checker/library/conform/builder.h"
#include "checker/library/conform/communication.h"
#include "checker/library/conform/lowering.h"

namespace rmacheck::conform {
namespace {

enum class Group : std::uint8_t { kTransfer, kLook, kObject, kEpoch, kCollective, kMessage };

// Events with equal keys form a cut.
using Key = std::tuple<Group, Handle, std::int64_t, std::int64_t, std::int64_t>;

class Keys {
 public:
  std::vector<Key> Of(const Event& event, std::int64_t position) {
    std::vector<Key> keys;
    const Family family = FamilyOf(event.op);
    const bool creates =
        family == Family::kWindow || family == Family::kCommunicator || event.op == Op::kFileOpen;
    const Handle object = creates && event.created != kNullHandle ? event.created : event.object;
    if (object >= kFirstUserHandle && family != Family::kHandle && family != Family::kCompletion) {
      keys.emplace_back(Group::kObject, object, 0, 0, 0);
    }
    if (family == Family::kMessage) AddMessageKeys(event, keys);
    if (const std::optional<Key> key = OwnKey(event, position)) keys.push_back(*key);
    return keys;
  }

 private:
  // How many like it the rank has made before.
  std::int64_t Ordinal(const Event& event, std::int64_t peer = 0) {
    return counts_[{event.rank, event.op, event.form, event.object, peer}]++;
  }

  // Each envelope has a tag of its own, except for the messages that only keep order. All messages
  // can also go at once, as those of a ring have to.
  void AddMessageKeys(const Event& event, std::vector<Key>& keys) {
    const auto add = [&](std::int64_t tag, std::int64_t from, std::int64_t to, bool sends) {
      if (tag != 0) from = to = 0;
      keys.emplace_back(Group::kMessage, tag, from, to, messages_[{tag, from, to, sends}]++);
      if (tag != 0) keys.emplace_back(Group::kMessage, -1, 0, 0, 0);
    };
    if (HasSend(event)) add(event.tag, event.rank, event.peer, true);
    if (HasReceive(event)) add(event.source_tag, event.source, event.rank, false);
  }

  std::optional<Key> OwnKey(const Event& event, std::int64_t position) {
    const auto op = static_cast<std::int64_t>(event.op);
    if (Locks(event.op) || Unlocks(event.op)) {
      const std::int64_t target = NamesTarget(event.op) ? event.peer : -1;
      return Key(Group::kEpoch, event.object, event.rank, target, Ordinal(event, target));
    }
    if (IsPassiveTarget(event.op) || event.op == Op::kFileHolds || event.op == Op::kStore)
      return Key(Group::kLook, 0, position, 0, 0);
    if (FamilyOf(event.op) == Family::kCollective) {
      return Key(Group::kCollective, event.object, op, Ordinal(event),
                 static_cast<std::int64_t>(event.form));
    }
    switch (event.op) {
      case Op::kWinPost:
      case Op::kWinStart:
      case Op::kWinComplete:
      case Op::kWinWait:
        return Key(Group::kEpoch, event.object, -1, -1, Ordinal(event));
      case Op::kHolds:
        // A rank looks at all its windows at once.
        if (latest_look_[event.rank].second + 1 != position)
          latest_look_[event.rank].first = position;
        latest_look_[event.rank].second = position;
        return Key(Group::kLook, 0, latest_look_[event.rank].first, 0, 0);
      case Op::kWinFence:
      case Op::kFileSync:
      case Op::kFileSetView:
      case Op::kFileSetAtomicity:
      case Op::kFileSetSize:
        return Key(Group::kCollective, event.object, op, Ordinal(event), 0);
      default:
        return TransferKey(event, position);
    }
  }

  std::optional<Key> TransferKey(const Event& event, std::int64_t position) {
    const Family family = FamilyOf(event.op);
    if (IsCollectiveAccess(event.op)) {
      const bool split = event.form == Form::kSplitBegin || event.form == Form::kSplitEnd;
      return Key(Group::kTransfer, event.object, Ordinal(event),
                 static_cast<std::int64_t>(event.op),
                 split ? -1 : static_cast<std::int64_t>(event.form));
    }
    if (family == Family::kOneSided || family == Family::kFileAccess)
      return Key(Group::kTransfer, 0, position, 0, 0);
    return std::nullopt;
  }

  std::map<std::tuple<Rank, Op, Form, Handle, std::int64_t>, std::int64_t> counts_;
  std::map<std::tuple<std::int64_t, std::int64_t, std::int64_t, bool>, std::int64_t> messages_;
  std::map<Rank, std::pair<std::int64_t, std::int64_t>> latest_look_;  // its first and last event
};

// The barriers that keep a file's writing and reading without MPI apart from MPI's.
Cut BarriersAroundFiles(const Program& program) {
  Cut barriers;
  std::map<Rank, std::size_t> previous;
  for (std::size_t position = 0; position < program.events.size(); ++position) {
    const Event& event = program.events[position];
    const auto [before, first] = previous.try_emplace(event.rank, position);
    const Op op_before = program.events[before->second].op;
    if (event.op == Op::kBarrier && op_before == Op::kFileClose) barriers.insert(position);
    if (event.op == Op::kFileOpen && op_before == Op::kBarrier) barriers.insert(before->second);
    before->second = position;
  }
  return barriers;
}

void DropUnused(Program& program) {
  std::set<Handle> made;
  std::set<Handle> used;
  for (auto event = program.events.rbegin(); event != program.events.rend(); ++event) {
    made.insert(event->created);
    if (FamilyOf(event->op) == Family::kDatatype && !used.contains(event->created)) continue;
    used.insert({event->type, event->target_type, event->result_type});
    used.insert(event->more().handles.begin(), event->more().handles.end());
  }
  std::erase_if(program.events, [&](const Event& event) {
    if (FamilyOf(event.op) == Family::kDatatype) return !used.contains(event.created);
    if (FamilyOf(event.op) == Family::kHandle) return !used.contains(event.object);
    return FamilyOf(event.op) == Family::kCompletion && !made.contains(event.object);
  });
  std::set<std::pair<Rank, std::int64_t>> results;
  for (const auto& [event, buffer] : Lower(program).results)
    results.emplace(program.events[event].rank, buffer.begin());
  std::erase_if(program.events, [&](const Event& event) {
    return event.op == Op::kLoad && !results.contains({event.rank, event.address});
  });
}

}  // namespace

std::vector<Cut> PossibleCuts(const Program& program) {
  std::map<Key, Cut> cuts;
  Keys keys;
  for (std::size_t position = 0; position < program.events.size(); ++position) {
    for (const Key& key : keys.Of(program.events[position], static_cast<std::int64_t>(position)))
      cuts[key].insert(position);
  }
  const Cut kept = BarriersAroundFiles(program);
  std::erase_if(cuts, [&](const auto& entry) {
    return std::get<Group>(entry.first) == Group::kCollective &&
           kept.contains(*entry.second.begin());
  });
  std::vector<std::pair<Group, Cut>> ordered;
  ordered.reserve(cuts.size());
  for (auto& [key, cut] : cuts) ordered.emplace_back(std::get<Group>(key), std::move(cut));
  std::ranges::sort(ordered);
  std::vector<Cut> list;
  list.reserve(ordered.size());
  for (auto& [group, cut] : ordered) list.push_back(std::move(cut));
  return list;
}

std::optional<Program> Prune(const Program& program, const Cut& cut) {
  Program rest{.ranks = program.ranks,
               .repeats = program.repeats,
               .patience_seconds = program.patience_seconds};
  for (std::size_t position = 0; position < program.events.size(); ++position) {
    if (!cut.contains(position)) rest.events.push_back(program.events[position]);
  }
  try {
    DropUnused(rest);
  } catch (const std::out_of_range&) {
    return std::nullopt;
  }
  return IsLegal(rest) ? std::optional(std::move(rest)) : std::nullopt;
}

}  // namespace rmacheck::conform
