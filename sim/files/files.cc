#include "sim/files/files.h"

#include <algorithm>
#include <array>

#include "sim/core/library_exemptions.h"
#include "sim/core/step.h"
#include "sim/files/file_conflict.h"
#include "sim/messages/collectives.h"

namespace rmacheck::sim {
namespace {

bool CountsOnPosix(const Step& step) {
  const FileModel model = step.state.file_model;
  return (model == FileModel::kDefault || model == FileModel::kPosix) &&
         step.state.exemptions->Has(step.event.site, Exemption::kCountsOnPosix);
}

void Delete(Step& step) {
  FileName& name = NameAt(step.state, step.event.more().text, step.event.folder);
  TouchName(step, name, {.role = Role::kFileDelete}, step.CallCompletion());
  name.deleted_by = step.process.rank;
  if (!step.event.Has(flag::kFailed)) Unlink(step, name);
}

// What the ranks knew that have entered the current collective call. The last to leave it has
// nothing to add but its own.
Clock KnownOnEntry(Step& step) {
  const CollectiveEntry& joined = step.self.call.joined;
  Context& context = step.state.context(joined.context);
  return joined.number < context.first_number ? step.self.clock
                                              : context.at(joined.number).sides[0].clock();
}

// MPI_MODE_APPEND asks for the size once, when all ranks have entered the open.
void AskForEndOnOpen(Step& step, const File& file, ContextId open, Clock entered) {
  entered.Join(step.self.clock);
  for (ByteSet& bytes : AroundKnownEnd(file, entered)) {
    Access access =
        step.NewAccess({.role = Role::kFileSize, .traits = trait::kNeedsNoSync, .object = open},
                       std::move(bytes), step.CallCompletion());
    access.space = step.state.files.open.at(open).contents;
    if (!access.bytes.empty()) step.Begin(access, entered);
  }
}

void Open(Step& step) {
  const Event& event = step.event;
  const ContextId parent = step.self.call.joined.context;
  const Group& group = *step.state.context(parent).group;
  FileName& name = NameAt(step.state, event.more().text, event.folder);
  AccessKind kind{.role = Role::kFileOpen,
                  .traits = TraitsOfLook(step, name, event.created != kNullHandle)};
  if (name.deleted_by && group.Contains(*name.deleted_by)) kind.traits |= trait::kDeletedByMember;
  if (event.created == kNullHandle) return TouchName(step, name, kind, step.CallCompletion());

  const Clock entered = KnownOnEntry(step);
  const Membership membership = DeriveContext(step, parent);
  CreateObject(step, event.created, HandleKind::kFile)->membership = membership;
  const auto [entry, first] = step.state.files.open.try_emplace(membership.context);
  OpenFile& open = entry->second;
  if (first) {
    if (CountsOnPosix(step) && step.state.file_model == FileModel::kDefault) {
      step.observer.Unchecked(step.place(),
                              std::string(step.state.exemptions->FactsAt(event.site).name) +
                                  " on a file system weaker than POSIX: it orders its accesses by "
                                  "barriers, without syncs; --file-model checks that",
                              false);
    }
    const File& file = OpenedFile(step, name);
    open = {.path = event.more().text,
            .name = KeyOfName(event.more().text, event.folder),
            .contents = file.contents,
            .handles = std::vector<FileHandle>(group.size()),
            .shared_pointer = event.Has(flag::kAppend) ? file.size : 0,
            .pointer_space = step.state.next_space++};
    name.latest_open = membership.context;
    name.openers = step.state.context(parent).group;
  }
  File& file = step.state.files.contents.at(open.contents);
  BeginOutput(step, file);
  // The delete came after the first open.
  if (open.contents != name.contents) kind.traits &= ~trait::kDeletedByMember;
  if (!step.state.has_accesses) {
    open.entered.Join(entered);
    step.state.files.gathered[step.process.rank].Join(open.entered);
  }
  FileHandle& handle = open.handles[membership.member];
  handle.opened = step.place();
  StartSyncs(step, handle);
  handle.pointer = event.Has(flag::kAppend) ? event.size : 0;
  handle.delete_on_close = event.Has(flag::kDeleteOnClose);
  kind.object = membership.context;
  // A model has no plain calls, for which alone the open's own end matters.
  TouchName(step, name, kind, step.Ensure(handle.open), &open.entered,
            step.state.has_accesses ? kNoCompletion : step.CallCompletion());
  if (event.Has(flag::kNewFile))
    TouchName(step, name, {.role = Role::kFileCreate, .object = kind.object}, step.CallCompletion(),
              &open.entered);
  if (event.Has(flag::kCreate)) NoteCreation(step, name, event.Has(flag::kNewFile));
  if (event.Has(flag::kAppend) && membership.member == 0)
    AskForEndOnOpen(step, file, membership.context, entered);
}

// A call on an open file.
class FileCall {
 public:
  explicit FileCall(Step& step)
      : step_(step),
        event_(step.event),
        membership_(UseObject(step, event_.object, HandleKind::kFile).membership),
        open_(step.state.files.open.at(membership_.context)),
        file_(step.state.files.contents.at(open_.contents)),
        handle_(open_.handles[membership_.member]) {}

  void Enter() {
    const Op op = event_.op;
    if (FamilyOf(op) == Family::kFileAccess) return EnterAccess();
    if (op == Op::kFileGetSize || (op == Op::kFileSeek && event_.Has(flag::kFromEnd)))
      return AskForSize();
    if (op == Op::kFileGetPositionShared) return TouchSharedPointer(false);
    if (op == Op::kFileSeek) return;
    if (op == Op::kFileClose || op == Op::kFileSync || op == Op::kFileSetView) RequireIdle();
    if (op == Op::kFileSetView) static_cast<void>(NewView());
    CollectiveEntry& joined = step_.self.call.joined = JoinCollective(step_, membership_);
    joined.needs_all = op == Op::kFileSetSize || op == Op::kFilePreallocate ||
                       op == Op::kFileSeekShared || event_.Has(flag::kFromCurrent) ||
                       OrdersLibrary();
    if (op == Op::kFileSeekShared && event_.Has(flag::kFromEnd)) {
      ++handle_.size_calls;
      if (membership_.member == 0) AskForSize();
    }
    if (op == Op::kFileSeekShared || op == Op::kFileSetView) MoveSharedPointerTogether();
  }

  void Leave() {
    if (OrdersLibrary())
      step_.state.files.library_order[step_.process.rank].Join(KnownOnEntry(step_));
    if (event_.op == Op::kFileClose) return Close();
    if (event_.form == Form::kSplitEnd) {
      handle_.split.reset();
      return step_.Close(handle_.split_completion);
    }
    if (event_.Has(flag::kFailed)) return;
    switch (event_.op) {
      case Op::kFileSync:
        return Sync(step_, handle_);
      case Op::kFileSetView:
        return SetView();
      case Op::kFileSetAtomicity:
        handle_.atomic = event_.Has(flag::kAtomic);
        return;
      case Op::kFileSetSize:
      case Op::kFilePreallocate:
        return Resize();
      case Op::kFileSeek:
        handle_.pointer = Sought(handle_.pointer);
        return;
      case Op::kFileSeekShared:
        if (!std::exchange(collective().before, 0)) SharedPointer() = Sought(SharedPointer());
        return;
      default:
        if (IsOrderedAccess(event_.op)) AccessInRankOrder();
        if (IsSharedAccess(event_.op) && event_.form == Form::kPlain) AccessShared();
    }
  }

 private:
  Collective& collective() {
    return step_.state.context(membership_.context).at(step_.self.call.joined.number);
  }

  // A12. Nothing else follows PnetCDF's fill or last write.
  [[nodiscard]] bool OrdersLibrary() const {
    return IsAnyOf(event_.op, {Op::kFileSetView, Op::kFileClose}) && CountsOnPosix(step_);
  }

  // All that comes before this call, for an access that needs no sync.
  [[nodiscard]] Clock BeforeCall() const {
    Clock clock = step_.self.clock;
    const auto& orders = step_.state.files.library_order;
    if (const auto order = orders.find(step_.process.rank); order != orders.end())
      clock.Join(order->second);
    return clock;
  }

  void AskForSize() {
    for (ByteSet& bytes : AroundKnownEnd(file_, BeforeCall()))
      Touch(Role::kFileSize, false, std::move(bytes));
  }

  // Rule 31. A nonblocking access has moved the pointer when it returns.
  void TouchSharedPointer(bool moves) {
    if (event_.Has(flag::kFailed)) return;
    CompletionGroup at_once = kNoCompletion;
    Access access = step_.NewAccess(
        {.role = Role::kFilePointer, .writes = moves, .object = membership_.context},
        {handle_.pointer_calls, handle_.pointer_calls + 1},
        event_.form == Form::kRequest ? step_.Ensure(at_once) : step_.CallCompletion());
    access.space = open_.pointer_space;
    step_.Begin(access);
    step_.Close(at_once);
  }

  // In ROMIO and ompio the first member moves it, and need not wait for the others.
  void MoveSharedPointerTogether() {
    if (membership_.member == 0) TouchSharedPointer(true);
    ++handle_.pointer_calls;
  }

  void ReportUnfinished(const CallInstance& access) {
    step_.observer.Found(
        {.kind = Kind::kEpochMisuse,
         .message = step_.place().name() + " is called while an access to the file is unfinished",
         .advice = "wait for the request, or end the split collective, first",
         .sides = {step_.Here(), {access, "began it"}}});
  }

  // Rule 27.
  void RequireIdle() {
    if (handle_.split) ReportUnfinished(*handle_.split);
    if (handle_.requests > 0) ReportUnfinished(handle_.latest_request);
  }

  void Touch(Role role, bool writes, ByteSet bytes) {
    if (bytes.empty() || event_.Has(flag::kFailed)) return;
    if (writes && role == Role::kFileData && bytes.end() > file_.size) SetSize(bytes.end());
    if (role == Role::kFileData) NoteFileAccess(step_, file_, {bytes.begin(), bytes.end()}, writes);
    // Atomic mode does not join a seek to the access that follows it.
    const bool seeks = role == Role::kFileSize && event_.op != Op::kFileGetSize;
    std::uint16_t traits = handle_.atomic && !seeks ? trait::kAtomic : 0;
    if (role == Role::kFileSize || CountsOnPosix(step_)) traits |= trait::kNeedsNoSync;
    Access access = step_.NewAccess({.role = role,
                                     .writes = writes,
                                     .traits = traits,
                                     .object = membership_.context,
                                     .size_calls = handle_.size_calls},
                                    std::move(bytes), kNoCompletion);
    access.space = open_.contents;
    access.early_completion = AccessCompletion();
    BeginFileAccess(step_, step_.state.file_model, handle_, std::move(access), BeforeCall(),
                    &open_.entered);
  }

  void SetSize(std::int64_t size) {
    file_.size = size;
    file_.sized =
        event_.form == Form::kPlain ? Stamp{step_.rank(), LeaveTick(step_.place().index)} : Stamp();
  }

  CompletionGroup AccessCompletion() {
    return event_.form == Form::kSplitBegin ? step_.Ensure(handle_.split_completion)
                                            : step_.CallCompletion();
  }

  ByteSet Buffer() {
    if (event_.count == 0 || event_.Has(flag::kFailed)) return {};
    return SelectBytes(UseDatatype(step_, event_.type), event_.address, event_.count);
  }

  // Accesses the file at `offset`, and returns the offset after that.
  std::int64_t AccessAt(std::int64_t offset, std::int64_t size) {
    Touch(Role::kFileData, WritesFile(event_.op), handle_.view.Select(offset, size));
    return offset + size / handle_.view.etype_size;
  }

  void EnterAccess() {
    if (event_.form == Form::kSplitEnd) return RequireBegin();
    const Op op = event_.op;
    if (handle_.split && IsCollectiveAccess(op)) ReportUnfinished(*handle_.split);
    const ByteSet buffer = Buffer();
    if (IsCollectiveAccess(op)) step_.self.call.joined = JoinCollective(step_, membership_);
    if (event_.form == Form::kSplitBegin && !event_.Has(flag::kFailed))
      handle_.split = step_.place();
    if (event_.form == Form::kRequest && event_.created != kNullHandle) {
      step_.self.call.file = membership_.context;
      ++handle_.requests;
      handle_.latest_request = step_.place();
    }
    TouchBuffer(step_, buffer, !WritesFile(op), AccessCompletion());
    if (event_.Has(flag::kFailed) && !IsOrderedAccess(op)) return;
    if (IsOrderedAccess(op)) {
      step_.self.call.joined.needs_all = true;
      MoveSharedPointerTogether();
      collective().entries[membership_.member].amount = buffer.size() / handle_.view.etype_size;
    } else if (IsSharedAccess(op)) {
      if (!buffer.empty()) TouchSharedPointer(true);
      if (event_.form == Form::kRequest) AccessShared();
    } else if (HasExplicitOffset(op)) {
      AccessAt(event_.offset, buffer.size());
    } else {
      handle_.pointer =
          AccessAt(event_.Has(flag::kHasOffset) ? event_.offset : handle_.pointer, buffer.size());
    }
  }

  void RequireBegin() {
    if (handle_.split && handle_.split->op == event_.op) return;
    std::vector<Location> context;
    if (handle_.split) context.push_back({*handle_.split, "began another"});
    step_.Report(Kind::kEpochMisuse, step_.place().name() + " has no begin to pair with",
                 "end each split collective once, with the call that matches its begin",
                 std::move(context));
    throw CallRefused();
  }

  // Rule 31. Setting a view resets it.
  std::int64_t& SharedPointer() {
    if (open_.shared_views < handle_.views) {
      open_.shared_views = handle_.views;
      open_.shared_pointer = 0;
      open_.shared_user.reset();
    }
    return open_.shared_pointer;
  }

  void RequireSharedView() {
    if (!open_.shared_user) open_.shared_user = {handle_.view, step_.place()};
    const auto& [view, place] = *open_.shared_user;
    if (handle_.views < open_.shared_views || view == handle_.view) return;
    // Equal views may be built in different ways, so only bytes that differ count.
    const std::int64_t size = std::max(view.tile.size(), handle_.view.tile.size());
    const ByteSet theirs = view.Select(0, size);
    const ByteSet mine = handle_.view.Select(0, size);
    if (theirs.begin() == mine.begin() && theirs.end() == mine.end()) return;
    step_.observer.Found({.kind = Kind::kTypeMismatch,
                          .message = "ranks use the shared file pointer with different views",
                          .advice = "give every rank the same displacement and filetype",
                          .sides = {{place, {}}, step_.Here()}});
  }

  void AccessShared() {
    std::int64_t& pointer = SharedPointer();
    RequireSharedView();
    pointer = AccessAt(pointer, Buffer().size());
  }

  void AccessInRankOrder() {
    Collective& call = collective();
    std::int64_t& pointer = SharedPointer();
    RequireSharedView();
    if (!call.before) {
      call.before = pointer;
      // From here on, an amount is where the member's part starts.
      for (Entry& entry : call.entries) {
        const std::int64_t amount = std::exchange(entry.amount, pointer);
        pointer = CheckedRange(pointer, amount).end;
      }
    }
    AccessAt(call.entries[membership_.member].amount, Buffer().size());
  }

  std::int64_t Sought(std::int64_t current) {
    if (event_.Has(flag::kFromEnd)) current = handle_.view.OffsetAt(file_.size);
    const bool relative = event_.Has(flag::kFromEnd | flag::kFromCurrent);
    return CheckedRange(event_.offset, relative ? current : 0).end;
  }

  FileView NewView() {
    if (event_.Has(flag::kFailed)) return {};
    const Datatype& filetype = UseDatatype(step_, event_.target_type);
    const std::int64_t etype_size = UseDatatype(step_, event_.type).size;
    return {.displacement = CheckedRange(0, event_.offset).end,
            .etype_size = std::max<std::int64_t>(etype_size, 1),
            .tile = SelectBytes(filetype, 0, 1),
            .extent = filetype.extent};
  }

  void SetView() {
    FileView view = NewView();
    if (event_.Has(flag::kFromCurrent)) {
      std::optional<std::int64_t>& before = collective().before;
      if (!before) before = SharedPointer();
      view.displacement = handle_.view.Select(*before, 1).begin();
    }
    handle_.view = std::move(view);
    handle_.pointer = 0;
    ++handle_.views;
  }

  // Rule 32.
  void Resize() {
    std::optional<std::int64_t>& before = collective().before;
    const bool first = !before;
    if (first) before = file_.size;
    const std::int64_t asked = CheckedRange(0, event_.size).end;
    const std::int64_t after = event_.op == Op::kFilePreallocate ? std::max(*before, asked) : asked;
    if (first && after != file_.size) SetSize(after);
    if (event_.op == Op::kFileSetSize) NoteResize(file_);
    ++handle_.size_calls;
    Touch(Role::kFileResize, true, {std::min(*before, after), std::max(*before, after)});
  }

  void Close() {
    for (CompletionGroup* completion :
         {&handle_.split_completion, &handle_.unsynced, &handle_.open}) {
      step_.Close(*completion);
    }
    FileName& name = step_.state.files.names.at(open_.name);
    // With ompio every member deletes it.
    if (handle_.delete_on_close) {
      const Clock entered = KnownOnEntry(step_);
      TouchName(step_, name, {.role = Role::kFileDelete, .object = membership_.context},
                step_.CallCompletion(), &entered);
    }
    handle_.opened.reset();
    DestroyObject(step_, event_.object);
    // At the first close, as another rank may open the path again before the last.
    if (open_.closed == 0 && handle_.delete_on_close) Unlink(step_, name);
    if (++open_.closed == std::ssize(open_.handles)) {
      --file_.opens;
      step_.state.files.open.erase(membership_.context);
    }
    LeaveContext(step_.state, membership_.context);
  }

  Step& step_;
  const Event& event_;
  Membership membership_;
  OpenFile& open_;
  File& file_;
  FileHandle& handle_;
};

}  // namespace

void EnterFileCall(Step& step) {
  const Event& event = step.event;
  if (event.op == Op::kFileDelete) return;
  if (event.op == Op::kFileOpen) {
    step.self.call.joined =
        JoinCollective(step, UseObject(step, event.object, HandleKind::kCommunicator).membership);
    step.self.call.joined.needs_all = event.Has(flag::kAppend);
    return;
  }
  if (event.op == Op::kFileClose) {
    ObjectToFree(step, event.object, HandleKind::kFile);
    EndLibraryCalls(step);
  }
  FileCall(step).Enter();
}

void LeaveFileCall(Step& step) {
  if (step.event.op == Op::kFileDelete) return Delete(step);
  if (step.event.op == Op::kFileOpen) return Open(step);
  FileCall(step).Leave();
}

void FinishFileRequest(Step& step, ContextId file) {
  const auto open = step.state.files.open.find(file);
  if (open == step.state.files.open.end()) return;
  --open->second.handles[step.state.context(file).group->MemberOf(step.process.rank)].requests;
}

}  // namespace rmacheck::sim
