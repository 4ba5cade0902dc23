// Reads and writes of files, in all their forms.
#include <unistd.h>

#include "mpilib/mpi/files.h"

namespace rmacheck::mpilib {

namespace {

// Returns how many bytes it has moved: a read stops at the file's end.
Count Move(const File& file, Count offset, const Buffer& buffer, bool writes) {
  if (buffer.size() == 0 || file.view.tile.empty()) return 0;
  Bytes bytes = writes ? buffer.Read() : Bytes(buffer.size(), '\0');
  if (writes && file.is_external()) bytes = ToExternal(*buffer.type, buffer.count, bytes);
  Count moved = 0;
  bool at_end = false;
  file.view.Select(offset, std::ssize(bytes)).ForEachRun([&](ByteRange run) {
    while (run.begin < run.end && !at_end) {
      const ssize_t size =
          writes ? pwrite(file.descriptor, &bytes[moved], run.end - run.begin, run.begin)
                 : pread(file.descriptor, &bytes[moved], run.end - run.begin, run.begin);
      if (size < 0) throw ErrorOfFileSystem();
      at_end = size == 0;
      run.begin += size;
      moved += size;
    }
  });
  bytes.resize(moved);
  if (!writes)
    buffer.Write(file.is_external() ? FromExternal(*buffer.type, buffer.count, bytes) : bytes);
  return moved;
}

// The members' accesses follow each other from the shared pointer, in the order of their ranks.
Count TakeTurn(const File& file, Op op, Count etypes) {
  const auto offsets = Agree(
      file.shared->context, file.member, op, {.numbers = {etypes}}, [&](const Meeting& meeting) {
        auto all = std::make_shared<std::vector<Count>>();
        for (Count& pointer = file.shared->pointer; all->size() < meeting.contributions.size();)
          all->push_back(std::exchange(
              pointer, pointer + meeting.NumbersOf(static_cast<int>(all->size()))[0]));
        return all;
      });
  return (*offsets)[file.member];
}

// The bytes move when the call begins or when it ends, by chance.
Operation Begin(const Ptr<File>& file, const Function& function, Count offset,
                const Buffer& buffer) {
  const Op op = function.op;
  const Count etypes = buffer.size() / file->view.etype_size;
  Operation operation;
  if (IsOrderedAccess(op)) {
    offset = TakeTurn(*file, op, etypes);
  } else if (!HasExplicitOffset(op)) {
    Count& pointer = UsesSharedPointer(op) ? file->shared->pointer : file->pointer;
    offset = std::exchange(pointer, pointer + etypes);
  }
  const bool late =
      job->scheduler.Chance(2) && (function.form != Form::kPlain || !IsCollectiveAccess(op));
  const Count moved = late ? 0 : Move(*file, offset, buffer, WritesFile(op));
  if (IsCollectiveAccess(op) && !IsOrderedAccess(op))
    operation = Accompany(*file, op, function.form);
  operation.finish = [=](MPI_Status& status) {
    SetStatus(status, MPI_ANY_SOURCE, MPI_ANY_TAG,
              late ? Move(*file, offset, buffer, WritesFile(op)) : moved);
  };
  if (late) operation.abandon = [=] { Move(*file, offset, buffer, WritesFile(op)); };
  return operation;
}

void AccessAt(Call& call, const Ptr<File>& file, Count offset, BufferArguments arguments) {
  const Function& function = call.function;
  const Buffer buffer(call, arguments);
  Require((file->mode & (WritesFile(function.op) ? MPI_MODE_RDONLY : MPI_MODE_WRONLY)) == 0,
          WritesFile(function.op) ? MPI_ERR_READ_ONLY : MPI_ERR_ACCESS);
  Require(offset >= 0);
  Require(buffer.size() % file->view.etype_size == 0, MPI_ERR_IO);
  if (function.form != Form::kSplitBegin)
    return Serve(call, [&] { return Begin(file, function, offset, buffer); });
  Require(!file->split, MPI_ERR_IO);
  file->split = Begin(file, function, offset, buffer);
}

void Access(Call& call, const Ptr<File>& file, BufferArguments arguments) {
  AccessAt(call, file, 0, arguments);
}

void EndSplit(Call& call, const Ptr<File>& file) {
  const std::optional<Operation> operation = std::exchange(file->split, std::nullopt);
  if (!operation) throw Error{MPI_ERR_IO};
  Finish(*operation, call.Last<MPI_Status*>());
}

#define SPLIT(name, server, op) \
  FORM_C(name##_begin, server, op, kSplitBegin), SERVE(name##_end, EndSplit)
#define ACCESSES(verb, Verb)                                                                       \
  TRANSFER(MPI_File_##verb, MPI_File_i##verb, Access, kFile##Verb),                                \
      TRANSFER(MPI_File_##verb##_all, MPI_File_i##verb##_all, Access, kFile##Verb##All),           \
      TRANSFER(MPI_File_##verb##_at, MPI_File_i##verb##_at, AccessAt, kFile##Verb##At),            \
      TRANSFER(MPI_File_##verb##_at_all, MPI_File_i##verb##_at_all, AccessAt, kFile##Verb##AtAll), \
      TRANSFER(MPI_File_##verb##_shared, MPI_File_i##verb##_shared, Access, kFile##Verb##Shared),  \
      FORM_C(MPI_File_##verb##_ordered, Access, kFile##Verb##Ordered, kPlain),                     \
      SPLIT(MPI_File_##verb##_all, Access, kFile##Verb##All),                                      \
      SPLIT(MPI_File_##verb##_at_all, AccessAt, kFile##Verb##AtAll),                               \
      SPLIT(MPI_File_##verb##_ordered, Access, kFile##Verb##Ordered)

const Functions kFunctions{ACCESSES(read, Read), ACCESSES(write, Write)};

}  // namespace

}  // namespace rmacheck::mpilib
