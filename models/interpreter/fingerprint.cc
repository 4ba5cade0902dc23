// What of a world goes into a sketch: all that bears on what can yet happen, and no addresses,
// handles or counts of calls.
#include <algorithm>

#include "models/interpreter/model_state.h"

namespace rmacheck::model {
namespace {

using sim::Mix;

// clang-format off
enum Topic : std::uint64_t {
  kWorld = 100, kActor, kRegister, kBlock, kCall, kRequest, kThread, kPending, kGathering, kSignal,
};
// clang-format on

std::uint64_t HashOfShape(const Span& span) {
  if (!span.exists()) return 0;
  std::uint64_t hash = Mix(span.start.slot, span.start.offset, span.size);
  if (span.pieces) {
    for (const ByteRange& piece : *span.pieces) hash = Mix(hash, piece.begin, piece.end);
  }
  return hash;
}

}  // namespace

void World::AddValue(sim::Sketch& sketch, std::uint64_t what, Rank holder, Value value) const {
  if (value.tag == Tag::kPointer) {
    const Pointer pointer = Pointer::From(value.bits);
    sketch.Add(Mix(what, pointer.slot, pointer.offset), holder, pointer.arena);
  } else if (value.tag == Tag::kActor) {
    sketch.Add(what, holder, static_cast<Rank>(value.bits));
  } else {
    sketch.Add(Mix(what, value.bits), holder);
  }
}

std::uint64_t World::AddContents(sim::Sketch& sketch, std::uint64_t name, Rank holder,
                                 const Contents* contents) const {
  if (contents == nullptr) return 0;
  const Contents::Summary& summary = contents->Summarise(program().info.big_endian);
  for (const auto& [position, value] : summary.references)
    AddValue(sketch, Mix(name, position), holder, value);
  return summary.hash;
}

void World::AddActor(sim::Sketch& sketch, Rank number) const {
  const Actor& actor = actors_[number];
  const bool active = IsActive(number);
  std::uint64_t hash = kActor;
  if (active) {
    hash = Mix(hash, actor.pc << 8 | static_cast<int>(actor.status), actor.request);
    for (const Register live : program().live[actor.pc]) {
      const Value value = actor.registers[live];
      if (value.tag == Tag::kPlain) {
        hash = Mix(hash, value.bits);
      } else {
        AddValue(sketch, Mix(kRegister, live), number, value);
      }
    }
  }
  if (actor.status == Status::kInCall && FamilyOf(actor.call.op) == Family::kEpoch) {
    const bool has_target = NamesTarget(actor.call.op);
    sketch.Add(Mix(kCall, actor.call.object), number,
               has_target ? static_cast<Rank>(actor.call.peer) : sim::kNobody);
  } else if (actor.status == Status::kInCall) {
    hash = Mix(hash, actor.call.offset, actor.call.size);
  }
  for (std::size_t slot = 0; slot < actor.requests.size(); ++slot) {
    if (actor.requests[slot] != kNullHandle)
      machine_.AddRequestTo(sketch, Mix(kRequest, slot), number, actor.requests[slot]);
  }
  const bool finished = !active && in_bodies() && number < program().info.ranks;
  for (std::size_t slot = 0; slot < actor.blocks.size(); ++slot) {
    const Block& block = actor.blocks[slot];
    if (block.state == Block::State::kAbsent) continue;
    const bool forgotten = finished && !assumptions().of(block.variable).outlives_owner;
    const std::uint64_t contents =
        forgotten ? 0 : AddContents(sketch, kBlock + (slot << 8), number, block.contents.get());
    const std::uint64_t kind = std::uint64_t{slot} << 40 | std::uint64_t(block.variable) << 16 |
                               std::uint64_t(block.window + 1) << 3 | (block.attached ? 4 : 0) |
                               static_cast<int>(block.state);
    hash = Mix(hash, kind, contents + block.size);
  }
  if (number >= program().info.ranks && number < director())
    sketch.Add(kThread, number, ProcessOf(number));
  sketch.Add(hash, number);
}

void World::AddPendingTo(sim::Sketch& sketch, std::size_t position) const {
  const Pending& pending = pending_[position];
  const Rank actor = pending.actor;
  const Family family = FamilyOf(pending.call->op);
  // The order of a rank's messages counts across its threads.
  const auto seniors =
      std::ranges::count_if(std::span(pending_).first(position), [&](const Pending& other) {
        return other.actor == actor ||
               (family == Family::kMessage && FamilyOf(other.call->op) == family &&
                ProcessOf(other.actor) == ProcessOf(actor));
      });
  const std::uint64_t name =
      Mix(kPending, seniors, pending.label << 1 | (pending.receives ? 1 : 0));
  std::uint64_t hash = Mix(name,
                           pending.request << 10 | pending.unlanded << 2 |
                               (pending.enabled ? 2 : 0) | (pending.begun ? 1 : 0),
                           HashOfShape(pending.target));
  if (actor >= program().info.ranks && pending.target.exists())
    hash = Mix(hash, sketch.OrdinalOf({actor, sim::EnterTick(pending.index)}));
  if (pending.data) hash = Mix(hash, AddContents(sketch, name + 1, actor, pending.data.get()));
  if (pending.comparand)
    hash = Mix(hash, AddContents(sketch, name + 2, actor, pending.comparand.get()));
  if (pending.destination.exists())
    sketch.Add(Mix(name + 3, HashOfShape(pending.destination)), actor,
               pending.destination.start.arena);
  if (family == Family::kMessage || family == Family::kCollective) {
    AddValue(sketch, Mix(name + 4, family == Family::kMessage ? pending.tag : 0), actor,
             pending.peer);
  }
  sketch.Add(hash, actor, pending.target.start.arena);
  if (pending.unlanded != 0) sketch.AddClock(name, pending.past, actor);
}

void World::MarkMoments(sim::Sketch& sketch) const {
  machine_.MarkMoments(sketch);
  for (const Pending& pending : pending_) {
    if (pending.actor >= program().info.ranks && pending.target.exists())
      sketch.Mark({pending.actor, sim::EnterTick(pending.index)});
  }
}

void World::AddTo(sim::Sketch& sketch) const {
  sketch.Add(Mix(kWorld, stage_, outcome_, pruned_), sim::kNobody);
  for (Rank actor = 0; actor <= director(); ++actor) AddActor(sketch, actor);
  for (std::size_t position = 0; position < pending_.size(); ++position)
    AddPendingTo(sketch, position);
  for (const Gathering& gathering : gatherings_) {
    const auto context = state().contexts.live.find(gathering.context);
    const std::int64_t first =
        context != state().contexts.live.end() ? context->second.first_number : 0;
    const std::uint64_t name = Mix(kGathering, gathering.context, gathering.number - first,
                                   gathering.reduction, gathering.scalar);
    for (Rank member = 0; member < std::ssize(gathering.parts); ++member) {
      sketch.Add(Mix(name, AddContents(sketch, name, member, gathering.parts[member].get())),
                 member);
    }
  }
  for (const auto& [id, clock] : state().signals) {
    const Pointer pointer = Pointer::From(id);
    sketch.AddClock(Mix(kSignal, pointer.slot, pointer.offset), clock, pointer.arena);
  }
  machine_.AddTo(sketch);
}

}  // namespace rmacheck::model
