// MPI-IO.
#include <limits.h>
#include <strings.h>

#include <fcntl.h>
#include <bit>
#include <cctype>
#include <cstdlib>
#include <string>

#include "recorder/files/paths.h"
#include "recorder/libraries/library_calls.h"
#include "recorder/mpi/call.h"
#include "recorder/mpi/handlers.h"
#include "recorder/mpi/hints.h"

namespace rmacheck::recorder::handlers {
namespace {

// ROMIO takes what comes before a colon for the name of a file system.
std::string WithoutFileSystem(std::string name) {
  constexpr std::string_view kFileSystems[] = {"ufs",   "nfs", "xfs",  "pvfs2",   "lustre", "gpfs",
                                               "panfs", "ime", "daos", "quobyte", "testfs"};
  const std::size_t colon = name.find(':');
  if (colon == std::string::npos) return name;
  std::string prefix = name.substr(0, colon);
  for (char& letter : prefix) letter = std::tolower(static_cast<unsigned char>(letter));
  return std::ranges::count(kFileSystems, prefix) != 0 ? name.substr(colon + 1) : name;
}

// Returns the call's new details.
std::shared_ptr<Details> SetPath(Call& call, const char* name) {
  const NamedPath path =
      name != nullptr ? Resolve(AT_FDCWD, WithoutFileSystem(name).c_str(), /*follows_link=*/true)
                      : NamedPath();
  call.event.folder = path.folder;
  return call.SetDetails({.text = path.text});
}

void SetMode(Call& call, int mode) {
  constexpr std::pair<int, std::int64_t> kModes[] = {
      {MPI_MODE_RDONLY, flag::kReadOnly},
      {MPI_MODE_WRONLY, flag::kWriteOnly},
      {MPI_MODE_RDWR, 0},
      {MPI_MODE_CREATE, flag::kCreate},
      {MPI_MODE_EXCL, flag::kExclusive},
      {MPI_MODE_APPEND, flag::kAppend},
      {MPI_MODE_DELETE_ON_CLOSE, flag::kDeleteOnClose},
      {MPI_MODE_SEQUENTIAL, flag::kSequential},
      {MPI_MODE_UNIQUE_OPEN, flag::kUniqueOpen}};
  int unknown = mode;
  for (const auto& [bit, flag] : kModes) {
    if ((mode & bit) != 0) call.event.flags |= flag;
    unknown &= ~bit;
  }
  const auto access =
      static_cast<unsigned>(mode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR));
  if (unknown != 0 || !std::has_single_bit(access)) {
    call.Violates(Violation::kInvalidValue,
                  "mode: it needs exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and "
                  "MPI_MODE_RDWR, and no unknown bit",
                  mode);
  }
}

Files::Entry& SetFile(Call& call, MPI_File file) {
  Files::Entry& entry = call.File(file);
  call.event.object = entry.number;
  return entry;
}

Buffer SetBuffer(Call& call, const File& file, Address address, Count count, Type type) {
  if (file.external32 && !call.Type(type).state->same_size_in_external32) {
    call.WriteUnmodelled("external32 with a datatype whose size differs there");
  }
  const Buffer buffer = call.Describe(address, count, type);
  buffer.SetAsOrigin(call.event);
  return buffer;
}

// ROMIO needs time in proportion to the position to find it in a view with holes, so there it is
// asked only after a seek.
std::optional<MPI_Offset> FindPosition(const Files::Entry& entry, MPI_File file) {
  const File& state = entry.state;
  if (!entry.alive || state.sequential || state.filetype->layout.size == 0) return std::nullopt;
  if (state.position && !state.filetype->IsContiguous(2)) return state.position;
  MPI_Offset position = 0;
  if (PMPI(File_get_position)(file, &position) != MPI_SUCCESS) return std::nullopt;
  return position;
}

}  // namespace

void FileOpen(Call& call, MPI_Comm comm, const char* name, int mode, MPI_Info info,
              MPI_File* file) {
  SetMode(call, mode);
  const auto details = SetPath(call, name);
  details->hints = GivenHints(call.objects, info);
  // Afterwards, a faster rank may have written to it already.
  const std::optional<FileStatus> before = StatusOf(AT_FDCWD, details->text.c_str());
  if (before) call.event.size = before->size;
  if (!before && (mode & MPI_MODE_CREATE) != 0) call.event.flags |= flag::kNewFile;
  call.event.object = call.Comm(comm).number;
  if (!call.Make()) return;
  // A link that dangled has a target now.
  const NamedPath path = Resolve(AT_FDCWD, details->text.c_str(), /*follows_link=*/true);
  details->text = path.text;
  call.event.folder = path.folder;
  call.event.inode = StatusOf(AT_FDCWD, path.text.c_str()).value_or(FileStatus()).inode;
  AddHintsInEffect(PMPI(File_get_info), *file, details->hints);
  const std::shared_ptr<Datatype> byte = call.Type(MPI_BYTE).state;
  call.event.created = call.objects.NewNumber();
  if (!call.is_inside()) NoteOpenForLibrary(call.event.created);
  call.objects.files.Add(
      *file, call.event.created,
      {.sequential = (mode & MPI_MODE_SEQUENTIAL) != 0, .etype = byte, .filetype = byte});
}

void FileClose(Call& call, MPI_File* file) {
  Files::Entry& entry = SetFile(call, file != nullptr ? *file : MPI_FILE_NULL);
  if (!call.Make()) return;
  NoteCloseForLibrary(entry.number);
  entry.Free(entry.number);
  entry.state = {};
}

void FileDelete(Call& call, const char* name) {
  SetPath(call, name);
  call.Make();
}

void FileSetView(Call& call, MPI_File file, MPI_Offset displacement, Type etype, Type filetype,
                 const char* representation, MPI_Info info) {
  Files::Entry& entry = SetFile(call, file);
  const Datatypes::Entry& elements = call.Type(etype);
  const Datatypes::Entry& tiles = call.Type(filetype);
  const auto details = call.SetDetails({.text = representation != nullptr ? representation : "",
                                        .hints = GivenHints(call.objects, info)});
  if (displacement == MPI_DISPLACEMENT_CURRENT) {
    call.event.flags |= flag::kFromCurrent;
  } else {
    call.event.offset = displacement;
  }
  call.event.type = elements.number;
  call.event.target_type = tiles.number;
  if (!call.Make() || !entry.alive) return;
  if (info != MPI_INFO_NULL) AddHintsInEffect(PMPI(File_get_info), file, details->hints);
  File& state = entry.state;
  state.etype = elements.state;
  state.filetype = tiles.state;
  state.position = 0;
  state.external32 = strcasecmp(representation, "external32") == 0;
  const bool native =
      strcasecmp(representation, "native") == 0 || strcasecmp(representation, "internal") == 0;
  const bool same_sizes =
      state.etype->same_size_in_external32 && state.filetype->same_size_in_external32;
  if (!native && !(state.external32 && same_sizes)) {
    call.WriteUnmodelled("a file view in which the data representation " + details->text +
                         " may change sizes");
  }
}

void FileSetAtomicity(Call& call, MPI_File file, int atomic) {
  if (atomic) call.event.flags |= flag::kAtomic;
  FileCall(call, file);
}

void FileSetInfo(Call& call, MPI_File file, MPI_Info info) {
  const Files::Entry& entry = SetFile(call, file);
  const auto details = call.SetDetails({.hints = GivenHints(call.objects, info)});
  if (call.Make() && entry.alive) AddHintsInEffect(PMPI(File_get_info), file, details->hints);
}

void FileResize(Call& call, MPI_File file, MPI_Offset size) {
  call.event.size = size;
  FileCall(call, file);
}

void FileCall(Call& call, MPI_File file) {
  SetFile(call, file);
  call.Make();
}

void FileSeek(Call& call, MPI_File file, MPI_Offset offset, int whence) {
  File& state = SetFile(call, file).state;
  call.event.offset = offset;
  if (whence == MPI_SEEK_CUR) call.event.flags |= flag::kFromCurrent;
  if (whence == MPI_SEEK_END) call.event.flags |= flag::kFromEnd;
  if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END)
    call.Violates(Violation::kInvalidValue, "whence", whence);
  if (call.Make() && call.event.op == Op::kFileSeek) {
    state.position = whence == MPI_SEEK_SET ? std::optional(offset) : std::nullopt;
  }
}

void FileAccess(Call& call, MPI_File file, Address address, Count count, Type type) {
  Files::Entry& entry = SetFile(call, file);
  const Buffer buffer = SetBuffer(call, entry.state, address, count, type);
  const std::optional<MPI_Offset> position = FindPosition(entry, file);
  if (position) {
    call.event.offset = *position;
    call.event.flags |= flag::kHasOffset;
  }
  entry.state.position.reset();
  if (call.Make() && position && entry.state.etype->layout.size > 0) {
    entry.state.position = *position + buffer.bytes / entry.state.etype->layout.size;
  }
}

void FileAccessAt(Call& call, MPI_File file, MPI_Offset offset, Address address, Count count,
                  Type type) {
  call.event.offset = offset;
  FileAccessShared(call, file, address, count, type);
}

void FileAccessShared(Call& call, MPI_File file, Address address, Count count, Type type) {
  SetBuffer(call, SetFile(call, file).state, address, count, type);
  call.Make();
}

}  // namespace rmacheck::recorder::handlers
