#include "mpilib/mpi/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "launch/undo.h"
#include "traces/notes.h"

namespace rmacheck::mpilib {

Error ErrorOfFileSystem() {
  const std::pair<int, int> classes[] = {
      {ENOENT, MPI_ERR_NO_SUCH_FILE}, {EEXIST, MPI_ERR_FILE_EXISTS},    {EACCES, MPI_ERR_ACCESS},
      {EPERM, MPI_ERR_ACCESS},        {EROFS, MPI_ERR_READ_ONLY},       {ENOSPC, MPI_ERR_NO_SPACE},
      {EDQUOT, MPI_ERR_QUOTA},        {ENAMETOOLONG, MPI_ERR_BAD_FILE}, {EISDIR, MPI_ERR_BAD_FILE},
      {ENOTDIR, MPI_ERR_BAD_FILE}};
  const auto* const found = std::ranges::find(classes, errno, &std::pair<int, int>::first);
  return {found != std::end(classes) ? found->second : MPI_ERR_IO};
}

Count File::Size() const {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) throw ErrorOfFileSystem();
  return status.st_size;
}

namespace {

// ROMIO lets a path name its file system.
std::string PathOf(const char* name) {
  Require(name != nullptr, MPI_ERR_BAD_FILE);
  const std::string_view path = name;
  for (const std::string_view prefix : {"ufs:", "nfs:", "lustre:", "gpfs:"}) {
    if (path.starts_with(prefix)) return name + prefix.size();
  }
  return name;
}

// A search puts the file back after each run.
void Preserve(const std::string& path) {
  const char* const folder = std::getenv(kUndoVariable);
  job->has_changed_files = true;
  if (folder != nullptr && !SaveForUndo(folder, path)) Lack("room for a copy of " + path);
}

void Check(int result) {
  if (result < 0) throw ErrorOfFileSystem();
}

int FlagsOf(int mode) {
  const int access = mode & (MPI_MODE_RDONLY | MPI_MODE_RDWR | MPI_MODE_WRONLY);
  Require(access == MPI_MODE_RDONLY || access == MPI_MODE_RDWR || access == MPI_MODE_WRONLY,
          MPI_ERR_AMODE);
  Require(access != MPI_MODE_RDONLY || (mode & (MPI_MODE_CREATE | MPI_MODE_EXCL)) == 0,
          MPI_ERR_AMODE);
  Require(access != MPI_MODE_RDWR || (mode & MPI_MODE_SEQUENTIAL) == 0, MPI_ERR_AMODE);
  return O_CLOEXEC | (access == MPI_MODE_RDONLY ? O_RDONLY
                      : access == MPI_MODE_RDWR ? O_RDWR
                                                : O_WRONLY);
}

// One member does it for all, who get its error.
void DoOnce(Context& context, int member, Op op, const std::function<void()>& work) {
  const int code = Agree(context, member, op, {}, [&](const Meeting&) -> int {
    try {
      work();
      return MPI_SUCCESS;
    } catch (const Error& error) {
      return error.code;
    }
  });
  Require(code == MPI_SUCCESS, code);
}

void DoOnce(const File& file, Op op, const std::function<void()>& work) {
  DoOnce(file.shared->context, file.member, op, work);
}

void Open(Call& call, MPI_Comm raw, const char* name, int mode, MPI_Info info, Slot<File> slot) {
  call.errors = {call.self.file_handler, ToWord(MPI_FILE_NULL)};
  const Ptr<Comm> comm = call.Find<Comm>(raw);
  Require(!comm->inter(), MPI_ERR_COMM);
  const int flags = FlagsOf(mode);
  const auto file = std::make_shared<File>(File{.member = comm->rank,
                                                .handler = call.self.file_handler,
                                                .path = PathOf(name),
                                                .mode = mode,
                                                .hints = Info::Of(call, info)});
  slot.Set(nullptr);
  if ((mode & MPI_MODE_RDONLY) == 0 || (mode & MPI_MODE_DELETE_ON_CLOSE) != 0) Preserve(file->path);
  constexpr mode_t kEveryone = 0666;
  DoOnce(*comm->context, comm->rank, Op::kFileOpen, [&] {
    const int creation =
        ((mode & MPI_MODE_CREATE) != 0 ? O_CREAT : 0) | ((mode & MPI_MODE_EXCL) != 0 ? O_EXCL : 0);
    Check(file->descriptor = open(file->path.c_str(), flags | creation, kEveryone));
  });
  if (file->descriptor < 0) Check(file->descriptor = open(file->path.c_str(), flags));
  file->etype = file->filetype = call.Find<Type>(MPI_BYTE);
  if ((mode & MPI_MODE_APPEND) != 0) file->pointer = file->Size();
  file->shared = Agree(*comm->context, comm->rank, Op::kFileOpen, {}, [&](const Meeting&) {
    auto shared = std::make_shared<SharedFile>(comm->group());
    shared->pointer = file->pointer;
    return shared;
  });
  slot.Set(file);
}

void Close(Call&, Slot<File> slot) {
  const Ptr<File> file = slot.Get();
  close(file->descriptor);
  slot.Free();
  if ((file->mode & MPI_MODE_DELETE_ON_CLOSE) != 0)
    return DoOnce(*file, Op::kFileClose, [&] { unlink(file->path.c_str()); });
  Finish(Accompany(*file, Op::kFileClose, Form::kPlain), MPI_STATUS_IGNORE);
}

void Delete(Call& call, const char* name) {
  call.errors = {call.self.file_handler, ToWord(MPI_FILE_NULL)};
  MayYield();
  Preserve(PathOf(name));
  Check(unlink(PathOf(name).c_str()));
}

void Resize(Call& call, const Ptr<File>& file, Count size) {
  Require(size >= 0);
  Require((file->mode & MPI_MODE_RDONLY) == 0, MPI_ERR_ACCESS);
  DoOnce(*file, call.function.op, [&] {
    if (call.function.op == Op::kFileSetSize || size > file->Size())
      Check(ftruncate(file->descriptor, size));
  });
}

void GetSize(Call&, const Ptr<File>& file, Output size) {
  MayYield();
  size.Set(file->Size());
}

void Sync(Call&, const Ptr<File>& file) {
  Finish(Accompany(*file, Op::kFileSync, Form::kPlain), MPI_STATUS_IGNORE);
}

void SetAtomicity(Call&, const Ptr<File>& file, int atomic) {
  file->atomic = atomic != 0;
  WaitForAll(file->shared->context, file->member, Op::kFileSetAtomicity);
}

Count ByteAt(const File& file, Count offset) { return file.view.Select(offset, 1).begin(); }

// MPI 4.1, "File Views": displacements are nonnegative and never decrease.
void RequireAscending(const Type& type, bool may_overlap) {
  Count least = 0;
  type.layout.bytes.ForEachRun([&](ByteRange run) {
    Require(run.begin >= least, MPI_ERR_IO);
    least = may_overlap ? run.begin : run.end;
  });
}

void SetView(Call& call, const Ptr<File>& file, Count displacement, const Ptr<Type>& etype,
             const Ptr<Type>& filetype, const char* representation, MPI_Info info) {
  Require(representation != nullptr);
  const std::string name = representation;
  Require(strcasecmp(representation, "native") == 0 || name == "internal" || name == "external32",
          MPI_ERR_UNSUPPORTED_DATAREP);
  if (name == "external32" && ExternalSize(*filetype, 1) != filetype->layout.size)
    Lack("views in which external32 changes a size");
  Require(etype->committed && filetype->committed && etype->layout.size > 0 &&
              filetype->layout.size % etype->layout.size == 0,
          MPI_ERR_TYPE);
  Require(displacement >= 0 || displacement == MPI_DISPLACEMENT_CURRENT);
  for (const Ptr<Type>& type : {etype, filetype})
    RequireAscending(*type, (file->mode & MPI_MODE_RDONLY) != 0);
  file->hints.Update(Info::Of(call, info));
  const Count pointer =
      Agree(file->shared->context, file->member, Op::kFileSetView, {},
            [&](const Meeting&) { return std::exchange(file->shared->pointer, 0); });
  file->view = {displacement >= 0 ? displacement : ByteAt(*file, pointer), etype->layout.size,
                filetype->layout.bytes, filetype->layout.extent};
  file->etype = etype;
  file->filetype = filetype;
  file->representation = name;
  file->pointer = 0;
}

void GetView(Call& call, const Ptr<File>& file, Output displacement, MPI_Datatype& etype,
             MPI_Datatype& filetype, char* representation) {
  displacement.Set(file->view.displacement);
  etype = HandleOf(call, file->etype);
  filetype = HandleOf(call, file->filetype);
  CopyText(file->representation, representation, MPI_MAX_DATAREP_STRING);
}

void Move(const File& file, Count& pointer, Count offset, int whence) {
  Require(whence == MPI_SEEK_SET || whence == MPI_SEEK_CUR || whence == MPI_SEEK_END);
  offset += whence == MPI_SEEK_SET   ? 0
            : whence == MPI_SEEK_CUR ? pointer
                                     : file.view.OffsetAt(file.Size());
  Require(offset >= 0);
  pointer = offset;
}

void Seek(Call&, const Ptr<File>& file, Count offset, int whence) {
  Move(*file, file->pointer, offset, whence);
}
void SeekShared(Call&, const Ptr<File>& file, Count offset, int whence) {
  DoOnce(*file, Op::kFileSeekShared, [&] { Move(*file, file->shared->pointer, offset, whence); });
}

void GetPosition(Call&, const Ptr<File>& file, Output offset) { offset.Set(file->pointer); }
void GetSharedPosition(Call&, const Ptr<File>& file, Output offset) {
  offset.Set(file->shared->pointer);
}
void GetByteOffset(Call&, const Ptr<File>& file, Count offset, Output byte) {
  byte.Set(ByteAt(*file, offset));
}
void GetExtent(Call&, const Ptr<File>&, const Ptr<Type>& type, Output extent) {
  extent.Set(type->layout.extent);
}
void GetMode(Call&, const Ptr<File>& file, int& mode) { mode = file->mode; }
void GetAtomicity(Call&, const Ptr<File>& file, int& atomic) { atomic = file->atomic; }
void GetGroup(Call& call, const Ptr<File>& file, MPI_Group* group) {
  GiveGroup(file->shared->context.sides[0], group, call);
}
void SetInfo(Call& call, const Ptr<File>& file, MPI_Info info) {
  file->hints.Update(Info::Of(call, info));
}
void GetInfo(Call&, const Ptr<File>& file, Slot<Info> info) {
  info.Set(std::make_shared<Info>(file->hints));
}

const Functions kFunctions{SERVE(MPI_File_open, Open),
                           SERVE(MPI_File_close, Close),
                           SERVE(MPI_File_delete, Delete),
                           FORM(MPI_File_set_size, Resize, kFileSetSize, kPlain),
                           FORM(MPI_File_preallocate, Resize, kFilePreallocate, kPlain),
                           SERVE(MPI_File_get_size, GetSize),
                           SERVE(MPI_File_sync, Sync),
                           SERVE(MPI_File_set_atomicity, SetAtomicity),
                           SERVE(MPI_File_set_view, SetView),
                           SERVE(MPI_File_get_view, GetView),
                           SERVE(MPI_File_seek, Seek),
                           SERVE(MPI_File_seek_shared, SeekShared),
                           SERVE(MPI_File_get_position, GetPosition),
                           SERVE(MPI_File_get_position_shared, GetSharedPosition),
                           SERVE(MPI_File_get_byte_offset, GetByteOffset),
                           SERVE_C(MPI_File_get_type_extent, GetExtent),
                           SERVE(MPI_File_get_amode, GetMode),
                           SERVE(MPI_File_get_atomicity, GetAtomicity),
                           SERVE(MPI_File_get_group, GetGroup),
                           SERVE(MPI_File_set_info, SetInfo),
                           SERVE(MPI_File_get_info, GetInfo)};

}  // namespace

Operation Accompany(const File& file, Op op, Form form) {
  const Ptr<Meeting> meeting = file.shared->context.Join(file.member, op, form, {});
  return {[meeting, patience = job->scheduler.ChoosePatience()] {
    return meeting->IsFull() || (!meeting->disputed && job->scheduler.IsOver(patience));
  }};
}

}  // namespace rmacheck::mpilib
