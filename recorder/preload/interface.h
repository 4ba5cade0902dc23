// What the preloaded library and the library for one MPI ABI know of each other.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>

#include "recorder/instrument/hooks.h"

namespace rmacheck::recorder {

// Every argument of an interposed function is an integer or a pointer, and so travels as one word.
// Only as many bits count as the argument's real type has.
using Word = std::uintptr_t;
inline constexpr int kMostArguments = 13;  // MPI_Rget_accumulate
using MpiFunction = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                            Word);

// Where the program entered the recorder.
struct Origin {
  Word return_address;
  Word frame;  // the caller's frames lie above this address
};

#define RMACHECK_ORIGIN()                                      \
  (Origin{reinterpret_cast<Word>(__builtin_return_address(0)), \
          reinterpret_cast<Word>(__builtin_frame_address(0))})

// One call of an MPI function.
struct Invocation {
  int row;  // among the interposed functions of calls.def
  MpiFunction next;
  Origin origin;
  Word arguments[kMostArguments];

  int Forward() const {
    const Word* a = arguments;
    return next(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
  }
};

enum class Allocator : std::uint8_t { kMalloc, kNew, kMap };

// What the MPI library does to a file, with an operation of Family::kLibrary.
struct FileActivity {
  enum class Kind : std::uint8_t { kRead, kWrite, kSharedLock, kExclusiveLock, kUnlock };

  Kind kind;
  int descriptor;
  std::int64_t offset;
  std::int64_t size;
  Word address;
};

// A function outside MPI that is yet to be called.
struct Forwarded {
  void* function = nullptr;
  Word arguments[8] = {};

  // Some of them take a variable list.
  Word Make() const {
    const Word* a = arguments;
    return reinterpret_cast<Word (*)(Word, ...)>(function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6],
                                                           a[7]);
  }
};

// What the program does to a file without MPI.
struct FileCall {
  enum class Kind : std::uint8_t {
    kOpen,  // it gives a descriptor
    kOpenStream,
    kClose,
    kRead,
    kWrite,
    kSeek,
    kFlush,
    kSync,
    kTruncate,
    kLock,
    kTest,
    kUnlink,
    kRename,
    kConsumed,  // a runtime has given the program this much of its latest read
    kOther,
  };
  enum class Lock : std::uint8_t { kOfProcess, kOfDescriptor, kFlock };
  static constexpr std::int64_t kOwnPosition = -1;

  Kind kind;
  int descriptor = -1;  // or that of the folder of `path`
  std::FILE* stream = nullptr;
  const char* path = nullptr;
  int new_folder = -1;
  const char* new_path = nullptr;
  std::int64_t flags = 0;  // those of open, or a `whence`
  std::int64_t offset = kOwnPosition;
  std::int64_t size = 0;
  Word buffer = 0;
  bool is_vectored = false;  // `buffer` is a list of iovecs
  int lock_type = 0;
  Lock lock_owner = Lock::kOfProcess;
};

// The recorder sets these, so that the calls that tell it nothing new cost a comparison.
struct FileShortcuts {
  struct Run {
    std::atomic<const std::FILE*> stream;
    std::atomic<Word> caller;  // zero for any
  };
  Run runs[2];  // of reads, and of writes
  // Of the latest read by a language's runtime.
  std::atomic<int> filled_descriptor;
  std::atomic<Word> filled_buffer;
};

// How a process is about to end.
enum class Ending : std::uint8_t {
  kSignal,
  kExit,
  kAbort,      // MPI_Abort
  kComplaint,  // the last that shows of a library whose launcher then kills it
};

enum class Moment : std::uint8_t { kBetweenCalls, kInsideCall, kAfterFinalize };

// How a block's life ends.
enum class Disposal : std::uint8_t {
  kFree,    // by `free`; only then is a block held back that MPI has not used
  kOther,   // by a `delete` that bypasses `free`, or by a `realloc` that has copied it
  kResize,  // by the allocator's own `realloc`, so it cannot be held back
};

struct ShmemInvocation;

// The entry points of the library for one ABI.
struct Observer {
  int (*call)(Invocation& invocation);
  void (*shmem_call)(ShmemInvocation& invocation);
  // A `blank` block's contents are undefined.
  void (*allocated)(void* block, std::size_t size, Allocator allocator, bool blank, Origin origin);
  // True if the recorder takes the block over, and the allocator must not see it yet.
  bool (*freeing)(void* block, Allocator allocator, Disposal disposal, Origin origin);
  // The usable size of a block that the recorder would hold back whole, or zero.
  std::size_t (*known_size)(void* block);
  void (*ending)(Ending ending, int number);
  // Null unless the recording is deep.
  void (*file_activity)(const FileActivity& activity, Origin origin);
  instrument::AttachFunction attach_module;
  void (*declare)(instrument::Declaration what, Word first, Word second, Origin origin);
  // These two make the call. The row is one of library_calls.def.
  Word (*file_call)(const FileCall& call, const Forwarded& real, Origin origin);
  Word (*library_call)(int row, const Forwarded& real, Origin origin);
  // Before each read or write through a stream.
  void (*using_stream)(std::FILE* stream, bool writes, Origin origin);
};

// What a thread does with a mutex, semaphore, barrier or other thread.
enum class Sync : std::uint8_t {
  kAcquired,
  kReleasing,
  kReadLocked,
  kWriteLocked,
  kReadOrWriteUnlocking,
  kArriving,  // at a barrier
  kDeparted,
};

// The entry points for a program that `rmacheck cc` built, or whose threads may all call MPI.
struct ThreadObserver {
  void (*sync)(Sync what, Word object, Word caller);
  // The new thread passes the result of the first to the second.
  void* (*creating_thread)();
  void (*thread_started)(void* inherited);
  void* openmp_tool;  // an ompt_start_tool_result_t
};

class Call;
class StackCache;
struct ThreadAccesses;
struct ThreadOrder;

struct ThreadState {
  int stub;         // the interposed function that was just entered
  int depth;        // above zero while MPI, and not the program, is running
  int callbacks;    // how many of the program's callbacks MPI is running
  bool busy;        // the recorder itself is running, so the heap is not watched
  bool of_library;  // MPI started this thread; only a deep recording can tell
  bool foreign;     // its synchronisation is ignored: it is MPI's, or inside the allocator
  // Set by operator new or delete, for the malloc or free that they go on to call.
  Origin operator_origin;
  Call* call;
  StackCache* stacks;
  ThreadAccesses* accesses;
  ThreadOrder* order;
  int* errno_variable;  // once it is known
};

#pragma GCC visibility push(default)

// A preloaded library's variables lie in the static block, so that reading them never allocates.
extern __thread ThreadState this_thread __attribute__((tls_model("initial-exec")));

// Null in a process that is not recorded.
extern std::atomic<const Observer*> observer;
extern std::atomic<const ThreadObserver*> thread_observer;
extern FileShortcuts file_shortcuts;

// The allocator behind the recorder.
void* NextMalloc(std::size_t size);
void NextFree(void* block);
void* NextRealloc(void* block, std::size_t size);
// Zero if the allocator does not tell.
std::size_t NextUsableSize(void* block);

// The definition that the program would use without the recorder, or null.
void* FindNextFunction(const char* name);
// A variable of the MPI library, or the executable's copy of it.
void* FindVariable(const char* name);

// Where this rank's files go. To be called once.
const char* PrepareJobFolder(int ranks);
// Says on stderr and in the trace folder why this process is not recorded. Only the first counts.
void ReportUnrecorded(const char* reason);

// Only leaves the note, which makes the run inconclusive.
void Complain(const char* reason);

// Defined by the library for one ABI.
extern "C" const Observer* rmacheck_start_observer();

#pragma GCC visibility pop

}  // namespace rmacheck::recorder
