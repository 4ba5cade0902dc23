// The operations that traces, witnesses and models speak of.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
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
  kLocal,  // MPI calls that only concern the caller's memory
  kProgram,
  kLook,     // what the recorder saw in memory or a file, with --data
  kLibrary,  // what the MPI library did besides MPI calls, with --deep
};

// X(enumerator, name, family). Stored traces hold the position in this list: only append.
// clang-format off
#define RMACHECK_OPS(X) \
  X(kInit, "init", kProcess) \
  X(kFinalize, "finalize", kProcess) \
  X(kAbort, "abort", kProcess) \
  X(kUnmodelled, "unmodelled", kProcess) \
  X(kCut, "cut", kProcess) \
  X(kMalloc, "malloc", kMemory) \
  X(kFree, "free", kMemory) \
  X(kNew, "new", kMemory) \
  X(kDelete, "delete", kMemory) \
  X(kAllocMem, "alloc_mem", kMemory) \
  X(kFreeMem, "free_mem", kMemory) \
  X(kReuse, "reuse", kMemory) \
  X(kGroupCreate, "group_create", kHandle) \
  X(kGroupFree, "group_free", kHandle) \
  X(kInfoCreate, "info_create", kHandle) \
  X(kInfoFree, "info_free", kHandle) \
  X(kOpCreate, "op_create", kHandle) \
  X(kOpFree, "op_free", kHandle) \
  X(kUse, "use", kHandle) \
  X(kTypeContiguous, "type_contiguous", kDatatype) \
  X(kTypeVector, "type_vector", kDatatype) \
  X(kTypeHvector, "type_create_hvector", kDatatype) \
  X(kTypeIndexed, "type_indexed", kDatatype) \
  X(kTypeHindexed, "type_create_hindexed", kDatatype) \
  X(kTypeIndexedBlock, "type_create_indexed_block", kDatatype) \
  X(kTypeHindexedBlock, "type_create_hindexed_block", kDatatype) \
  X(kTypeStruct, "type_create_struct", kDatatype) \
  X(kTypeSubarray, "type_create_subarray", kDatatype) \
  X(kTypeDarray, "type_create_darray", kDatatype) \
  X(kTypeResized, "type_create_resized", kDatatype) \
  X(kTypeDup, "type_dup", kDatatype) \
  X(kTypeCommit, "type_commit", kHandle) \
  X(kTypeFree, "type_free", kHandle) \
  X(kCommDup, "comm_dup", kCommunicator) \
  X(kCommSplit, "comm_split", kCommunicator) \
  X(kCommCreate, "comm_create", kCommunicator) \
  X(kCommCreateGroup, "comm_create_group", kCommunicator) \
  X(kIntercommCreate, "intercomm_create", kCommunicator) \
  X(kIntercommMerge, "intercomm_merge", kCommunicator) \
  X(kCommFree, "comm_free", kCommunicator) \
  X(kSend, "send", kMessage) \
  X(kSsend, "ssend", kMessage) \
  X(kBsend, "bsend", kMessage) \
  X(kRsend, "rsend", kMessage) \
  X(kRecv, "recv", kMessage) \
  X(kSendrecv, "sendrecv", kMessage) \
  X(kSendrecvReplace, "sendrecv_replace", kMessage) \
  X(kProbe, "probe", kMessage) \
  X(kMprobe, "mprobe", kMessage) \
  X(kMrecv, "mrecv", kMessage) \
  X(kStart, "start", kCompletion) \
  X(kWait, "wait", kCompletion) \
  X(kWaitall, "waitall", kCompletion) \
  X(kWaitany, "waitany", kCompletion) \
  X(kWaitsome, "waitsome", kCompletion) \
  X(kTest, "test", kCompletion) \
  X(kRequestGetStatus, "request_get_status", kCompletion) \
  X(kRequestFree, "request_free", kCompletion) \
  X(kGrequestStart, "grequest_start", kCompletion) \
  X(kBarrier, "barrier", kCollective) \
  X(kBcast, "bcast", kCollective) \
  X(kGather, "gather", kCollective) \
  X(kGatherv, "gatherv", kCollective) \
  X(kScatter, "scatter", kCollective) \
  X(kScatterv, "scatterv", kCollective) \
  X(kAllgather, "allgather", kCollective) \
  X(kAllgatherv, "allgatherv", kCollective) \
  X(kAlltoall, "alltoall", kCollective) \
  X(kAlltoallv, "alltoallv", kCollective) \
  X(kAlltoallw, "alltoallw", kCollective) \
  X(kReduce, "reduce", kCollective) \
  X(kAllreduce, "allreduce", kCollective) \
  X(kReduceScatter, "reduce_scatter", kCollective) \
  X(kReduceScatterBlock, "reduce_scatter_block", kCollective) \
  X(kScan, "scan", kCollective) \
  X(kExscan, "exscan", kCollective) \
  X(kNeighborAllgather, "neighbor_allgather", kCollective) \
  X(kNeighborAllgatherv, "neighbor_allgatherv", kCollective) \
  X(kNeighborAlltoall, "neighbor_alltoall", kCollective) \
  X(kNeighborAlltoallv, "neighbor_alltoallv", kCollective) \
  X(kNeighborAlltoallw, "neighbor_alltoallw", kCollective) \
  X(kWinCreate, "win_create", kWindow) \
  X(kWinAllocate, "win_allocate", kWindow) \
  X(kWinAllocateShared, "win_allocate_shared", kWindow) \
  X(kWinCreateDynamic, "win_create_dynamic", kWindow) \
  X(kWinAttach, "win_attach", kWindow) \
  X(kWinDetach, "win_detach", kWindow) \
  X(kWinSetInfo, "win_set_info", kWindow) \
  X(kWinFree, "win_free", kWindow) \
  X(kWinFence, "win_fence", kEpoch) \
  X(kWinPost, "win_post", kEpoch) \
  X(kWinStart, "win_start", kEpoch) \
  X(kWinComplete, "win_complete", kEpoch) \
  X(kWinWait, "win_wait", kEpoch) \
  X(kWinTest, "win_test", kEpoch) \
  X(kWinLock, "win_lock", kEpoch) \
  X(kWinUnlock, "win_unlock", kEpoch) \
  X(kWinLockAll, "win_lock_all", kEpoch) \
  X(kWinUnlockAll, "win_unlock_all", kEpoch) \
  X(kWinFlush, "win_flush", kEpoch) \
  X(kWinFlushAll, "win_flush_all", kEpoch) \
  X(kWinFlushLocal, "win_flush_local", kEpoch) \
  X(kWinFlushLocalAll, "win_flush_local_all", kEpoch) \
  X(kWinSync, "win_sync", kEpoch) \
  X(kPut, "put", kOneSided) \
  X(kGet, "get", kOneSided) \
  X(kAccumulate, "accumulate", kOneSided) \
  X(kGetAccumulate, "get_accumulate", kOneSided) \
  X(kFetchAndOp, "fetch_and_op", kOneSided) \
  X(kCompareAndSwap, "compare_and_swap", kOneSided) \
  X(kFileOpen, "file_open", kFile) \
  X(kFileClose, "file_close", kFile) \
  X(kFileDelete, "file_delete", kFile) \
  X(kFileSetView, "file_set_view", kFile) \
  X(kFileSetAtomicity, "file_set_atomicity", kFile) \
  X(kFileSetInfo, "file_set_info", kFile) \
  X(kFileSetSize, "file_set_size", kFile) \
  X(kFilePreallocate, "file_preallocate", kFile) \
  X(kFileGetSize, "file_get_size", kFile) \
  X(kFileSync, "file_sync", kFile) \
  X(kFileSeek, "file_seek", kFile) \
  X(kFileSeekShared, "file_seek_shared", kFile) \
  X(kFileRead, "file_read", kFileAccess) \
  X(kFileReadAt, "file_read_at", kFileAccess) \
  X(kFileReadAll, "file_read_all", kFileAccess) \
  X(kFileReadAtAll, "file_read_at_all", kFileAccess) \
  X(kFileReadShared, "file_read_shared", kFileAccess) \
  X(kFileReadOrdered, "file_read_ordered", kFileAccess) \
  X(kFileWrite, "file_write", kFileAccess) \
  X(kFileWriteAt, "file_write_at", kFileAccess) \
  X(kFileWriteAll, "file_write_all", kFileAccess) \
  X(kFileWriteAtAll, "file_write_at_all", kFileAccess) \
  X(kFileWriteShared, "file_write_shared", kFileAccess) \
  X(kFileWriteOrdered, "file_write_ordered", kFileAccess) \
  X(kLoad, "load", kMemory) \
  X(kStore, "store", kMemory) \
  X(kReclaim, "reclaim", kMemory) \
  X(kAcquire, "acquire", kProgram) \
  X(kRelease, "release", kProgram) \
  X(kChoose, "choose", kProgram) \
  X(kNote, "note", kProgram) \
  X(kFault, "fault", kProgram) \
  X(kFork, "fork", kProgram) \
  X(kOmitted, "omitted", kProgram) \
  X(kHolds, "holds", kLook) \
  X(kFileHolds, "file_holds", kLook) \
  X(kChanged, "changed", kLook) \
  X(kEnter, "enter", kLibrary) \
  X(kPread, "pread", kLibrary) \
  X(kPwrite, "pwrite", kLibrary) \
  X(kLockBytes, "lock_bytes", kLibrary) \
  X(kUnlockBytes, "unlock_bytes", kLibrary) \
  X(kRetains, "retains", kLibrary) \
  X(kScopeEnd, "scope_end", kMemory) \
  X(kPoolAlloc, "pool_alloc", kMemory) \
  X(kPoolFree, "pool_free", kMemory) \
  X(kIntendRaces, "intend_races", kMemory) \
  X(kCheckRaces, "check_races", kMemory) \
  X(kUnwritten, "unwritten", kProgram) \
  X(kThread, "thread", kProgram) \
  X(kUnreadable, "unreadable", kProgram) \
  X(kAcquireFence, "acquire_fence", kProgram) \
  X(kReleaseFence, "release_fence", kProgram) \
  X(kFileGetPositionShared, "file_get_position_shared", kFile) \
  X(kWinSharedQuery, "win_shared_query", kLocal) \
  X(kPack, "pack", kLocal) \
  X(kUnpack, "unpack", kLocal) \
  X(kReduceLocal, "reduce_local", kLocal) \
  X(kViolation, "violation", kProgram)

enum class Op : std::uint8_t {
#define RMACHECK_OP(enumerator, name, family) enumerator,
  RMACHECK_OPS(RMACHECK_OP)
#undef RMACHECK_OP
};

inline constexpr Family kFamilies[] = {
#define RMACHECK_OP(enumerator, name, family) Family::family,
  RMACHECK_OPS(RMACHECK_OP)
#undef RMACHECK_OP
};
// clang-format on

inline constexpr int kOpCount = std::size(kFamilies);

constexpr Family FamilyOf(Op op) { return kFamilies[static_cast<int>(op)]; }

constexpr bool IsAnyOf(Op op, std::initializer_list<Op> ops) {
  for (const Op other : ops) {
    if (op == other) return true;
  }
  return false;
}

// These take an operation of Family::kFileAccess.
constexpr bool WritesFile(Op op) {
  return IsAnyOf(op, {Op::kFileWrite, Op::kFileWriteAt, Op::kFileWriteAll, Op::kFileWriteAtAll,
                      Op::kFileWriteShared, Op::kFileWriteOrdered});
}
constexpr bool HasExplicitOffset(Op op) {
  return IsAnyOf(op, {Op::kFileReadAt, Op::kFileReadAtAll, Op::kFileWriteAt, Op::kFileWriteAtAll});
}
constexpr bool IsCollectiveAccess(Op op) {
  return IsAnyOf(op, {Op::kFileReadAll, Op::kFileReadAtAll, Op::kFileReadOrdered, Op::kFileWriteAll,
                      Op::kFileWriteAtAll, Op::kFileWriteOrdered});
}

// MPI spells each form of an operation as a call of its own.
enum class Form : std::uint8_t {
  kPlain,       // send, put, file_write_all
  kRequest,     // isend, rput, file_iwrite_all, comm_idup; also iprobe and improbe that found one
  kPersistent,  // send_init, bcast_init
  kSplitBegin,  // file_write_all_begin
  kSplitEnd,    // file_write_all_end
};

inline constexpr int kFormCount = static_cast<int>(Form::kSplitEnd) + 1;

// Whether MPI has this form of the operation.
constexpr bool HasForm(Op op, Form form) {
  const Family family = FamilyOf(op);
  const bool ordered = IsAnyOf(op, {Op::kFileReadOrdered, Op::kFileWriteOrdered});
  switch (form) {
    case Form::kPlain:
      return true;
    case Form::kRequest:
      return family == Family::kMessage || family == Family::kCollective ||
             (family == Family::kFileAccess && !ordered) ||
             IsAnyOf(op, {Op::kCommDup, Op::kPut, Op::kGet, Op::kAccumulate, Op::kGetAccumulate});
    case Form::kPersistent:
      return family == Family::kCollective ||
             IsAnyOf(op, {Op::kSend, Op::kSsend, Op::kBsend, Op::kRsend, Op::kRecv});
    case Form::kSplitBegin:
    case Form::kSplitEnd:
      return ordered || IsAnyOf(op, {Op::kFileReadAll, Op::kFileReadAtAll, Op::kFileWriteAll,
                                     Op::kFileWriteAtAll});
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
