// What of a world goes into a hash: all that bears on what can yet happen, and no addresses,
// handles or counts of calls.
#include <algorithm>

#include "models/interpreter/fingerprint.h"
#include "models/interpreter/linearizability.h"

namespace rmacheck::model {
namespace {

using sim::Mix;

// clang-format off
enum Topic : std::uint64_t {
  kWorld = 100, kActor, kRegister, kBlock, kCall, kRequest, kThread, kPending, kCollective, kSignal,
  kEager, kElement, kFence,
};
// clang-format on

// An offset that does not depend on any actor's number, and the actor whose element it is in.
std::pair<std::int64_t, Rank> Locate(const ModelState& model, Pointer pointer) {
  if (!pointer.by_actor) return {pointer.offset, sim::kNobody};
  const Indexing& indexing = model.assumptions().symmetry.IndexingOf(
      model.actors[pointer.arena].blocks[pointer.slot].variable);
  return {indexing.Anonymous(pointer.offset), indexing.ActorAt(pointer.offset)};
}

void AddSpan(const ModelState& model, sim::SymmetricHash& hasher, std::uint64_t what, Rank holder,
             const Span& span) {
  if (!span.exists()) return hasher.Add(what, holder);
  const auto [offset, element] = Locate(model, span.start);
  what = Mix(what, span.start.slot, offset, span.size);
  if (span.pieces) {
    for (const ByteRange& piece : *span.pieces) what = Mix(what, piece.begin, piece.end);
  }
  hasher.Add(what, holder, span.start.arena, element);
}

// `element` is the actor whose element of the holder's array it is in.
void AddValue(const ModelState& model, sim::SymmetricHash& hasher, std::uint64_t what, Rank holder,
              Value value, Rank element = sim::kNobody) {
  if (value.tag == Tag::kPointer) {
    const Pointer pointer = Pointer::From(value.bits);
    const auto [offset, pointee] = Locate(model, pointer);
    hasher.Add(Mix(what, pointer.slot, offset), holder, pointer.arena, element);
    if (pointer.by_actor) hasher.Add(Mix(what, kElement), holder, pointee, element);
  } else if (value.tag == Tag::kActor) {
    hasher.Add(what, holder, static_cast<Rank>(value.bits), element);
  } else {
    hasher.Add(Mix(what, value.bits), holder);
  }
}

std::uint64_t AddContents(const ModelState& model, sim::SymmetricHash& hasher, std::uint64_t name,
                          Rank holder, const Contents* contents, const Indexing& indexing = {}) {
  if (contents == nullptr) return 0;
  const bool big_endian = model.program().info.big_endian;
  if (indexing.stride == 0) {
    const Contents::Summary& summary = contents->Summarise(big_endian);
    for (const auto& [position, value] : summary.references)
      AddValue(model, hasher, Mix(name, position), holder, value);
    return summary.hash;
  }
  Contents::Summary summary;
  indexing.ForEachElement({0, contents->size()}, [&](ByteRange bytes, Rank element) {
    summary.Build(contents->cells().subspan(bytes.begin, bytes.end - bytes.begin), big_endian);
    const std::int64_t offset = indexing.Anonymous(bytes.begin);
    hasher.Add(Mix(name, offset, summary.hash), holder, element);
    for (const auto& [position, value] : summary.references)
      AddValue(model, hasher, Mix(name, offset + position), holder, value, element);
  });
  return 0;
}

void AddActor(const ModelState& model, sim::SymmetricHash& hasher, Rank number) {
  const Actor& actor = model.actors[number];
  const bool active = model.IsActive(number);
  std::uint64_t hash = kActor;
  if (active) {
    hash = Mix(hash, actor.pc << 8 | static_cast<int>(actor.status), actor.request);
    for (const Register live : model.program().live[actor.pc]) {
      const Value value = actor.registers[live];
      if (value.tag == Tag::kPlain) {
        hash = Mix(hash, value.bits);
      } else {
        AddValue(model, hasher, Mix(kRegister, live), number, value);
      }
    }
  }
  if (actor.status == Status::kInCall && FamilyOf(actor.call.op) == Family::kEpoch) {
    hasher.Add(Mix(kCall, actor.call.object), number,
               NamesTarget(actor.call.op) ? static_cast<Rank>(actor.call.peer) : sim::kNobody);
  } else if (actor.status == Status::kInCall) {
    hash = Mix(hash, actor.call.offset, actor.call.size);
  }
  for (std::size_t slot = 0; slot < actor.requests.size(); ++slot) {
    if (actor.requests[slot] != kNullHandle)
      model.machine.AddRequestTo(hasher, Mix(kRequest, slot), number, actor.requests[slot]);
  }
  const bool finished = !active && model.in_bodies() && number < model.program().info.ranks;
  for (std::size_t slot = 0; slot < actor.blocks.size(); ++slot) {
    const Block& block = actor.blocks[slot];
    if (block.state == Block::State::kAbsent) continue;
    const bool forgotten = finished && !model.assumptions().of(block.variable).outlives_owner;
    const std::uint64_t contents =
        forgotten ? 0
                  : AddContents(model, hasher, kBlock + (slot << 8), number, block.contents.get(),
                                model.assumptions().symmetry.IndexingOf(block.variable));
    const std::uint64_t kind = std::uint64_t{slot} << 40 | std::uint64_t(block.variable) << 16 |
                               std::uint64_t(block.window + 1) << 3 | (block.attached ? 4 : 0) |
                               static_cast<int>(block.state);
    hash = Mix(hash, kind, contents + block.size);
  }
  if (number >= model.program().info.ranks && number < model.director())
    hasher.Add(kThread, number, model.ProcessOf(number));
  hasher.Add(hash, number);
}

// A put stands before the marks at its own moment, and after those of the moment before.
std::uint64_t HashOf(Precedence follows, Rank actor, const sim::SymmetricHash& hasher) {
  return Mix(hasher.OrdinalOf({actor, follows.fence}), hasher.OrdinalOf({actor, follows.put}),
             hasher.OrdinalOf({actor, follows.put - 1}));
}

void AddPendingTo(const ModelState& model, sim::SymmetricHash& hasher, std::size_t position) {
  const Pending& pending = model.pending[position];
  const Rank actor = pending.origin();
  const Family family = FamilyOf(pending.call->op);
  // The order of a rank's messages counts across its threads.
  const auto seniors =
      std::ranges::count_if(std::span(model.pending).first(position), [&](const Pending& other) {
        return other.origin() == actor ||
               (family == Family::kMessage && FamilyOf(other.call->op) == family &&
                model.ProcessOf(other.origin()) == model.ProcessOf(actor));
      });
  const std::uint64_t name =
      Mix(kPending, seniors, pending.label << 1 | (pending.receives ? 1 : 0));
  std::uint64_t hash =
      Mix(name, std::uint64_t(pending.request) << 34 | std::uint64_t{pending.unlanded} << 2 |
                    (pending.enabled ? 2 : 0) | (pending.begun ? 1 : 0));
  if (actor >= model.program().info.ranks && pending.target.exists())
    hash = Mix(hash, hasher.OrdinalOf(sim::EntryOf(pending.access.place)));
  if (const sim::Stamp start = PlaceAmongFences(model.program(), pending.access))
    hash = Mix(hash, hasher.OrdinalOf(start), HashOf(pending.follows, actor, hasher));
  if (pending.data)
    hash = Mix(hash, AddContents(model, hasher, name + 1, actor, pending.data.get()));
  if (pending.comparand)
    hash = Mix(hash, AddContents(model, hasher, name + 2, actor, pending.comparand.get()));
  if (pending.destination.exists()) AddSpan(model, hasher, name + 3, actor, pending.destination);
  if (family == Family::kMessage || family == Family::kCollective) {
    AddValue(model, hasher, Mix(name + 4, family == Family::kMessage ? pending.tag : 0), actor,
             pending.peer);
  }
  AddSpan(model, hasher, hash, actor, pending.target);
  if (pending.unlanded != 0) hasher.AddClock(name, pending.past, actor);
}

}  // namespace

int RequestOf(const ModelState& model, Rank actor, sim::CompletionGroup completion) {
  const auto& live = model.state().ProcessOf(actor).handles.live;
  const std::vector<Handle>& requests = model.actors[actor].requests;
  for (int slot = 0; slot < std::ssize(requests) && completion != sim::kNoCompletion; ++slot) {
    const auto object = live.find(requests[slot]);
    if (object != live.end() && object->second.operation.completion == completion) return slot + 1;
  }
  return 0;
}

void MarkMoments(const ModelState& model, sim::SymmetricHash& hasher) {
  model.machine.MarkMoments(hasher);
  for (const EagerAtomic& eager : model.eager_atomics) hasher.Mark(eager.issued);
  for (const Pending& pending : model.pending) {
    hasher.Mark(PlaceAmongFences(model.program(), pending.access));
    if (pending.origin() >= model.program().info.ranks && pending.target.exists())
      hasher.Mark(sim::EntryOf(pending.access.place));
  }
}

void AddTo(const ModelState& model, sim::SymmetricHash& hasher) {
  hasher.Add(
      Mix(kWorld, model.stage, model.outcome, (model.pruned ? 1 : 0) + (model.crashed ? 2 : 0),
          model.owed + (model.history ? model.history->hash : 0)),
      sim::kNobody);
  for (const EagerAtomic& eager : model.eager_atomics) {
    const Rank actor = eager.issued.rank;
    const std::uint64_t name =
        Mix(kEager, eager.label, hasher.OrdinalOf(eager.issued), eager.has_changed);
    AddSpan(model, hasher, name, actor, eager.target);
    if (!eager.has_changed) continue;
    AddValue(model, hasher, name, actor, eager.old);
    hasher.AddClock(name, eager.past, actor);
  }
  for (Rank actor = 0; actor <= model.director(); ++actor) AddActor(model, hasher, actor);
  for (Rank actor = 0; model.program().has_fences && actor < model.director(); ++actor)
    hasher.Add(Mix(kFence, HashOf(model.actors[actor].latest, actor, hasher)), actor);
  for (std::size_t position = 0; position < model.pending.size(); ++position)
    AddPendingTo(model, hasher, position);
  for (const CollectiveData& collective : model.collectives) {
    const auto context = model.state().contexts.live.find(collective.context);
    const std::int64_t first =
        context != model.state().contexts.live.end() ? context->second.first_number : 0;
    const std::uint64_t name = Mix(kCollective, collective.context, collective.number - first,
                                   collective.reduction, collective.scalar);
    for (Rank member = 0; member < std::ssize(collective.parts); ++member) {
      hasher.Add(
          Mix(name, AddContents(model, hasher, name, member, collective.parts[member].get())),
          member);
    }
  }
  for (const auto& [id, clock] : model.state().signals) {
    const Pointer pointer = Pointer::From(id);
    hasher.AddClock(Mix(kSignal, pointer.slot, pointer.offset), clock, pointer.arena);
  }
  model.machine.AddTo(hasher);
}

bool IsBehindAll(const ModelState& model, sim::Stamp moment, bool in_file) {
  for (Rank actor = 0; actor < model.director(); ++actor) {
    if (model.IsActive(actor) && !model.ClockOf(actor).Observes(moment)) return false;
  }
  bool behind = true;
  const auto check = [&](const sim::Clock& clock) { behind &= clock.Observes(moment); };
  for (const auto& [id, window] : model.state().windows) {
    if (!in_file && !model.pending.empty()) sim::ForEachBacklogClock(window, check);
  }
  for (const auto& [id, open] : model.state().files.open) {
    for (const sim::FileHandle& handle : open.handles) {
      if (in_file && handle.opened) check(handle.synced);
    }
  }
  return behind;
}

}  // namespace rmacheck::model
