#include "sim/calls/legality.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

#include "sim/files/file_legality.h"
#include "sim/messages/collectives.h"
#include "sim/rma/reduction.h"
#include "traces/basic_type.h"

namespace rmacheck::sim {
namespace {

using Verdict = std::optional<Illegality>;

constexpr bool IsSend(Op op) {
  return IsAnyOf(op, {Op::kSend, Op::kSsend, Op::kBsend, Op::kRsend, Op::kSendrecv,
                      Op::kSendrecvReplace, Op::kPsend});
}
constexpr bool NamesSource(Op op) {
  return IsAnyOf(
      op, {Op::kRecv, Op::kSendrecv, Op::kSendrecvReplace, Op::kProbe, Op::kMprobe, Op::kPrecv});
}
constexpr bool HasBuffers(Op op) {
  const Family family = FamilyOf(op);
  return family == Family::kMessage || family == Family::kCollective ||
         family == Family::kOneSided || family == Family::kFileAccess || family == Family::kLocal ||
         family == Family::kPartitioned;
}
constexpr bool Accumulates(Op op) {
  return IsAnyOf(op, {Op::kAccumulate, Op::kGetAccumulate, Op::kFetchAndOp});
}
// MPI 4.1, One-Sided Communications, "Assertions". Zero for a call that takes none.
constexpr std::int64_t AssertsOf(Op op) {
  if (op == Op::kWinFence)
    return flag::kNoStore | flag::kNoPut | flag::kNoPrecede | flag::kNoSucceed;
  if (op == Op::kWinPost) return flag::kNoCheck | flag::kNoStore | flag::kNoPut;
  return IsAnyOf(op, {Op::kWinStart, Op::kWinLock, Op::kWinLockAll}) ? flag::kNoCheck : 0;
}

struct Peers {
  std::int64_t count = 0;
  bool remote = false;
  bool of_team = false;
};

Peers PeersOf(Step& step) {
  const Membership own = UseCommunicator(step);
  const Group& group = *step.state.context(own.context).group;
  const MemberRange range = group.PeersOf(own.member);
  return {range.end - range.begin, group.inter(), IsShmem(step.event.form)};
}

Illegality NoSuchRank(const char* role, std::int64_t rank, Peers peers) {
  if (peers.of_team) {
    return {fmt::format("is given {} as its {}", rank, role),
            fmt::format("count within the team or active set, from 0 to {}", peers.count - 1)};
  }
  // Libraries give these constants different values, and a program may have computed one.
  const std::string name = rank == kAny        ? "MPI_ANY_SOURCE"
                           : rank == kProcNull ? "MPI_PROC_NULL"
                           : rank == kRoot     ? "MPI_ROOT"
                                               : std::to_string(rank);
  return {fmt::format("is given {} as its {}", name, role),
          fmt::format("give a rank of the {}, from 0 to {}",
                      peers.remote ? "remote group" : "communicator", peers.count - 1)};
}

Illegality Negative(const char* noun, std::int64_t value) {
  return {fmt::format("is given a negative {}, {}", noun, value),
          fmt::format("check how the {} is computed, and whether it overflows", noun)};
}

Verdict CheckCounts(Step& step) {
  const Event& event = step.event;
  std::int64_t least = std::min({event.count, event.result_count, event.target_count});
  if (event.details != nullptr) {
    for (const Part& part : event.details->sends) least = std::min(least, part.count);
    for (const Part& part : event.details->receives) least = std::min(least, part.count);
    for (const std::int64_t count : event.details->lengths) least = std::min(least, count);
  }
  return least < 0 ? Verdict(Negative("count", least)) : std::nullopt;
}

// Also of a call that moves nothing, since it failed or its peer is MPI_PROC_NULL.
Verdict CheckDatatypes(Step& step) {
  const Event& event = step.event;
  if ((event.count > 0 && event.type == kNullHandle) ||
      (event.result_count > 0 && event.result_type == kNullHandle) ||
      (FamilyOf(event.op) == Family::kOneSided && event.target_count > 0 &&
       event.target_type == kNullHandle)) {
    UseObject(step, kNullHandle, HandleKind::kDatatype);
  }
  return std::nullopt;
}

Verdict CheckDestination(Step& step) {
  const std::int64_t rank = step.event.peer;
  const Peers peers = PeersOf(step);
  if (rank == kProcNull || (rank >= 0 && rank < peers.count)) return std::nullopt;
  return NoSuchRank("destination", rank, peers);
}

Verdict CheckSource(Step& step) {
  const std::int64_t rank = step.event.source;
  const Peers peers = PeersOf(step);
  if (rank == kProcNull || rank == kAny || (rank >= 0 && rank < peers.count)) return std::nullopt;
  return NoSuchRank("source", rank, peers);
}

Verdict CheckRoot(Step& step) {
  const std::int64_t rank = step.event.peer;
  const Peers peers = PeersOf(step);
  if (rank >= 0 ? rank < peers.count : peers.remote && (rank == kRoot || rank == kProcNull))
    return std::nullopt;
  return NoSuchRank("root", rank, peers);
}

Verdict CheckTag(Step& step) {
  if (step.event.tag >= 0) return std::nullopt;
  return Illegality{fmt::format("is given a negative tag, {}", step.event.tag),
                    "a tag lies between 0 and MPI_TAG_UB; only a receive takes MPI_ANY_TAG"};
}

Verdict CheckReceiveTag(Step& step) {
  const std::int64_t tag = step.event.source_tag;
  return tag < 0 && tag != kAny ? Verdict(Negative("tag", tag)) : std::nullopt;
}

Verdict CheckIntracommunicator(Step& step) {
  if (!PeersOf(step).remote) return std::nullopt;
  return Illegality{"is given an intercommunicator", "merge it with MPI_Intercomm_merge first"};
}

// MPI 4.1, Collective Communication, "Predefined Reduction Operations".
Verdict CheckReduction(Step& step) {
  const Event& event = step.event;
  const auto reduction = static_cast<Reduction>(event.reduction);
  // Such a rank of an intercommunicator takes no part.
  if (reduction == Reduction::kUser || event.peer == kProcNull || IsShmem(event.form))
    return std::nullopt;
  if (reduction == Reduction::kNone || reduction == Reduction::kReplace ||
      reduction == Reduction::kNoOp) {
    return Illegality{fmt::format("does not allow {}", Name(reduction)),
                      "use a predefined reduction such as MPI_SUM, or one from MPI_Op_create",
                      true};
  }
  Handle type = event.count > 0          ? event.type
                : event.result_count > 0 ? event.result_type
                                         : kNullHandle;
  if (type >= kFirstUserHandle) {
    const Object& object = UseObject(step, type, HandleKind::kDatatype);
    // The one stands for a type that traces lack. A model's reduction may have any layout.
    if (object.predefined || step.state.has_accesses) return std::nullopt;
    return Illegality{fmt::format("does not allow {} on a derived datatype", Name(reduction)),
                      "give the basic type and a count, or an operator from MPI_Op_create", true};
  }
  if (!IsBasicType(type)) return std::nullopt;
  const BasicType& basic = BasicTypeOf(type);
  const Support support = SupportFor(reduction, basic);
  if (support == Support::kStandard) return std::nullopt;
  return Illegality{fmt::format("does not allow {} on {}", Name(reduction), basic.mpi_name),
                    "use a datatype that the operator is defined on", true,
                    support == Support::kCommon ? Severity::kWarning : Severity::kError};
}

// MPI 4.1, One-Sided Communications, "Accumulate Functions".
Verdict CheckAccumulation(Step& step) {
  const auto reduction = static_cast<Reduction>(step.event.reduction);
  if (reduction != Reduction::kUser && reduction != Reduction::kNone &&
      (reduction != Reduction::kNoOp || step.event.op != Op::kAccumulate)) {
    return std::nullopt;
  }
  return Illegality{fmt::format("does not allow {}", Name(reduction)),
                    "use a predefined reduction, or MPI_REPLACE"};
}

Verdict CheckAsserts(Step& step) {
  constexpr std::pair<std::int64_t, const char*> kNames[] = {
      {flag::kNoCheck, "MPI_MODE_NOCHECK"},
      {flag::kNoStore, "MPI_MODE_NOSTORE"},
      {flag::kNoPut, "MPI_MODE_NOPUT"},
      {flag::kNoPrecede, "MPI_MODE_NOPRECEDE"},
      {flag::kNoSucceed, "MPI_MODE_NOSUCCEED"}};
  const std::int64_t others = step.event.flags & ~AssertsOf(step.event.op);
  for (const auto& [bit, name] : kNames) {
    if ((others & bit) != 0) {
      return Illegality{fmt::format("does not take the assertion {}", name),
                        "remove it, and check the order of the arguments", true};
    }
  }
  return std::nullopt;
}

Verdict CheckSize(Step& step) {
  return step.event.size < 0 ? Verdict(Negative("size", step.event.size)) : std::nullopt;
}

Verdict CheckDisplacementUnit(Step& step) {
  if (step.event.unit > 0) return std::nullopt;
  return Illegality{fmt::format("is given a displacement unit of {}", step.event.unit),
                    "give the size of an element, or 1, also for an empty window", true};
}

struct Rule {
  bool (*applies_to)(Op);
  Verdict (*check)(Step&);
};

constexpr Rule kRules[] = {
    {HasBuffers, CheckCounts},
    {HasBuffers, CheckDatatypes},
    {IsSend, CheckDestination},
    {NamesSource, CheckSource},
    {HasRoot, CheckRoot},
    {[](Op op) { return IsSend(op) || op == Op::kCommCreateGroup; }, CheckTag},
    {NamesSource, CheckReceiveTag},
    {[](Op op) {
       return CreatesWindow(op) || IsAnyOf(op, {Op::kScan, Op::kExscan, Op::kFileOpen});
     },
     CheckIntracommunicator},
    {[](Op op) { return Reduces(op) || op == Op::kReduceLocal; }, CheckReduction},
    {Accumulates, CheckAccumulation},
    {[](Op op) { return AssertsOf(op) != 0; }, CheckAsserts},
    {[](Op op) {
       return CreatesWindow(op) ||
              IsAnyOf(op, {Op::kWinAttach, Op::kAllocMem, Op::kFileSetSize, Op::kFilePreallocate});
     },
     CheckSize},
    {[](Op op) { return CreatesWindow(op) && op != Op::kWinCreateDynamic; }, CheckDisplacementUnit},
    {[](Op op) { return op == Op::kFileOpen; }, CheckOpenMode},
    {NeedsFileMode, CheckModeAllows},
    {[](Op op) {
       return HasExplicitOffset(op) || IsAnyOf(op, {Op::kFileSeek, Op::kFileSeekShared});
     },
     CheckFileOffset},
    {[](Op op) { return op == Op::kFileSetView; }, CheckView},
    {[](Op op) { return FamilyOf(op) == Family::kFileAccess; }, CheckAccessFitsView},
};

// One bit for each rule that applies.
constexpr auto kRulesByOp = [] {
  static_assert(std::size(kRules) <= 32);
  std::array<std::uint32_t, kOpCount> rules{};
  for (int op = 0; op < kOpCount; ++op) {
    for (std::size_t rule = 0; rule < std::size(kRules); ++rule) {
      if (kRules[rule].applies_to(static_cast<Op>(op))) rules[op] |= 1U << rule;
    }
  }
  return rules;
}();

}  // namespace

void Forbid(Step& step, const Illegality& illegality) {
  if (!step.event.Has(flag::kErrorExpected)) {
    step.Report(Kind::kArgumentMisuse, step.place().name() + " " + illegality.what,
                illegality.advice, {}, illegality.severity);
  }
  if (!illegality.has_meaning) throw CallRefused();
}

bool CheckLegality(Step& step) {
  for (std::uint32_t left = kRulesByOp[static_cast<int>(step.event.op)]; left != 0;
       left &= left - 1) {
    if (const Verdict verdict = kRules[std::countr_zero(left)].check(step)) [[unlikely]] {
      Forbid(step, *verdict);
      return false;
    }
  }
  return true;
}

}  // namespace rmacheck::sim
