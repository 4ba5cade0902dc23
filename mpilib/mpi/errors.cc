// Error handlers, classes and texts.
#include <unistd.h>
#include <cstdio>
#include <cstdlib>

#include "mpilib/mpi/files.h"
#include "mpilib/mpi/windows.h"

namespace rmacheck::mpilib {

namespace {

struct Handler {
  using Raw = MPI_Errhandler;
  static constexpr int kError = MPI_ERR_ARG;
  static Raw Null() { return MPI_ERRHANDLER_NULL; }

  void (*function)(void* handle, int* code, ...) = nullptr;
};

constexpr std::pair<int, std::string_view> kTexts[] = {
    {MPI_SUCCESS, "no error"},
    {MPI_ERR_BUFFER, "invalid buffer"},
    {MPI_ERR_COUNT, "invalid count"},
    {MPI_ERR_TYPE, "invalid datatype"},
    {MPI_ERR_TAG, "invalid tag"},
    {MPI_ERR_COMM, "invalid communicator"},
    {MPI_ERR_RANK, "invalid rank"},
    {MPI_ERR_ROOT, "invalid root"},
    {MPI_ERR_GROUP, "invalid group"},
    {MPI_ERR_OP, "invalid operator"},
    {MPI_ERR_TOPOLOGY, "invalid topology"},
    {MPI_ERR_DIMS, "invalid dimensions"},
    {MPI_ERR_ARG, "invalid argument"},
    {MPI_ERR_TRUNCATE, "message truncated"},
    {MPI_ERR_IN_STATUS, "see the statuses"},
    {MPI_ERR_REQUEST, "invalid request"},
    {MPI_ERR_ACCESS, "permission denied"},
    {MPI_ERR_AMODE, "invalid access mode"},
    {MPI_ERR_BAD_FILE, "invalid file name"},
    {MPI_ERR_FILE_EXISTS, "file exists"},
    {MPI_ERR_FILE, "invalid file"},
    {MPI_ERR_IO, "input or output error"},
    {MPI_ERR_NO_SPACE, "no space left"},
    {MPI_ERR_NO_SUCH_FILE, "no such file"},
    {MPI_ERR_QUOTA, "quota exceeded"},
    {MPI_ERR_READ_ONLY, "read-only file"},
    {MPI_ERR_UNSUPPORTED_DATAREP, "unknown data representation"},
    {MPI_ERR_INFO, "invalid info"},
    {MPI_ERR_INFO_KEY, "invalid info key"},
    {MPI_ERR_INFO_VALUE, "invalid info value"},
    {MPI_ERR_INFO_NOKEY, "no such info key"},
    {MPI_ERR_NO_MEM, "out of memory"},
    {MPI_ERR_WIN, "invalid window"},
    {MPI_ERR_BASE, "invalid base address"},
    {MPI_ERR_LOCKTYPE, "invalid lock type"},
    {MPI_ERR_KEYVAL, "invalid attribute key"},
    {MPI_ERR_RMA_SYNC, "wrong synchronisation of one-sided calls"},
    {MPI_ERR_SIZE, "invalid size"},
    {MPI_ERR_DISP, "invalid displacement"},
    {MPI_ERR_RMA_RANGE, "target memory is outside the window"},
    {MPI_ERR_RMA_ATTACH, "memory cannot be attached"},
    {MPI_ERR_RMA_FLAVOR, "wrong kind of window"}};

std::pair<int, std::string>* FindAdded(Process& process, int code) {
  const std::int64_t position = std::int64_t{code} - MPI_ERR_LASTCODE - 1;
  return position >= 0 && position < std::ssize(process.added_errors)
             ? &process.added_errors[position]
             : nullptr;
}

std::string TextOf(Process& process, int code) {
  if (const auto* const added = FindAdded(process, code)) return added->second;
  const auto* const found =
      std::ranges::find(kTexts, code, &std::pair<int, std::string_view>::first);
  return found != std::end(kTexts) ? std::string(found->second) : "error " + std::to_string(code);
}

// MPI 3 gives an error without an object to MPI_COMM_WORLD, and MPI 4 to MPI_COMM_SELF.
ErrorTarget DefaultTarget(Call& call) {
  if (std::string_view(call.function.name).starts_with("MPI_File_"))
    return {call.self.file_handler, ToWord(MPI_FILE_NULL)};
  const MPI_Comm comm = call.TryFind<Comm>(MPI_COMM_SELF)->handler != MPI_ERRORS_ARE_FATAL
                            ? MPI_COMM_SELF
                            : MPI_COMM_WORLD;
  return {call.TryFind<Comm>(comm)->handler, ToWord(comm)};
}

}  // namespace

void PredefineErrorHandlers(Handles& handles) {
  handles.Predefine(MPI_ERRORS_ARE_FATAL, std::make_shared<Handler>());
  handles.Predefine(MPI_ERRORS_RETURN, std::make_shared<Handler>());
#ifdef MPI_ERRORS_ABORT
  handles.Predefine(MPI_ERRORS_ABORT, std::make_shared<Handler>());
#endif
}

void Raise(Call& call, int code) {
  ErrorTarget target = call.errors ? *call.errors : DefaultTarget(call);
  if (target.handler == MPI_ERRORS_RETURN) return;
  // A handle that is an int lies at the start of the word on a little-endian machine.
  if (const auto function = call.TryFind<Handler>(target.handler)->function)
    return function(&target.handle, &code);
  dprintf(STDERR_FILENO, "rmacheck: rank %d: %s: %s\n", call.self.rank, call.function.name,
          TextOf(call.self, code).c_str());
  EndRank(1);
}

namespace {

// A handler stays when it is freed, since objects may still have it.
void Create(Call&, decltype(Handler::function) function, Slot<Handler> slot) {
  Require(function != nullptr);
  slot.Set(std::make_shared<Handler>(Handler{function}));
}

void Free(Call&, Slot<Handler> slot) {
  static_cast<void>(slot.Get());
  slot.Set(nullptr);
}

template <typename T>
MPI_Errhandler& HandlerOf(Call& call, typename T::Raw raw) {
  return std::is_same_v<T, File> && raw == T::Null() ? call.self.file_handler
                                                     : call.Find<T>(raw)->handler;
}

template <typename T>
void Set(Call& call, typename T::Raw raw, MPI_Errhandler handler) {
  MPI_Errhandler& own = HandlerOf<T>(call, raw);
  call.Find<Handler>(handler);
  own = handler;
}

template <typename T>
void Get(Call& call, typename T::Raw raw, MPI_Errhandler& handler) {
  handler = HandlerOf<T>(call, raw);
}

template <typename T>
void Invoke(Call& call, typename T::Raw raw, int code) {
  call.errors = {HandlerOf<T>(call, raw), ToWord(raw)};
  Raise(call, code);
}

void ClassOf(Call& call, int code, int& error_class) {
  const auto* const added = FindAdded(call.self, code);
  error_class = added != nullptr ? added->first : code;
}

void Describe(Call& call, int code, char* text, int& length) {
  length = CopyText(TextOf(call.self, code), text, MPI_MAX_ERROR_STRING);
}

void AddCode(Call& call, int error_class, int& code) {
  code = ++call.self.last_error_code;
  call.self.added_errors.emplace_back(error_class, "");
}

void AddClass(Call& call, int& error_class) {
  AddCode(call, call.self.last_error_code + 1, error_class);
}

void AddText(Call& call, int code, const char* text) {
  auto* const added = FindAdded(call.self, code);
  if (added == nullptr || text == nullptr) throw Error{MPI_ERR_ARG};
  added->second = text;
}

#define HANDLERS(kind)                                                                          \
  SERVE(MPI_##kind##_create_errhandler, Create), SERVE(MPI_##kind##_set_errhandler, Set<kind>), \
      SERVE(MPI_##kind##_get_errhandler, Get<kind>),                                            \
      SERVE(MPI_##kind##_call_errhandler, Invoke<kind>)

const Functions kFunctions{HANDLERS(Comm),
                           HANDLERS(Win),
                           HANDLERS(File),
                           SERVE(MPI_Errhandler_create, Create),
                           SERVE(MPI_Errhandler_set, Set<Comm>),
                           SERVE(MPI_Errhandler_get, Get<Comm>),
                           ANY_TIME(MPI_Errhandler_free, Free),
                           ANY_TIME(MPI_Error_class, ClassOf),
                           ANY_TIME(MPI_Error_string, Describe),
                           SERVE(MPI_Add_error_class, AddClass),
                           SERVE(MPI_Add_error_code, AddCode),
                           SERVE(MPI_Add_error_string, AddText)};

}  // namespace

}  // namespace rmacheck::mpilib
