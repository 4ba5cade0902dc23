#include "sim/files/file_legality.h"

#include <fmt/core.h>

#include <cstdint>
#include <string>

namespace rmacheck::sim {
namespace {

using Verdict = std::optional<Illegality>;

std::int64_t ModeOf(Step& step) {
  return UseObject(step, step.event.object, HandleKind::kFile).file_mode;
}

}  // namespace

// "Opening a File".
Verdict CheckOpenMode(Step& step) {
  const Event& event = step.event;
  if (event.Has(flag::kReadOnly) && event.Has(flag::kCreate | flag::kExclusive)) {
    return Illegality{fmt::format("is given MPI_MODE_RDONLY together with {}",
                                  event.Has(flag::kCreate) ? "MPI_MODE_CREATE" : "MPI_MODE_EXCL"),
                      "remove the latter: the open fails even if the file exists", true};
  }
  if (event.Has(flag::kSequential) && !event.Has(flag::kReadOnly | flag::kWriteOnly)) {
    return Illegality{"is given MPI_MODE_SEQUENTIAL for both reading and writing",
                      "open a sequential file with MPI_MODE_RDONLY or MPI_MODE_WRONLY", true};
  }
  return std::nullopt;
}

// "Data Access Conventions", and "Positioning" for sequential files.
Verdict CheckModeAllows(Step& step) {
  const Op op = step.event.op;
  const std::int64_t mode = ModeOf(step);
  const bool accesses = FamilyOf(op) == Family::kFileAccess;
  const bool writes = WritesFile(op) || op == Op::kFileSetSize || op == Op::kFilePreallocate;
  const char* name = writes && (mode & flag::kReadOnly) != 0                 ? "MPI_MODE_RDONLY"
                     : accesses && !writes && (mode & flag::kWriteOnly) != 0 ? "MPI_MODE_WRONLY"
                                                                             : nullptr;
  if (step.event.form == Form::kSplitEnd) return std::nullopt;
  if (name != nullptr) {
    return Illegality{fmt::format("{} {}, which is open with {}", writes ? "changes" : "reads",
                                  PathOf(step), name),
                      "open it with MPI_MODE_RDWR", true};
  }
  if ((mode & flag::kSequential) == 0 || UsesSharedPointer(op)) return std::nullopt;
  return Illegality{
      fmt::format("is used on {}, which is open with MPI_MODE_SEQUENTIAL", PathOf(step)),
      "use the shared file pointer, or open the file without that mode", true};
}

Verdict CheckFileOffset(Step& step) {
  const Event& event = step.event;
  if (event.offset >= 0 || event.Has(flag::kFromCurrent | flag::kFromEnd)) return std::nullopt;
  return Illegality{fmt::format("is given a negative offset, {}", event.offset),
                    "compute offsets in MPI_Offset, since an int overflows at 2 GiB"};
}

// "File Views".
Verdict CheckView(Step& step) {
  const Event& event = step.event;
  if (event.Has(flag::kFromCurrent) != ((ModeOf(step) & flag::kSequential) != 0)) {
    return Illegality{
        event.Has(flag::kFromCurrent)
            ? "is given MPI_DISPLACEMENT_CURRENT for a file that is not sequential"
            : "is given a displacement for a sequential file",
        "give MPI_DISPLACEMENT_CURRENT exactly if the file is open with MPI_MODE_SEQUENTIAL", true};
  }
  if (event.offset < 0) {
    return Illegality{fmt::format("is given a negative displacement, {}", event.offset),
                      "compute displacements in MPI_Offset, since an int overflows at 2 GiB"};
  }
  const std::int64_t etype_size = UseAnyDatatype(step, event.type).size;
  const Datatype& filetype = UseAnyDatatype(step, event.target_type);
  if (filetype.size == 0) return std::nullopt;
  if (filetype.bytes.begin() < 0 || !filetype.bytes.Ascends()) {
    return Illegality{
        filetype.bytes.begin() < 0 ? "is given a filetype with a negative displacement"
                                   : "is given a filetype whose displacements decrease",
        "list the blocks in the order of the file, and permute the memory datatype instead", true};
  }
  if (etype_size == 0 || filetype.size % etype_size == 0) return std::nullopt;
  return Illegality{
      fmt::format("is given a filetype of {} bytes, which is not made of etypes of {}",
                  filetype.size, etype_size),
      "build the filetype from the etype", true};
}

// Programs set views whose tiles overlap and then use only one, so that is judged at the access.
Verdict CheckAccessFitsView(Step& step) {
  const Event& event = step.event;
  if (event.count == 0) return std::nullopt;
  const Membership membership = UseObject(step, event.object, HandleKind::kFile).membership;
  const FileHandle& handle =
      step.state.files.open.at(membership.context).handles[membership.member];
  const FileView& view = handle.view;
  const std::int64_t size = SelectBytes(UseAnyDatatype(step, event.type), 0, event.count).size();
  if (size % view.etype_size != 0) {
    return Illegality{
        fmt::format("is given {} bytes, which are no whole number of its view's etypes of {}", size,
                    view.etype_size),
        "access whole etypes, or set a view with a smaller one", true};
  }
  const bool interleaves = view.tile.end() - view.tile.begin() > view.extent;
  if (!WritesFile(event.op) || (!interleaves && !view.tile.OverlapsItself())) return std::nullopt;
  // From the start of the view, since the bytes may be those of an earlier call.
  const std::int64_t offset = HasExplicitOffset(event.op) || event.Has(flag::kHasOffset)
                                  ? event.offset
                              : UsesSharedPointer(event.op) ? 0
                                                            : handle.pointer;
  const ByteSet written = view.Select(offset, size);
  if (!written.OverlapsItself() && !FindOverlap(written, view.Select(0, offset * view.etype_size)))
    return std::nullopt;
  return Illegality{
      fmt::format("writes through a view that selects some bytes of {} twice", PathOf(step)),
      "give the filetype blocks that do not overlap, and an extent, in bytes, that covers them",
      true};
}

std::string PathOf(const Step& step) {
  const Event& event = step.event;
  if (event.op == Op::kFileOpen || event.op == Op::kFileDelete) return event.more().text;
  const auto object = step.process.handles.live.find(event.object);
  if (object == step.process.handles.live.end() || object->second.kind != HandleKind::kFile)
    return {};
  return step.state.files.open.at(object->second.membership.context).path;
}

}  // namespace rmacheck::sim
