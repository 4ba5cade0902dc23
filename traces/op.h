// The operations that traces, witnesses and models speak of.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rmacheck {

// Operations of one family use the same fields of an Event; event.h says which.
enum class Family : std::uint8_t {
  kProcess,
  kMemory,
  kHandle,
  kDatatype,
  kCommunicator,
  kMessage,
  kCompletion,
  kCollective,
  kWindow,
  kEpoch,
  kOneSided,
  kFile,
  kFileAccess,
  kPartitioned,
  kLocal,  // MPI calls that only concern the caller's memory
  kProgram,
  kLook,       // what the recorder saw in memory or a file, with --data
  kLibrary,    // what the MPI library did besides MPI calls, with --deep
  kPlainFile,  // file access without MPI
  kAboveMpi,   // calls of a library that is built on MPI
  kShmem,      // what OpenSHMEM has and MPI lacks
};

// What the standard says of an operation, whatever its arguments. The predicates below read these.
// clang-format off
namespace op_table {
enum Fact : std::uint32_t {
  kFetches = 1 << 0, kAtomic = 1 << 1, kOneElement = 1 << 2,
  kPassive = 1 << 3, kLocks = 1 << 4, kUnlocks = 1 << 5, kOneTarget = 1 << 6,
  kAtOrigin = 1 << 7, kAtTarget = 1 << 8, kIncoming = 1 << 9,
  kNewWindow = 1 << 10, kNewMemory = 1 << 11, kTogether = 1 << 12,
  kFromRoot = 1 << 13, kToRoot = 1 << 14, kPrefix = 1 << 15, kReduces = 1 << 16, kScatters = 1 << 17,
  kWrites = 1 << 18, kOffset = 1 << 19, kSharedPointer = 1 << 20,
  kOnlyShmem = 1 << 21,
};
}  // namespace op_table

// X(enumerator, name, family, facts). Stored traces hold the position in this list: only append.
#define RMACHECK_OPS(X) \
  X(kInit, "init", kProcess, 0) \
  X(kFinalize, "finalize", kProcess, kTogether) \
  X(kAbort, "abort", kProcess, 0) \
  X(kUnmodelled, "unmodelled", kProcess, 0) \
  X(kCut, "cut", kProcess, 0) \
  X(kMalloc, "malloc", kMemory, 0) \
  X(kFree, "free", kMemory, 0) \
  X(kNew, "new", kMemory, 0) \
  X(kDelete, "delete", kMemory, 0) \
  X(kAllocMem, "alloc_mem", kMemory, 0) \
  X(kFreeMem, "free_mem", kMemory, 0) \
  X(kReuse, "reuse", kMemory, 0) \
  X(kGroupCreate, "group_create", kHandle, 0) \
  X(kGroupFree, "group_free", kHandle, 0) \
  X(kInfoCreate, "info_create", kHandle, 0) \
  X(kInfoFree, "info_free", kHandle, 0) \
  X(kOpCreate, "op_create", kHandle, 0) \
  X(kOpFree, "op_free", kHandle, 0) \
  X(kUse, "use", kHandle, 0) \
  X(kTypeContiguous, "type_contiguous", kDatatype, 0) \
  X(kTypeVector, "type_vector", kDatatype, 0) \
  X(kTypeHvector, "type_create_hvector", kDatatype, 0) \
  X(kTypeIndexed, "type_indexed", kDatatype, 0) \
  X(kTypeHindexed, "type_create_hindexed", kDatatype, 0) \
  X(kTypeIndexedBlock, "type_create_indexed_block", kDatatype, 0) \
  X(kTypeHindexedBlock, "type_create_hindexed_block", kDatatype, 0) \
  X(kTypeStruct, "type_create_struct", kDatatype, 0) \
  X(kTypeSubarray, "type_create_subarray", kDatatype, 0) \
  X(kTypeDarray, "type_create_darray", kDatatype, 0) \
  X(kTypeResized, "type_create_resized", kDatatype, 0) \
  X(kTypeDup, "type_dup", kDatatype, 0) \
  X(kTypeCommit, "type_commit", kHandle, 0) \
  X(kTypeFree, "type_free", kHandle, 0) \
  X(kCommDup, "comm_dup", kCommunicator, kTogether) \
  X(kCommSplit, "comm_split", kCommunicator, kTogether) \
  X(kCommCreate, "comm_create", kCommunicator, kTogether) \
  X(kCommCreateGroup, "comm_create_group", kCommunicator, kTogether) \
  X(kIntercommCreate, "intercomm_create", kCommunicator, kTogether) \
  X(kIntercommMerge, "intercomm_merge", kCommunicator, kTogether) \
  X(kCommFree, "comm_free", kCommunicator, kTogether) \
  X(kSend, "send", kMessage, 0) \
  X(kSsend, "ssend", kMessage, 0) \
  X(kBsend, "bsend", kMessage, 0) \
  X(kRsend, "rsend", kMessage, 0) \
  X(kRecv, "recv", kMessage, 0) \
  X(kSendrecv, "sendrecv", kMessage, 0) \
  X(kSendrecvReplace, "sendrecv_replace", kMessage, 0) \
  X(kProbe, "probe", kMessage, 0) \
  X(kMprobe, "mprobe", kMessage, 0) \
  X(kMrecv, "mrecv", kMessage, 0) \
  X(kStart, "start", kCompletion, 0) \
  X(kWait, "wait", kCompletion, 0) \
  X(kWaitall, "waitall", kCompletion, 0) \
  X(kWaitany, "waitany", kCompletion, 0) \
  X(kWaitsome, "waitsome", kCompletion, 0) \
  X(kTest, "test", kCompletion, 0) \
  X(kRequestGetStatus, "request_get_status", kCompletion, 0) \
  X(kRequestFree, "request_free", kCompletion, 0) \
  X(kGrequestStart, "grequest_start", kCompletion, 0) \
  X(kBarrier, "barrier", kCollective, 0) \
  X(kBcast, "bcast", kCollective, kFromRoot) \
  X(kGather, "gather", kCollective, kToRoot) \
  X(kGatherv, "gatherv", kCollective, kToRoot) \
  X(kScatter, "scatter", kCollective, kFromRoot | kScatters) \
  X(kScatterv, "scatterv", kCollective, kFromRoot | kScatters) \
  X(kAllgather, "allgather", kCollective, 0) \
  X(kAllgatherv, "allgatherv", kCollective, 0) \
  X(kAlltoall, "alltoall", kCollective, kScatters) \
  X(kAlltoallv, "alltoallv", kCollective, kScatters) \
  X(kAlltoallw, "alltoallw", kCollective, kScatters) \
  X(kReduce, "reduce", kCollective, kToRoot | kReduces) \
  X(kAllreduce, "allreduce", kCollective, kReduces) \
  X(kReduceScatter, "reduce_scatter", kCollective, kReduces | kScatters) \
  X(kReduceScatterBlock, "reduce_scatter_block", kCollective, kReduces | kScatters) \
  X(kScan, "scan", kCollective, kPrefix | kReduces) \
  X(kExscan, "exscan", kCollective, kPrefix | kReduces) \
  X(kNeighborAllgather, "neighbor_allgather", kCollective, 0) \
  X(kNeighborAllgatherv, "neighbor_allgatherv", kCollective, 0) \
  X(kNeighborAlltoall, "neighbor_alltoall", kCollective, kScatters) \
  X(kNeighborAlltoallv, "neighbor_alltoallv", kCollective, kScatters) \
  X(kNeighborAlltoallw, "neighbor_alltoallw", kCollective, kScatters) \
  X(kWinCreate, "win_create", kWindow, kNewWindow | kTogether) \
  X(kWinAllocate, "win_allocate", kWindow, kNewWindow | kNewMemory | kTogether) \
  X(kWinAllocateShared, "win_allocate_shared", kWindow, kNewWindow | kNewMemory | kTogether) \
  X(kWinCreateDynamic, "win_create_dynamic", kWindow, kNewWindow | kTogether) \
  X(kWinAttach, "win_attach", kWindow, 0) \
  X(kWinDetach, "win_detach", kWindow, 0) \
  X(kWinSetInfo, "win_set_info", kWindow, kTogether) \
  X(kWinFree, "win_free", kWindow, kTogether) \
  X(kWinFence, "win_fence", kEpoch, kAtOrigin | kIncoming | kTogether) \
  X(kWinPost, "win_post", kEpoch, 0) \
  X(kWinStart, "win_start", kEpoch, 0) \
  X(kWinComplete, "win_complete", kEpoch, kAtOrigin) \
  X(kWinWait, "win_wait", kEpoch, kIncoming) \
  X(kWinTest, "win_test", kEpoch, kIncoming) \
  X(kWinLock, "win_lock", kEpoch, kPassive | kLocks | kOneTarget) \
  X(kWinUnlock, "win_unlock", kEpoch, kPassive | kUnlocks | kOneTarget | kAtOrigin | kAtTarget) \
  X(kWinLockAll, "win_lock_all", kEpoch, kPassive | kLocks) \
  X(kWinUnlockAll, "win_unlock_all", kEpoch, kPassive | kUnlocks | kAtOrigin | kAtTarget) \
  X(kWinFlush, "win_flush", kEpoch, kPassive | kOneTarget | kAtOrigin | kAtTarget) \
  X(kWinFlushAll, "win_flush_all", kEpoch, kPassive | kAtOrigin | kAtTarget) \
  X(kWinFlushLocal, "win_flush_local", kEpoch, kPassive | kOneTarget | kAtOrigin) \
  X(kWinFlushLocalAll, "win_flush_local_all", kEpoch, kPassive | kAtOrigin) \
  X(kWinSync, "win_sync", kEpoch, kPassive) \
  X(kPut, "put", kOneSided, 0) \
  X(kGet, "get", kOneSided, kFetches) \
  X(kAccumulate, "accumulate", kOneSided, kAtomic) \
  X(kGetAccumulate, "get_accumulate", kOneSided, kFetches | kAtomic) \
  X(kFetchAndOp, "fetch_and_op", kOneSided, kFetches | kAtomic | kOneElement) \
  X(kCompareAndSwap, "compare_and_swap", kOneSided, kFetches | kAtomic | kOneElement) \
  X(kFileOpen, "file_open", kFile, kTogether) \
  X(kFileClose, "file_close", kFile, kTogether) \
  X(kFileDelete, "file_delete", kFile, 0) \
  X(kFileSetView, "file_set_view", kFile, kTogether) \
  X(kFileSetAtomicity, "file_set_atomicity", kFile, kTogether) \
  X(kFileSetInfo, "file_set_info", kFile, kTogether) \
  X(kFileSetSize, "file_set_size", kFile, kTogether) \
  X(kFilePreallocate, "file_preallocate", kFile, kTogether) \
  X(kFileGetSize, "file_get_size", kFile, 0) \
  X(kFileSync, "file_sync", kFile, kTogether) \
  X(kFileSeek, "file_seek", kFile, 0) \
  X(kFileSeekShared, "file_seek_shared", kFile, kTogether) \
  X(kFileRead, "file_read", kFileAccess, 0) \
  X(kFileReadAt, "file_read_at", kFileAccess, kOffset) \
  X(kFileReadAll, "file_read_all", kFileAccess, kTogether) \
  X(kFileReadAtAll, "file_read_at_all", kFileAccess, kOffset | kTogether) \
  X(kFileReadShared, "file_read_shared", kFileAccess, kSharedPointer) \
  X(kFileReadOrdered, "file_read_ordered", kFileAccess, kSharedPointer | kTogether) \
  X(kFileWrite, "file_write", kFileAccess, kWrites) \
  X(kFileWriteAt, "file_write_at", kFileAccess, kWrites | kOffset) \
  X(kFileWriteAll, "file_write_all", kFileAccess, kWrites | kTogether) \
  X(kFileWriteAtAll, "file_write_at_all", kFileAccess, kWrites | kOffset | kTogether) \
  X(kFileWriteShared, "file_write_shared", kFileAccess, kWrites | kSharedPointer) \
  X(kFileWriteOrdered, "file_write_ordered", kFileAccess, kWrites | kSharedPointer | kTogether) \
  X(kLoad, "load", kMemory, 0) \
  X(kStore, "store", kMemory, 0) \
  X(kReclaim, "reclaim", kMemory, 0) \
  X(kAcquire, "acquire", kProgram, 0) \
  X(kRelease, "release", kProgram, 0) \
  X(kChoose, "choose", kProgram, 0) \
  X(kNote, "note", kProgram, 0) \
  X(kFault, "fault", kProgram, 0) \
  X(kFork, "fork", kProgram, 0) \
  X(kOmitted, "omitted", kProgram, 0) \
  X(kHolds, "holds", kLook, 0) \
  X(kFileHolds, "file_holds", kLook, 0) \
  X(kChanged, "changed", kLook, 0) \
  X(kEnter, "enter", kLibrary, 0) \
  X(kPread, "pread", kLibrary, 0) \
  X(kPwrite, "pwrite", kLibrary, 0) \
  X(kLockBytes, "lock_bytes", kLibrary, 0) \
  X(kUnlockBytes, "unlock_bytes", kLibrary, 0) \
  X(kRetains, "retains", kLibrary, 0) \
  X(kScopeEnd, "scope_end", kMemory, 0) \
  X(kPoolAlloc, "pool_alloc", kMemory, 0) \
  X(kPoolFree, "pool_free", kMemory, 0) \
  X(kIntendRaces, "intend_races", kMemory, 0) \
  X(kCheckRaces, "check_races", kMemory, 0) \
  X(kUnwritten, "unwritten", kProgram, 0) \
  X(kThread, "thread", kProgram, 0) \
  X(kUnreadable, "unreadable", kProgram, 0) \
  X(kAcquireFence, "acquire_fence", kProgram, 0) \
  X(kReleaseFence, "release_fence", kProgram, 0) \
  X(kFileGetPositionShared, "file_get_position_shared", kFile, 0) \
  X(kWinSharedQuery, "win_shared_query", kLocal, 0) \
  X(kPack, "pack", kLocal, 0) \
  X(kUnpack, "unpack", kLocal, 0) \
  X(kReduceLocal, "reduce_local", kLocal, 0) \
  X(kViolation, "violation", kProgram, 0) \
  X(kOpen, "open", kPlainFile, 0) \
  X(kClose, "close", kPlainFile, 0) \
  X(kRead, "read", kPlainFile, 0) \
  X(kWrite, "write", kPlainFile, 0) \
  X(kFflush, "fflush", kPlainFile, 0) \
  X(kFsync, "fsync", kPlainFile, 0) \
  X(kTruncate, "truncate", kPlainFile, 0) \
  X(kSeekEnd, "seek_end", kPlainFile, 0) \
  X(kLockFile, "lock_file", kPlainFile, 0) \
  X(kUnlockFile, "unlock_file", kPlainFile, 0) \
  X(kStat, "stat", kPlainFile, 0) \
  X(kUnlink, "unlink", kPlainFile, 0) \
  X(kRename, "rename", kPlainFile, 0) \
  X(kMmap, "mmap", kMemory, 0) \
  X(kMunmap, "munmap", kMemory, 0) \
  X(kVariable, "variable", kMemory, 0) \
  X(kBlank, "blank", kMemory, 0) \
  X(kFilled, "filled", kMemory, 0) \
  X(kLibraryCall, "library_call", kAboveMpi, 0) \
  X(kNonblockingWrite, "nonblocking_write", kAboveMpi, 0) \
  X(kNonblockingRead, "nonblocking_read", kAboveMpi, 0) \
  X(kLibraryWait, "library_wait", kAboveMpi, 0) \
  X(kPsend, "psend", kPartitioned, 0) \
  X(kPrecv, "precv", kPartitioned, 0) \
  X(kPready, "pready", kPartitioned, 0) \
  X(kParrived, "parrived", kPartitioned, 0) \
  X(kShmemMalloc, "shmem_malloc", kShmem, kTogether) \
  X(kShmemFree, "shmem_free", kShmem, kTogether) \
  X(kShmemPtr, "shmem_ptr", kShmem, 0) \
  X(kContextCreate, "shmem_ctx_create", kShmem, 0) \
  X(kContextDestroy, "shmem_ctx_destroy", kShmem, 0) \
  X(kTeamJoin, "shmem_team_join", kShmem, 0) \
  X(kOrderingFence, "shmem_fence", kShmem, 0) \
  X(kQuiet, "shmem_quiet", kShmem, 0) \
  X(kBarrierAll, "shmem_barrier_all", kShmem, kTogether) \
  X(kTeamBarrier, "shmem_barrier", kShmem, kTogether) \
  X(kWaitUntil, "shmem_wait_until", kShmem, 0) \
  X(kTestWord, "shmem_test", kShmem, 0) \
  X(kWordHolds, "shmem_holds", kShmem, 0) \
  X(kSetLock, "shmem_set_lock", kShmem, 0) \
  X(kTestLock, "shmem_test_lock", kShmem, 0) \
  X(kClearLock, "shmem_clear_lock", kShmem, 0) \
  X(kCollect, "shmem_collect", kCollective, kOnlyShmem)

enum class Op : std::uint8_t {
#define RMACHECK_OP(enumerator, name, family, facts) enumerator,
  RMACHECK_OPS(RMACHECK_OP)
#undef RMACHECK_OP
};

namespace op_table {
inline constexpr std::pair<Family, std::uint32_t> kRows[] = {
#define RMACHECK_OP(enumerator, name, family, facts) {Family::family, facts},
  RMACHECK_OPS(RMACHECK_OP)
#undef RMACHECK_OP
};
constexpr bool Has(Op op, std::uint32_t fact) { return (kRows[int(op)].second & fact) != 0; }
}  // namespace op_table
// clang-format on

inline constexpr int kOpCount = std::size(op_table::kRows);

constexpr Family FamilyOf(Op op) { return op_table::kRows[static_cast<int>(op)].first; }

constexpr bool IsAnyOf(Op op, std::initializer_list<Op> ops) {
  for (const Op other : ops) {
    if (op == other) return true;
  }
  return false;
}

// One-sided operations (MPI 4.1, "Communication Calls").
constexpr bool Fetches(Op op) { return op_table::Has(op, op_table::kFetches); }
constexpr bool IsAtomic(Op op) { return op_table::Has(op, op_table::kAtomic); }
constexpr bool HasOneElement(Op op) { return op_table::Has(op, op_table::kOneElement); }

// Synchronisation calls, and what they complete (MPI 4.1, "Synchronization Calls"). One that does
// not name a target is about all of its window's.
constexpr bool IsPassiveTarget(Op op) { return op_table::Has(op, op_table::kPassive); }
constexpr bool Locks(Op op) { return op_table::Has(op, op_table::kLocks); }
constexpr bool Unlocks(Op op) { return op_table::Has(op, op_table::kUnlocks); }
constexpr bool NamesTarget(Op op) { return op_table::Has(op, op_table::kOneTarget); }
// The caller's own operations: their buffers are free again, and their results have come.
constexpr bool CompletesAtOrigin(Op op) { return op_table::Has(op, op_table::kAtOrigin); }
// The caller's own operations have taken effect.
constexpr bool CompletesAtTarget(Op op) { return op_table::Has(op, op_table::kAtTarget); }
// The operations of an active-target epoch have taken effect in the caller's window.
constexpr bool CompletesIncoming(Op op) { return op_table::Has(op, op_table::kIncoming); }
constexpr bool CreatesWindow(Op op) { return op_table::Has(op, op_table::kNewWindow); }
constexpr bool AllocatesWindow(Op op) { return op_table::Has(op, op_table::kNewMemory); }

// Collective calls (MPI 4.1, Collective Communication), on windows and files too.
constexpr bool IsCollective(Op op) {
  return FamilyOf(op) == Family::kCollective || op_table::Has(op, op_table::kTogether);
}
constexpr bool SendsFromRoot(Op op) { return op_table::Has(op, op_table::kFromRoot); }
constexpr bool SendsToRoot(Op op) { return op_table::Has(op, op_table::kToRoot); }
constexpr bool HasRoot(Op op) { return SendsFromRoot(op) || SendsToRoot(op); }
constexpr bool IsPrefixReduction(Op op) { return op_table::Has(op, op_table::kPrefix); }
constexpr bool Reduces(Op op) { return op_table::Has(op, op_table::kReduces); }
// Each receiver gets its own block of what a sender gives.
constexpr bool Scatters(Op op) { return op_table::Has(op, op_table::kScatters); }

// By it, a rank may tell others that it has stored to its window.
constexpr bool MayPublishStores(Op op) {
  return FamilyOf(op) == Family::kCollective ||
         IsAnyOf(op, {Op::kSend, Op::kSsend, Op::kBsend, Op::kRsend, Op::kSendrecv,
                      Op::kSendrecvReplace, Op::kStart, Op::kWinFence, Op::kWinPost, Op::kWinSync,
                      Op::kWinFree, Op::kWinDetach, Op::kPready});
}

// The program gets a block of memory from it.
constexpr bool AllocatesBlock(Op op) {
  return IsAnyOf(op, {Op::kMalloc, Op::kNew, Op::kAllocMem, Op::kMmap});
}

constexpr bool IsFileCall(Op op) {
  return FamilyOf(op) == Family::kFile || FamilyOf(op) == Family::kFileAccess;
}
// Accesses to files (MPI 4.1, "Data Access").
constexpr bool WritesFile(Op op) { return op_table::Has(op, op_table::kWrites); }
constexpr bool HasExplicitOffset(Op op) { return op_table::Has(op, op_table::kOffset); }
constexpr bool UsesSharedPointer(Op op) { return op_table::Has(op, op_table::kSharedPointer); }
constexpr bool IsCollectiveAccess(Op op) {
  return FamilyOf(op) == Family::kFileAccess && IsCollective(op);
}
constexpr bool IsOrderedAccess(Op op) { return UsesSharedPointer(op) && IsCollective(op); }
constexpr bool IsSharedAccess(Op op) { return UsesSharedPointer(op) && !IsCollective(op); }

// MPI spells each form of an operation as a call of its own.
enum class Form : std::uint8_t {
  kPlain,       // send, put, file_write_all
  kRequest,     // isend, rput, file_iwrite_all, comm_idup; also iprobe and improbe that found one
  kPersistent,  // send_init, bcast_init
  kSplitBegin,  // file_write_all_begin
  kSplitEnd,    // file_write_all_end
  kShmem,       // OpenSHMEM's call for the operation
  kShmemNbi,    // and its nonblocking one, which a quiet completes
};

inline constexpr int kFormCount = static_cast<int>(Form::kShmemNbi) + 1;

constexpr bool IsShmem(Form form) { return form >= Form::kShmem; }

constexpr bool IsOnlyInShmem(Op op) {
  return FamilyOf(op) == Family::kShmem || op_table::Has(op, op_table::kOnlyShmem);
}

// What OpenSHMEM calls the operations that it shares with MPI.
inline constexpr std::pair<Op, std::string_view> kShmemNames[] = {
    {Op::kInit, "init"},
    {Op::kFinalize, "finalize"},
    {Op::kAbort, "global_exit"},
    {Op::kPut, "put"},
    {Op::kGet, "get"},
    {Op::kAccumulate, "atomic"},
    {Op::kFetchAndOp, "atomic_fetch"},
    {Op::kCompareAndSwap, "atomic_compare_swap"},
    {Op::kBarrier, "sync"},
    {Op::kBcast, "broadcast"},
    {Op::kAllreduce, "reduce"},
    {Op::kAllgather, "fcollect"},
    {Op::kAlltoall, "alltoall"},
    {Op::kCommCreate, "team_split"},
    {Op::kCommFree, "team_destroy"}};

// Empty if it has no such name.
constexpr std::string_view ShmemNameOf(Op op) {
  for (const auto& [shared, name] : kShmemNames) {
    if (shared == op) return name;
  }
  return {};
}

// A one-sided call that does all its work as it is entered. OpenSHMEM's fetches wait for their
// values.
constexpr bool OnlyIssues(Op op, Form form) {
  return FamilyOf(op) == Family::kOneSided && (form != Form::kShmem || !Fetches(op));
}

// It takes the value of a word in the caller's own symmetric memory.
constexpr bool ReadsOwnWord(Op op) {
  return op == Op::kWaitUntil || op == Op::kTestWord || op == Op::kWordHolds;
}

// Whether a standard has this form of the operation.
constexpr bool HasForm(Op op, Form form) {
  const Family family = FamilyOf(op);
  const bool ordered = IsOrderedAccess(op);
  if (IsOnlyInShmem(op)) return form == Form::kShmem;
  switch (form) {
    case Form::kPlain:
      return !IsAnyOf(op, {Op::kPsend, Op::kPrecv});
    case Form::kRequest:
      return family == Family::kMessage || family == Family::kCollective ||
             (family == Family::kFileAccess && !ordered) ||
             IsAnyOf(op, {Op::kCommDup, Op::kPut, Op::kGet, Op::kAccumulate, Op::kGetAccumulate});
    case Form::kPersistent:
      return family == Family::kCollective ||
             IsAnyOf(op, {Op::kSend, Op::kSsend, Op::kBsend, Op::kRsend, Op::kRecv, Op::kPsend,
                          Op::kPrecv});
    case Form::kSplitBegin:
    case Form::kSplitEnd:
      return IsCollectiveAccess(op);
    case Form::kShmem:
      return !ShmemNameOf(op).empty();
    case Form::kShmemNbi:
      return IsAnyOf(op, {Op::kPut, Op::kGet, Op::kFetchAndOp, Op::kCompareAndSwap});
  }
  return false;
}

struct Call {
  Op op;
  Form form;
};

// Every form of every operation.
std::vector<Call> AllCalls();

// The name in a text trace, such as "file_iwrite_at".
std::string TextName(Op op, Form form);
// The name in a program, such as "MPI_File_iwrite_at" or "free".
std::string ProgramName(Op op, Form form);
std::optional<Call> FindCall(std::string_view text_name);

}  // namespace rmacheck
