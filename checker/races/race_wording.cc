#include "checker/races/race_wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "checker/races/file_wording.h"
#include "checker/races/shmem_wording.h"
#include "sim/core/library_exemptions.h"
#include "sim/files/file_conflict.h"
#include "sim/rma/reduction.h"
#include "traces/basic_type.h"

namespace rmacheck {
namespace {

using sim::Access;
using sim::Kind;
using sim::Role;

class Wording {
 public:
  Wording(const sim::State& state, const Race& race)
      : state_(state), race_(race), first_(race.earlier.access), second_(race.later) {
    for (const Access* access : {&first_, &second_}) {
      const auto window = state.windows.find(access->kind.object);
      const bool remote =
          access->kind.role == Role::kTarget || access->kind.role == Role::kPublicCopy;
      if (!remote || window == state.windows.end()) continue;
      target_ = &window->second.sides[access->kind.target];
      owner_ = window->second.owner;
      dynamic_ = window->second.has_regions();
      symmetric_ = window->second.symmetric();
    }
  }

  sim::Finding Finding() {
    finding_ = {
        .kind = race_.conflict.kind,
        .severity = race_.conflict.severity,
        .certainty = race_.observed ? sim::Certainty::kObserved : sim::Certainty::kPredicted,
        .message = Message(),
        .advice = Advice(),
        .sides = {{first_.place, Effect(first_)}, {second_.place, Effect(second_)}}};
    AddStory();
    AddNotes();
    const bool polls = finding_.kind == Kind::kRmaRace &&
                       finding_.severity == sim::Severity::kWarning && !both_atomic() &&
                       !sim::IsCopy(first_.kind.role);
    if (polls && state_.instrumented) {
      finding_.advice =
          "this looks like polling, which the unified model tolerates but does not make atomic; "
          "use MPI's atomics on both sides, or declare the word with rmacheck_intend_races";
    }
    return std::move(finding_);
  }

 private:
  [[nodiscard]] const Access* With(Role role) const {
    if (first_.kind.role == role) return &first_;
    return second_.kind.role == role ? &second_ : nullptr;
  }
  [[nodiscard]] const Access& Other(const Access* access) const {
    return access == &first_ ? second_ : first_;
  }
  [[nodiscard]] bool same_rank() const { return first_.place.rank == second_.place.rank; }
  [[nodiscard]] bool between_threads() const {
    return !same_rank() && race_.conflict.kind == Kind::kBufferRace;
  }
  [[nodiscard]] bool in_file() const { return sim::IsInFile(first_.kind.role); }
  [[nodiscard]] bool both_atomic() const {
    return first_.kind.Has(sim::trait::kAtomic) && second_.kind.Has(sim::trait::kAtomic);
  }
  [[nodiscard]] bool same_handle() const {
    return race_.conflict.ending == sim::Ending::kEarlyInProgramOrder;
  }

  [[nodiscard]] const Access* scope_end() const {
    const Access* end = With(Role::kFree);
    return end != nullptr && end->place.op == Op::kScopeEnd ? end : nullptr;
  }

  [[nodiscard]] const Access* seek_to_end() const {
    const Access* query = With(Role::kFileSize);
    return query != nullptr && sim::FindsEnd(*query) ? query : nullptr;
  }

  static bool IsLoadOrStore(const Access& access) {
    return access.place.op == Op::kLoad || access.place.op == Op::kStore;
  }

  static std::string Who(const Access& access) {
    if (access.kind.Has(sim::trait::kPromisesNoAtomicity))
      return fmt::format("{}'s {}", access.place.who(), access.kind.writes ? "put" : "get");
    return fmt::format("{}'s {}", access.place.who(), access.place.name());
  }

  [[nodiscard]] std::string Bytes(std::int64_t begin, std::int64_t end) const {
    if (in_file()) return sim::DescribeBytes(begin, end) + " of the file";
    if (target_ != nullptr && !dynamic_) {
      Access base{.bytes = {target_->base, target_->base + 1}};
      state_.processes[target_->rank].memory.Locate(target_->rank, base);
      const std::int64_t origin = base.bytes.begin();
      if (begin >= origin) {
        return fmt::format("{} of rank {}'s window",
                           sim::DescribeBytes(begin - origin, end - origin), target_->rank);
      }
    }
    if (first_.space >= std::ssize(state_.ranks))
      return sim::DescribeBytes(begin, end) + " of a shared window";
    return fmt::format("{} byte{} at {:#x} on {} {}", end - begin, end - begin == 1 ? "" : "s",
                       begin, first_.place.noun(), first_.space);
  }

  [[nodiscard]] std::string Extent(const Access& access) const {
    const ByteSet& bytes = access.bytes;
    return (bytes.contiguous() ? "" : "parts of ") + Bytes(bytes.begin(), bytes.end());
  }

  [[nodiscard]] std::string Effect(const Access& access) const {
    const sim::AccessKind& kind = access.kind;
    switch (kind.role) {
      case Role::kFree:
        return (access.place.op == Op::kScopeEnd ? "ends the life of " : "frees ") + Extent(access);
      case Role::kPrivateWhole:
        return "writes to the window";
      case Role::kAttach:
        return "attaches " + Extent(access);
      case Role::kDetach:
        return "detaches " + Extent(access);
      case Role::kExposure:
        return "exposes the window";
      case Role::kHoldAndWait:
        return "waits while it holds the lock";
      case Role::kFileOpen:
        return access.place.op == Op::kStat ? "tests whether the file exists" : "opens the file";
      case Role::kFileCreate:
        return "creates the file";
      case Role::kFileResize:
        if (access.bytes.end() < sim::kWholeFile) break;
        return fmt::format("cuts the file to {} bytes", access.bytes.begin());
      case Role::kFileDelete:
        if (access.place.op == Op::kRename) return "renames or replaces the file";
        return access.place.op == Op::kFileClose ? "deletes the file, by MPI_MODE_DELETE_ON_CLOSE"
                                                 : "deletes the file";
      case Role::kFilePointer:
        return kind.writes ? "moves the shared file pointer" : "reads the shared file pointer";
      case Role::kLockEpoch:
      case Role::kThreadEpoch:
        return fmt::format("takes {} lock{}",
                           kind.lock == sim::LockMode::kExclusive ? "an exclusive" : "a shared",
                           kind.Has(sim::trait::kNoCheck) ? " with MPI_MODE_NOCHECK" : "");
      case Role::kFileSize:
        if (access.place.op == Op::kFileGetSize) return "counts as reading the whole file";
        return access.place.op == Op::kFileOpen ? "finds the end of the file, by MPI_MODE_APPEND"
                                                : "finds the end of the file";
      case Role::kTarget:
        if (!kind.Has(sim::trait::kAtomic) || kind.Has(sim::trait::kPromisesNoAtomicity) ||
            !IsBasicType(kind.basic_type))
          break;
        if (IsShmem(access.place.form))
          return fmt::format("{} {} ({})", kind.writes ? "updates" : "reads", Extent(access),
                             DescribeShmemAtomic(access));
        return fmt::format(
            "{} {} ({} on {})", kind.writes ? "updates" : "reads", Extent(access),
            access.place.op == Op::kCompareAndSwap ? "a swap" : sim::Name(kind.reduction),
            BasicTypeOf(kind.basic_type).mpi_name);
      case Role::kBuffer:
      case Role::kPrivateCopy:
      case Role::kPublicCopy:
      case Role::kFileData:
        break;
    }
    return (kind.writes ? "writes " : "reads ") + Extent(access);
  }

  [[nodiscard]] std::string Message() const {
    if (std::string message = MessageForPlainFiles(state_, race_); !message.empty()) return message;
    if (std::string message = MessageForShmem(race_); !message.empty()) return message;
    if (const Access* end = scope_end()) {
      return fmt::format("{} goes out of scope while {} may still use it",
                         With(Role::kTarget) ? "window memory" : "a buffer", Who(Other(end)));
    }
    if (const Access* query = seek_to_end()) {
      return fmt::format("{} may move the end of the file while {} looks for it", Who(Other(query)),
                         Who(*query));
    }
    if (With(Role::kFilePointer)) {
      const Access& mover = second_.kind.writes ? second_ : first_;
      return fmt::format("{} may move the shared file pointer before or after {} uses it",
                         Who(mover), Who(Other(&mover)));
    }
    if (const Access* remote = With(Role::kPublicCopy)) {
      return fmt::format("under the separate model, {} conflicts with {}{}", Who(Other(remote)),
                         Who(*remote), With(Role::kPrivateWhole) ? " anywhere in the window" : "");
    }
    if (With(Role::kPrivateCopy))
      return fmt::format("{} may not see {} to a shared window", Who(second_), Who(first_));
    for (const auto& [role, verb] :
         {std::pair(Role::kFree, "free"), std::pair(Role::kDetach, "detach")}) {
      if (const Access* end = With(role)) {
        return fmt::format("{} may {} memory while {} still uses it", end->place.who(), verb,
                           Who(Other(end)));
      }
    }
    if (const Access* attach = With(Role::kAttach)) {
      return fmt::format("{} may arrive before rank {} has attached the memory", Who(Other(attach)),
                         attach->place.rank);
    }
    if (With(Role::kThreadEpoch)) return "two threads of a rank may lock one target at once";
    if (With(Role::kExposure)) return "a window may be locked while it is exposed";
    if (With(Role::kLockEpoch))
      return "MPI_MODE_NOCHECK is false: another rank may compete for the lock";
    if (const Access* deletion = With(Role::kFileDelete)) {
      return fmt::format("rank {} may delete the file while rank {} opens or uses it",
                         deletion->place.rank, Other(deletion).place.rank);
    }
    if (first_.place.SameCall(second_.place))
      return "two buffers of " + first_.place.name() + " overlap";
    if (race_.conflict.kind == Kind::kBufferRace && !between_threads()) {
      return fmt::format("{} uses a buffer that an unfinished {} still {}", Who(second_),
                         first_.place.name(), first_.kind.writes ? "writes" : "reads");
    }
    const Access& writer = first_.kind.writes ? first_ : second_;
    const Access& other = Other(&writer);
    return fmt::format("{} may write {} while {} {} the same bytes", Who(writer),
                       in_file()           ? "the file"
                       : between_threads() ? "memory"
                       : symmetric_ || (target_ == nullptr && first_.place.is_pe)
                           ? "symmetric memory"
                           : "window memory",
                       Who(other), other.kind.writes ? "writes" : "reads");
  }

  // The earlier one's rank is known to have made the call, but not to have completed it.
  [[nodiscard]] bool issued_but_incomplete() const {
    return race_.last_order > sim::EnterTick(first_.place.index) &&
           first_.kind.role == Role::kTarget;
  }

  [[nodiscard]] std::string_view AdviceOfLibrary() const {
    const LibraryFacts& facts = state_.exemptions->FactsAt(first_.place.site, owner_);
    if (race_.conflict.kind == Kind::kBufferRace || race_.conflict.kind == Kind::kUseAfterFree)
      return first_.kind.role == Role::kBuffer ? facts.buffer_advice : "";
    const bool is_of_data =
        race_.conflict.kind == Kind::kRmaRace || With(Role::kFileData) != nullptr;
    if (!is_of_data) return {};
    return facts.name.empty() ? state_.exemptions->FactsAt(second_.place.site, owner_).race_advice
                              : facts.race_advice;
  }

  [[nodiscard]] std::string Advice() const {
    const std::string first = first_.place.name();
    const std::string second = second_.place.name();
    if (const std::string_view own = AdviceOfLibrary(); !own.empty()) return std::string(own);
    if (std::string advice = AdviceForFileModel(state_, race_); !advice.empty()) return advice;
    if (std::string advice = AdviceForShmem(race_); !advice.empty()) return advice;
    if (scope_end() != nullptr)
      return "complete the operation before the function returns, or use memory that outlives it";
    if (first_.place.op == Op::kPready) return "fill a partition before it is marked ready";
    if (first_.place.op == Op::kPrecv)
      return "use a partition only after MPI_Parrived has said yes for it, or after the wait";
    if (With(Role::kPublicCopy)) {
      return "the owner has to synchronise between them: a store needs a post, fence, unlock or "
             "MPI_Win_sync after it, and an update a wait, fence, lock or MPI_Win_sync";
    }
    if (With(Role::kPrivateCopy))
      return "call MPI_Win_sync on both sides: before the ranks synchronise, and after";
    if (With(Role::kAttach)) return "attach the memory before its address is made known";
    if (With(Role::kThreadEpoch)) {
      return "an epoch belongs to the whole rank: lock once and let each thread flush, or hold a "
             "mutex from the lock to the unlock";
    }
    if (With(Role::kExposure))
      return "synchronise the ranks between the active and the passive epoch";
    if (With(Role::kLockEpoch))
      return "remove MPI_MODE_NOCHECK, or order the two epochs by a message or a barrier";
    if (seek_to_end() != nullptr) {
      return "let the ranks take turns from finding the end to finishing the write, with a close "
             "or sync between separate opens; or append with MPI_File_write_shared";
    }
    if (With(Role::kFilePointer)) return "put a barrier between them";
    if (const Access* end = With(Role::kFileDelete); end && end->place.op == Op::kFileClose)
      return "give each scratch file a name of its own, or order the close and the other open";
    if (With(Role::kFileDelete))
      return "put a barrier between the delete and the other ranks' open or close";
    if (first_.place.SameCall(second_.place)) return "give each argument memory of its own";
    if (in_file() && first_.kind.object != second_.kind.object)
      return "close or sync the first handle, then call a barrier, then open or sync the second";
    if (in_file()) {
      return same_handle() ? "wait for the first access before starting the second"
                           : "put MPI_File_sync, a barrier and MPI_File_sync between them, or make "
                             "the ranks' bytes disjoint";
    }
    if (between_threads() && (IsLoadOrStore(first_) || IsLoadOrStore(second_)))
      return "let the threads synchronise between the operation's completion and the other access";
    if (between_threads())
      return "let the threads take one mutex around both, or give each its own memory";
    if (both_atomic()) {
      return "accumulates are atomic only on one window, with one basic type and one operator "
             "(or MPI_NO_OP); use the same, or synchronise between them";
    }
    if (same_rank())
      return fmt::format("complete the {} before the {}: program order alone does not", first,
                         first == second ? "next one" : second);
    if (issued_but_incomplete()) {
      return fmt::format(
          "complete the {} at its target (MPI_Win_flush, an unlock or a fence) before telling rank "
          "{}",
          first, second_.place.rank);
    }
    if (const Access* end = With(Role::kFree) ? With(Role::kFree) : With(Role::kDetach)) {
      return fmt::format("let rank {} complete its {} and say so before the memory is released",
                         Other(end).place.rank, Other(end).place.name());
    }
    if (IsLoadOrStore(first_) && IsLoadOrStore(second_))
      return "put MPI_Win_sync, a barrier or a message, and MPI_Win_sync between them";
    if (first_.epoch.op == Op::kWinFence && second_.epoch.op == Op::kWinFence) {
      return "put a fence between them, make their bytes disjoint, or use accumulates for both";
    }
    return fmt::format(
        "synchronise after the {} has completed and before the {}, or put both under an exclusive "
        "lock",
        first, second);
  }

  void AddContext(const sim::CallInstance& place, std::string detail) {
    finding_.context.push_back({place, std::move(detail)});
  }

  void AddPoolStory(const sim::CallInstance& freed) {
    const sim::PoolBlock* entry =
        sim::PoolBlockAt(state_, first_.space, race_.conflict.overlap.begin);
    if (entry == nullptr) return;
    const auto is_it = [&](const sim::Block& block) {
      return block.freed && block.freed->SameCall(freed);
    };
    if (is_it(entry->block)) return AddContext(entry->block.allocated, "allocated it");
    if (entry->former && is_it(*entry->former))
      AddContext(entry->former->allocated, "allocated it");
    AddContext(entry->block.allocated, "gives its bytes out again");
  }

  void AddStory() {
    if (const Access* end = With(Role::kFree); end != nullptr && end->place.op == Op::kPoolFree) {
      AddPoolStory(end->place);
    } else if (first_.space < std::ssize(state_.ranks) &&
               (race_.conflict.kind == Kind::kUseAfterFree || symmetric_)) {
      if (const auto* block =
              state_.processes[first_.space].memory.BlockAt(race_.conflict.overlap.begin)) {
        if (target_ == nullptr || !block->second.allocated.SameCall(*target_->created)) {
          AddContext(block->second.allocated, "allocated it");
        }
      }
    }
    if (target_ != nullptr && !symmetric_) {
      const auto region = target_->regions.upper_bound(race_.conflict.overlap.begin);
      if (region != target_->regions.begin() && !With(Role::kAttach)) {
        AddContext(std::prev(region)->second.lent, "attached it");
      }
      AddContext(*target_->created, "created the window");
    }
    for (const Access* access : {&first_, &second_}) {
      if (access->epoch.op == Op::kInit) continue;
      const sim::CallInstance opening{.index = -1,
                                      .serial = -1,
                                      .rank = access->place.rank,
                                      .site = access->epoch.site,
                                      .op = access->epoch.op,
                                      .thread = access->place.thread,
                                      .process = access->place.process};
      const auto is_named = [&](const sim::Location& other) {
        return other.place.site == opening.site && other.place.rank == opening.rank &&
               other.place.op == opening.op;
      };
      if (std::ranges::any_of(finding_.context, is_named)) continue;
      AddContext(opening,
                 in_file() ? "is this handle's last sync before its access" : "opened the epoch");
    }
  }

  void AddNotes() {
    std::vector<sim::Note>& notes = finding_.notes;
    const bool has_bytes = !With(Role::kLockEpoch) && !With(Role::kThreadEpoch) &&
                           !sim::IsOfFileName(first_.kind.role) && !With(Role::kPrivateWhole) &&
                           !With(Role::kFileSize) && !With(Role::kFilePointer);
    if (has_bytes && !(first_.bytes == second_.bytes) &&
        race_.conflict.overlap.end < sim::kWholeFile) {
      notes.push_back(
          {"both touch " + Bytes(race_.conflict.overlap.begin, race_.conflict.overlap.end)});
    }
    if (first_.place.SameCall(second_.place)) return;
    if (race_.conflict.kind == Kind::kFileRace && finding_.severity == sim::Severity::kWarning)
      notes.push_back({"MPI leaves this undefined, but it changes no result with ROMIO or ompio"});
    const bool syncs = in_file() && race_.conflict.ending == sim::Ending::kFull &&
                       first_.completion != first_.early_completion;
    const sim::Stamp end = in_file() && !syncs ? race_.earlier.early_end : race_.earlier.end;
    if (!end || same_handle()) {
      notes.push_back(
          {fmt::format("nothing has {} {} by then",
                       syncs || IsLoadOrStore(first_) ? "synced" : "completed", Who(first_))});
    } else if (end.rank != first_.place.rank || sim::IndexOfTick(end.tick) != first_.place.index) {
      notes.push_back({Who(first_) + " lasts until ", end, ""});
    }
    if (same_rank() || sim::IsCopy(second_.kind.role)) return;
    if (state_.instrumented && first_.place.process == second_.place.process) {
      notes.push_back({"no synchronisation of these two threads or tasks lies between them"});
    } else if (race_.last_order == 0) {
      notes.push_back(
          {fmt::format("nothing orders these two {}s before this point", first_.place.noun())});
    } else {
      const bool before = race_.last_order < sim::EnterTick(first_.place.index);
      const char* fault = !syncs ? ", which does not complete the first"
                          : end && end.tick <= race_.last_order
                              ? ", but the second handle is not synced after it"
                              : ", but the first handle is not synced before it";
      notes.push_back({fmt::format("the last thing that orders these {}s is ", first_.place.noun()),
                       {first_.place.rank, race_.last_order},
                       before ? ", before both" : fault});
    }
    if (!race_.observed) {
      notes.push_back(
          {"in this run only luck kept them apart: the order of a lock, or what a wildcard "
           "matched"});
    }
  }

  const sim::State& state_;
  const Race& race_;
  const Access& first_;
  const Access& second_;
  const sim::WindowMember* target_ = nullptr;
  bool dynamic_ = false;
  bool symmetric_ = false;
  Library owner_ = Library::kNone;
  sim::Finding finding_;
};

}  // namespace

sim::Finding DescribeRace(const sim::State& state, const Race& race) {
  return Wording(state, race).Finding();
}

}  // namespace rmacheck
