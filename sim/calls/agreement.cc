#include "sim/calls/agreement.h"

#include <fmt/format.h>

#include <string>

#include "sim/calls/signatures.h"
#include "sim/core/step.h"
#include "sim/files/file_legality.h"
#include "sim/messages/collectives.h"
#include "sim/rma/reduction.h"
#include "traces/basic_type.h"

namespace rmacheck::sim {
namespace {

std::string DescribeMode(std::int64_t flags) {
  constexpr std::pair<std::int64_t, const char*> kNames[] = {
      {flag::kCreate, "CREATE"},         {flag::kExclusive, "EXCL"},
      {flag::kAppend, "APPEND"},         {flag::kDeleteOnClose, "DELETE_ON_CLOSE"},
      {flag::kSequential, "SEQUENTIAL"}, {flag::kUniqueOpen, "UNIQUE_OPEN"}};
  std::string mode = (flags & flag::kReadOnly) != 0    ? "MPI_MODE_RDONLY"
                     : (flags & flag::kWriteOnly) != 0 ? "MPI_MODE_WRONLY"
                                                       : "MPI_MODE_RDWR";
  for (const auto& [bit, name] : kNames) {
    if ((flags & bit) != 0) mode += fmt::format(" | MPI_MODE_{}", name);
  }
  return mode;
}

std::string DescribeSeek(const Event& seek) {
  return fmt::format("{} from {}", seek.offset,
                     seek.Has(flag::kFromCurrent) ? "MPI_SEEK_CUR"
                     : seek.Has(flag::kFromEnd)   ? "MPI_SEEK_END"
                                                  : "MPI_SEEK_SET");
}

// An argument that is the same on every rank.
struct Setting {
  bool (*applies_to)(Op);
  const char* plural;
  bool (*same)(const Event&, const Event&);
  std::string (*describe)(const Event&);
};

template <Op... kOps>
constexpr bool Is(Op op) {
  return ((op == kOps) || ...);
}
template <std::int64_t kMask>
bool SameFlags(const Event& a, const Event& b) {
  return ((a.flags ^ b.flags) & kMask) == 0;
}
template <auto kField>
bool Same(const Event& a, const Event& b) {
  return a.*kField == b.*kField;
}
bool SameText(const Event& a, const Event& b) { return a.more().text == b.more().text; }
std::string TextOf(const Event& event) { return event.more().text; }

// MPI 4.1, Collective Communication, "Reduce", and the descriptions of the calls in I/O.
constexpr Setting kSettings[] = {
    {Reduces, "operators", Same<&Event::reduction>,
     [](const Event& event) { return std::string(Name(static_cast<Reduction>(event.reduction))); }},
    {Is<Op::kShmemMalloc>, "sizes", Same<&Event::size>,
     [](const Event& event) { return std::to_string(event.size); }},
    {Is<Op::kShmemMalloc>, "alignments", Same<&Event::unit>,
     [](const Event& event) { return std::to_string(event.unit); }},
    {Is<Op::kFileOpen>, "files", SameText, TextOf},
    {Is<Op::kFileOpen>, "modes", SameFlags<kFileModes>,
     [](const Event& event) { return DescribeMode(event.flags); }},
    {Is<Op::kFileSetSize, Op::kFilePreallocate>, "sizes", Same<&Event::size>,
     [](const Event& event) { return std::to_string(event.size); }},
    {Is<Op::kFileSetAtomicity>, "flags", SameFlags<flag::kAtomic>,
     [](const Event& event) { return std::string(event.Has(flag::kAtomic) ? "true" : "false"); }},
    {Is<Op::kFileSeekShared>, "offsets", Same<&Event::offset>, DescribeSeek},
    {Is<Op::kFileSeekShared>, "offsets", SameFlags<flag::kFromCurrent | flag::kFromEnd>,
     DescribeSeek},
    {Is<Op::kFileSetView>, "data representations", SameText, TextOf},
};

bool HasAmountForEachPair(Op op) {
  return IsAnyOf(op, {Op::kGatherv, Op::kScatterv, Op::kAllgatherv, Op::kAlltoallv, Op::kAlltoallw,
                      Op::kNeighborAllgather, Op::kNeighborAllgatherv, Op::kNeighborAlltoall,
                      Op::kNeighborAlltoallv, Op::kNeighborAlltoallw});
}

class Comparison {
 public:
  Comparison(Step& step, Membership membership, std::int64_t number)
      : step_(step),
        event_(step.event),
        member_(membership.member),
        group_(*step.state.context(membership.context).group),
        peers_(group_.PeersOf(member_)),
        collective_(step.state.context(membership.context).at(number)),
        agreement_(collective_.agreement) {}

  void Run() {
    if (HasRoot(event_.op)) CompareRoots();
    agreement_.settled |= event_.Has(flag::kErrorExpected);
    // A persistent call was compared when it was made.
    if (agreement_.settled || step_.place().op == Op::kStart) return;
    // In an intercommunicator, the other arguments of such a rank mean nothing.
    if (event_.peer != kProcNull) CompareSettings();
    if (FamilyOf(event_.op) != Family::kCollective || event_.op == Op::kCollect) return;
    HasAmountForEachPair(event_.op) ? ComparePairs() : CompareWithCommonAmount();
  }

 private:
  void Report(std::string message, std::string advice, Location earlier, Location later,
              Severity severity = Severity::kError) {
    if (agreement_.settled) return;
    agreement_.settled = severity == Severity::kError;
    Finding finding{.kind = Kind::kCollectiveMismatch,
                    .severity = severity,
                    .message = std::move(message),
                    .advice = std::move(advice),
                    .sides = {std::move(earlier), std::move(later)}};
    step_.observer.Found(finding);
  }

  void ReportDifferent(const char* plural, const CallInstance& other, const std::string& theirs,
                       const std::string& mine, Severity severity = Severity::kError) {
    Report(fmt::format("{}s {} and {} give {} different {}, {} and {}", other.noun(), other.process,
                       step_.process.rank, step_.place().name(), plural, theirs, mine),
           fmt::format("give it the same on every {}", other.noun()), {other, "has " + theirs},
           step_.Here("has " + mine), severity);
  }

  void CompareRoots() {
    if (event_.peer == kProcNull) return;
    const Member root = event_.peer == kRoot ? member_ : group_.Peer(member_, event_.peer);
    if (!agreement_.root) agreement_.root = {root, step_.place()};
    const auto& [theirs, place] = *agreement_.root;
    if (root == theirs) return;
    const auto describe = [&](Member member) {
      return group_.inter() ? fmt::format("rank {} of MPI_COMM_WORLD", group_.rank(member))
                            : std::to_string(member);
    };
    agreement_.settled = false;
    ReportDifferent("roots", place, describe(theirs), describe(root));
    throw RunDiverged("the collective calls do not match");
  }

  void CompareSettings() {
    for (const Setting& setting : kSettings) {
      if (!setting.applies_to(event_.op)) continue;
      if (agreement_.first == nullptr) {
        agreement_.first = std::make_shared<const Event>(event_);
        agreement_.first_place = step_.place();
      } else if (!setting.same(*agreement_.first, event_)) {
        ReportDifferent(setting.plural, agreement_.first_place, setting.describe(*agreement_.first),
                        setting.describe(event_));
      }
    }
    // On an intercommunicator, each group divides the result in its own way.
    if (event_.op == Op::kReduceScatter && !group_.inter()) CompareCounts();
  }

  void CompareCounts() {
    const std::vector<std::int64_t>& theirs = agreement_.first->more().lengths;
    const std::vector<std::int64_t>& mine = event_.more().lengths;
    for (std::size_t rank = 0; rank < mine.size() && rank < theirs.size(); ++rank) {
      if (mine[rank] == theirs[rank]) continue;
      return ReportDifferent("counts", agreement_.first_place,
                             fmt::format("{} for rank {}", theirs[rank], rank),
                             std::to_string(mine[rank]));
    }
  }

  // Of one out of `shares` equal parts. Nothing for a buffer that the call does not have.
  [[nodiscard]] std::optional<Amount> AmountOf(std::int64_t count, Handle handle, bool sent,
                                               std::int64_t shares = 1) const {
    Amount amount{.place = step_.place(), .sent = sent, .count = count};
    if (IsBasicType(handle)) {
      amount.type = {std::shared_ptr<void>(), &PredefinedDatatype(handle)};
    } else if (const auto object = step_.process.handles.live.find(handle);
               object != step_.process.handles.live.end()) {
      amount.type = object->second.datatype;
    }
    if (amount.type == nullptr || __builtin_mul_overflow(amount.type->size, count, &amount.bytes))
      return std::nullopt;
    amount.divides = amount.bytes % shares == 0;
    amount.bytes /= shares;
    return amount;
  }

  static std::string Describe(const Amount& amount, const std::string& what) {
    return fmt::format("{} {}", amount.sent ? "sends" : "expects", what);
  }

  void Compare(const Amount& earlier, const Amount& later) {
    const auto report = [&](const char* plural, const std::string& theirs, const std::string& mine,
                            Severity severity) {
      Report(fmt::format("{} is given different {}: {} {} where {} {}", step_.place().name(),
                         plural, earlier.place.who(), Describe(earlier, theirs), later.place.who(),
                         Describe(later, mine)),
             IsShmem(event_.form) ? "give it the same type and number of elements on every PE"
                                  : "unlike in a message, both sides must give exactly the same "
                                    "sequence of basic types, and "
                                    "a count is that for one rank",
             {earlier.place, Describe(earlier, theirs)}, {later.place, Describe(later, mine)},
             severity);
    };
    if (earlier.bytes != later.bytes || !earlier.divides || !later.divides) {
      const auto size = [](const Amount& amount) {
        return fmt::format("{}{} bytes", amount.divides ? "" : "over ", amount.bytes);
      };
      return report("amounts", size(earlier), size(later), Severity::kError);
    }
    if (earlier.bytes == 0 || earlier.type == nullptr || later.type == nullptr ||
        earlier.type == later.type)
      return;
    const auto difference =
        CompareSignatures(*earlier.type, earlier.count, *later.type, later.count);
    if (!difference || difference->received == kNullHandle) return;
    // An operator computes on the type that it is given, so bytes cannot stand for another.
    const bool harmless = Reduces(event_.op)
                              ? HaveSameValues(difference->sent, difference->received)
                              : KeepsValues(difference->sent, difference->received);
    report("types", std::string(BasicTypeOf(difference->sent).mpi_name),
           std::string(BasicTypeOf(difference->received).mpi_name),
           harmless ? Severity::kWarning : Severity::kError);
  }

  void CompareWithCommonAmount() {
    const Op op = event_.op;
    const std::int64_t peers = peers_.end - peers_.begin;
    const auto give = [&](const std::optional<Amount>& amount, int sending_side) {
      if (!amount) return;
      // Both groups of an intercommunicator reduce vectors of one length.
      std::optional<Amount>& common = agreement_.common[Reduces(op) ? 0 : sending_side];
      if (common) return Compare(*common, *amount);
      common = amount;
    };
    const int side = group_.side(member_);
    const bool spreads = op == Op::kScatter || op == Op::kAlltoall;
    const bool collects = IsAnyOf(op, {Op::kGather, Op::kAllgather, Op::kAlltoall});
    give(AmountOf(event_.count, event_.type, true, spreads ? peers : 1), side);
    if (op == Op::kReduceScatter || op == Op::kReduceScatterBlock) return;
    give(AmountOf(event_.result_count, event_.result_type, false, collects ? peers : 1),
         group_.inter() ? 1 - side : 0);
  }

  // By peer, and whether this rank sends. A peer that is not listed has nothing.
  using Amounts = std::map<std::pair<Member, bool>, Amount>;

  void Add(Amounts& amounts, Member peer, const std::optional<Amount>& amount) const {
    if (!amount || amount->bytes == 0) return;
    const auto [entry, fresh] = amounts.try_emplace({peer, amount->sent}, *amount);
    if (fresh) return;
    // A topology may have several edges between two ranks, of which only the sum is compared.
    entry->second.type = nullptr;
    entry->second.bytes = CheckedRange(entry->second.bytes, amount->bytes).end;
  }

  [[nodiscard]] Amounts OwnAmounts() const {
    const Op op = event_.op;
    const bool in_place = event_.Has(flag::kInPlace);
    Amounts amounts;
    std::optional<Amount> sent = AmountOf(event_.count, event_.type, true);
    for (const Part& part : event_.more().sends)
      Add(amounts, group_.Peer(member_, part.peer), AmountOf(part.count, part.type, true));
    for (const Part& part : event_.more().receives) {
      const Member peer = group_.Peer(member_, part.peer);
      Add(amounts, peer, AmountOf(part.count, part.type, false));
      if (in_place && (op == Op::kAlltoallv || op == Op::kAlltoallw))
        Add(amounts, peer, AmountOf(part.count, part.type, true));
      if (in_place && op == Op::kAllgatherv && peer == member_)
        sent = AmountOf(part.count, part.type, true);
    }
    if (op == Op::kAllgatherv && sent && sent->bytes > 0) {
      for (Member peer = peers_.begin; peer < peers_.end; ++peer) Add(amounts, peer, sent);
    } else if (HasRoot(op) && event_.peer >= 0) {
      Add(amounts, group_.Peer(member_, event_.peer),
          op == Op::kGatherv ? sent : AmountOf(event_.result_count, event_.result_type, false));
    }
    return amounts;
  }

  void ComparePairs() {
    Amounts own = OwnAmounts();
    agreement_.entered.resize(group_.size());
    agreement_.entered[member_] = step_.place();
    Agreement::Unpaired& unpaired = agreement_.unpaired;
    for (auto theirs = unpaired.lower_bound({member_, 0, false});
         theirs != unpaired.end() && std::get<0>(theirs->first) == member_;
         theirs = unpaired.erase(theirs)) {
      const auto [self, peer, sends] = theirs->first;
      const auto mine = own.extract({peer, !sends});
      Compare(theirs->second,
              mine ? mine.mapped() : Amount{.place = step_.place(), .sent = !sends});
    }
    for (const auto& [key, mine] : own) {
      const auto [peer, sends] = key;
      if (peer == member_) {
        const auto other = own.find({peer, !sends});
        if (sends || other == own.end())
          Compare(mine, other != own.end() ? other->second
                                           : Amount{.place = step_.place(), .sent = !sends});
      } else if (collective_.entries[peer].present) {
        Compare({.place = agreement_.entered[peer], .sent = !sends}, mine);
      } else {
        unpaired.emplace(std::tuple(peer, member_, sends), mine);
      }
    }
  }

  Step& step_;
  const Event& event_;
  const Member member_;
  const Group& group_;
  const MemberRange peers_;
  Collective& collective_;
  Agreement& agreement_;
};

}  // namespace

void CheckAgreement(Step& step, Membership membership, std::int64_t number) {
  const Family family = FamilyOf(step.event.op);
  if ((family == Family::kCollective && step.event.op != Op::kBarrier) || family == Family::kFile ||
      step.event.op == Op::kShmemMalloc)
    Comparison(step, membership, number).Run();
}

}  // namespace rmacheck::sim
