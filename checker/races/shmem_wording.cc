#include "checker/races/shmem_wording.h"

#include <fmt/format.h>

#include "traces/basic_type.h"

namespace rmacheck {
namespace {

using sim::Access;

// What other PEs write for a collective call of this one (rule 54).
bool IsWrittenByOthers(const Access& access) {
  return access.kind.role == sim::Role::kTarget && IsCollective(access.place.op);
}

bool IsOperation(const Access& access) {
  return IsShmem(access.place.form) && FamilyOf(access.place.op) == Family::kOneSided;
}

// A fence cannot help unless both are puts or atomics on their way to one PE.
bool CanBeFenced(const Access& first, const Access& second) {
  return first.deliveries.fence != 0 && IsOperation(second) && second.place.op != Op::kGet &&
         first.kind.role == sim::Role::kTarget && second.kind.role == sim::Role::kTarget;
}

}  // namespace

std::string MessageForShmem(const Race& race) {
  const Access& first = race.earlier.access;
  const Access& call = race.later;
  if (!IsWrittenByOthers(call) || race.conflict.kind != sim::Kind::kRmaRace) return {};
  return fmt::format(
      "another PE may enter {} and write {}'s destination or pSync array while {}'s {} still uses "
      "it",
      call.place.name(), call.place.who(), first.place.who(), first.place.name());
}

std::string AdviceForShmem(const Race& race) {
  const Access& first = race.earlier.access;
  const Access& second = race.later;
  const auto is_of_shmem = [](const Access& access) {
    return IsShmem(access.place.form) ||
           (access.place.is_pe && FamilyOf(access.place.op) == Family::kMemory);
  };
  if (!is_of_shmem(first) || !is_of_shmem(second) || first.place.SameCall(second.place)) return {};
  if (IsWrittenByOthers(second)) {
    return "a collective call is no barrier: put shmem_barrier_all before it, or alternate between "
           "two sets of arrays";
  }
  const std::string name = first.place.name();
  if (first.kind.Has(sim::trait::kAtomic) && second.kind.Has(sim::trait::kAtomic)) {
    return "atomics exclude each other only with one type and on teams of one origin, and signals "
           "only other signals of their operator; use the same, or synchronise between them";
  }
  const bool same_pe = first.place.process == second.place.process;
  if (!IsOperation(first)) {
    if (same_pe && first.place.rank != second.place.rank) return {};
    return fmt::format(
        "put shmem_barrier_all between them, or tell the other PE by a flag once the {} is over",
        name);
  }
  if (first.place.rank == second.place.rank) {
    return CanBeFenced(first, second)
               ? "put shmem_fence between them, on their context: program order alone does not "
                 "deliver them in order"
               : fmt::format("complete the {} first, with shmem_quiet on its context", name);
  }
  if (race.last_order >= sim::EnterTick(first.place.index)) {
    return fmt::format(
        "complete the {} with shmem_quiet on its context before telling {}; shmem_fence will do "
        "before a flag at the same PE",
        name, second.place.who());
  }
  return "put shmem_barrier_all between them, or wait for a flag that follows a shmem_quiet, or "
         "put both under one lock";
}

std::string DescribeShmemAtomic(const Access& access) {
  const sim::AccessKind& kind = access.kind;
  const char* const what = kind.Has(sim::trait::kAnyOperator)  ? "an atomic"
                           : kind.reduction == Reduction::kSum ? "a signal that adds"
                                                               : "a signal that sets";
  return fmt::format("{} on {}{}", what, BasicTypeOf(kind.basic_type).name,
                     kind.Has(sim::trait::kOfSharedTeam) ? ", through SHMEM_TEAM_SHARED" : "");
}

}  // namespace rmacheck
