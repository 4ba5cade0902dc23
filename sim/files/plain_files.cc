#include "sim/files/plain_files.h"

#include <fmt/format.h>

#include "sim/core/library_exemptions.h"
#include "sim/core/step.h"
#include "sim/files/file_conflict.h"

namespace rmacheck::sim {
namespace {

class PlainCall {
 public:
  explicit PlainCall(Step& step) : step_(step), event_(step.event), files_(step.state.files) {}

  void Make() {
    switch (event_.op) {
      case Op::kOpen:
        return Open();
      case Op::kStat:
        return Look(NameAt(step_.state, event_.more().text, event_.folder));
      case Op::kUnlink:
      case Op::kRename:
        return Remove();
      default:
        break;
    }
    const auto entry = files_.descriptors.find({step_.process.rank, event_.descriptor});
    if (entry == files_.descriptors.end())
      throw std::invalid_argument(fmt::format("descriptor {} is not open", event_.descriptor));
    Descriptor& descriptor = entry->second;
    switch (event_.op) {
      case Op::kClose:
        return Close(entry);
      case Op::kFflush:
        return step_.Close(descriptor.buffered);
      case Op::kFsync:
        return SyncFile(descriptor.contents);
      case Op::kTruncate:
        return Truncate(descriptor, event_.size);
      case Op::kSeekEnd:
        return FindEnd(descriptor);
      case Op::kLockFile:
      case Op::kUnlockFile:
        return ChangeFileLock(step_, descriptor.contents);
      default:
        return Transfer(descriptor);
    }
  }

 private:
  using Entry = decltype(Files::descriptors)::iterator;

  [[nodiscard]] bool IsOfLibrary() const {
    return step_.state.exemptions->Has(event_.site, Exemption::kOwnsItsFiles);
  }
  [[nodiscard]] std::uint16_t Traits() const {
    return trait::kCoherent |
           (step_.state.ranks[step_.process.rank].finalized ? trait::kAfterFinalize : 0);
  }
  [[nodiscard]] const Clock* Gathered() const {
    const auto found = files_.gathered.find(step_.process.rank);
    return found != files_.gathered.end() ? &found->second : nullptr;
  }

  void Touch(const FileName& name, Role role, std::uint16_t traits = 0) {
    if (IsOfLibrary()) return;
    AccessKind kind{.role = role, .traits = static_cast<std::uint16_t>(traits | Traits())};
    // No library lets a rank out of a collective open that the others have not made yet.
    if (name.openers && name.openers->Contains(step_.process.rank)) kind.object = name.latest_open;
    TouchName(step_, name, kind, step_.CallCompletion(), Gathered());
  }

  void Look(const FileName& name) {
    if (event_.Has(flag::kPolling)) return step_.self.clock.Join(name.before_change);
    Touch(name, Role::kFileOpen,
          TraitsOfLook(step_, name, !event_.Has(flag::kMissing)) |
              (event_.op == Op::kStat ? trait::kMayBeUnused : 0));
  }

  void Open() {
    FileName& name = NameAt(step_.state, event_.more().text, event_.folder);
    const bool creates = event_.Has(flag::kNewFile);
    if (event_.Has(flag::kExclusive)) {
      // It is atomic, so programs take turns by it. It has seen that the name was free.
      if (name.ensured.empty()) step_.self.clock.Join(name.before_change);
    } else if (!event_.Has(flag::kInherited)) {
      Look(name);
    }
    if (event_.Has(flag::kMissing)) return;
    if (creates) Touch(name, Role::kFileCreate);
    if (event_.Has(flag::kCreate)) NoteCreation(step_, name, creates);

    const std::pair number(step_.process.rank, event_.descriptor);
    if (const auto old = files_.descriptors.find(number); old != files_.descriptors.end())
      Close(old);
    Descriptor& descriptor = files_.descriptors[number];
    File& file = OpenedFile(step_, name);
    descriptor.contents = file.contents;
    StartSyncs(step_, descriptor);
    BeginOutput(step_, file);
    // An exclusive open finds nothing to wipe out.
    if (event_.Has(flag::kTruncating) && !event_.Has(flag::kExclusive)) Truncate(descriptor, 0);
  }

  void Close(Entry entry) {
    Descriptor& descriptor = entry->second;
    step_.Close(descriptor.buffered);
    step_.Close(descriptor.unsynced);
    DropFileLocks(step_, descriptor.contents);
    --files_.contents.at(descriptor.contents).opens;
    files_.descriptors.erase(entry);
  }

  // It covers all of the process's descriptors, but not what their streams still hold.
  void SyncFile(Space file) {
    for (auto entry = files_.descriptors.lower_bound({step_.process.rank, kAny});
         entry != files_.descriptors.end() && entry->first.first == step_.process.rank; ++entry) {
      if (entry->second.contents == file && entry->second.buffered == kNoCompletion)
        Sync(step_, entry->second);
    }
  }

  void Remove() {
    FileName& name = NameAt(step_.state, event_.more().text, event_.folder);
    Touch(name, Role::kFileDelete);
    name.deleted_by = step_.process.rank;
    if (event_.Has(flag::kMissing)) return;
    if (event_.op == Op::kUnlink) return Unlink(step_, name);
    FileName& target = NameAt(step_.state, event_.more().argument, event_.new_folder);
    if (target.contents == name.contents) return;
    Touch(target, Role::kFileDelete);
    // The file that is replaced goes by way of the old name.
    std::swap(name.contents, target.contents);
    Unlink(step_, name);
    files_.contents.at(target.contents).path = target.path;
    target.ensured.clear();
    NoteCreation(step_, target, true);
  }

  void Begin(Descriptor& descriptor, AccessKind kind, ByteSet bytes, FileModel model) {
    if (bytes.empty() || IsOfLibrary()) return;
    kind.traits |= Traits();
    Access access = step_.NewAccess(kind, std::move(bytes), kNoCompletion);
    access.space = descriptor.contents;
    const bool buffered = event_.Has(flag::kBuffered);
    access.early_completion = buffered && kind.role == Role::kFileData && kind.writes
                                  ? step_.Ensure(descriptor.buffered)
                                  : step_.CallCompletion();
    const bool is_stale = buffered && event_.op == Op::kRead && descriptor.filled;
    const Clock& call = is_stale ? *descriptor.filled : step_.self.clock;
    access.start = call.Forced(step_.rank());
    BeginFileAccess(step_, model, descriptor, std::move(access), call, Gathered());
  }

  void SetSize(File& file, std::int64_t size) {
    file.size = size;
    file.sized = step_.now();
  }

  // Sizes are not cached, under any model. Growth leaves the bytes below the new size as they are.
  void Truncate(Descriptor& descriptor, std::int64_t size) {
    File& file = files_.contents.at(descriptor.contents);
    const bool keeps_size = CheckedRange(0, size).end == file.size;
    if (!keeps_size) SetSize(file, size);
    NoteResize(file);
    Begin(descriptor,
          {.role = Role::kFileResize,
           .writes = true,
           .traits = static_cast<std::uint16_t>(trait::kEndsWithCall |
                                                (keeps_size ? trait::kKeepsSize : 0))},
          {size, std::max(size, kWholeFile)}, FileModel::kPosix);
  }

  void FindEnd(Descriptor& descriptor) {
    for (ByteSet& bytes : AroundKnownEnd(files_.contents.at(descriptor.contents), step_.self.clock))
      Begin(descriptor, {.role = Role::kFileSize}, std::move(bytes), FileModel::kPosix);
  }

  void Transfer(Descriptor& descriptor) {
    const bool writes = event_.op == Op::kWrite;
    const ByteRange bytes = CheckedRange(event_.offset, event_.size);
    const FileModel model = ModelOfPlainAccess(step_.state);
    File& file = files_.contents.at(descriptor.contents);
    AccessKind kind{.role = Role::kFileData, .writes = writes};
    if (event_.Has(flag::kReadAhead)) kind.traits = trait::kMayBeUnused;
    // Only POSIX finds the end and writes there in one step.
    if (event_.Has(flag::kAppend) && model == FileModel::kPosix) kind.traits = trait::kAppends;
    if (event_.Has(flag::kAppend) && model != FileModel::kPosix) FindEnd(descriptor);
    AccessUnderFileLocks(step_, descriptor.contents, bytes, writes);
    if (!writes && !event_.Has(flag::kBuffered)) descriptor.filled = step_.self.clock;
    if (writes && bytes.end > file.size) SetSize(file, bytes.end);
    if (bytes.begin < bytes.end) NoteFileAccess(step_, file, bytes, writes);
    Begin(descriptor, kind, {bytes.begin, bytes.end}, model);
  }

  Step& step_;
  const Event& event_;
  Files& files_;
};

}  // namespace

void EnterPlainFileCall(Step& step) {
  PlainCall(step).Make();
  step.Close(step.self.call.completion);
}

const Clock* UnorderedChangeSeenBy(const State& state, const Event& event) {
  const auto found = state.files.names.find(KeyOfName(event.more().text, event.folder));
  if (found == state.files.names.end()) return nullptr;
  const FileName& name = found->second;
  const bool sees = name.changed && name.ensured.empty() == event.Has(flag::kMissing);
  return sees && !state.ranks[event.rank].clock.Forces(name.changed) ? &name.before_change
                                                                     : nullptr;
}

}  // namespace rmacheck::sim
