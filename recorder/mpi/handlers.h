// The handlers that calls.def names. Each takes the leading arguments of its MPI functions; a new
// handle, request or status at the end is reached through Call::LastArgument.
#pragma once

#include <cstdint>

#include "recorder/mpi/api.h"
#include "recorder/mpi/integers.h"

namespace rmacheck::recorder::handlers {

using Count = std::int64_t;
using Address = const void*;
using Type = MPI_Datatype;

// handlers/process.cc
void InitAgain(Call&);
void Finalize(Call&);
void SessionInit(Call&);
void Abort(Call&, MPI_Comm, int code);
void AllocMem(Call&, MPI_Aint size, MPI_Info, void* result);
void FreeMem(Call&, Address);

// handlers/handles.cc
void GroupCreate(Call&);
void GroupOfRanks(Call&, MPI_Group, int count, const int* ranks);
void GroupOfRanges(Call&, MPI_Group, int count, int (*ranges)[3]);
void GroupFree(Call&, MPI_Group*);
void InfoCreate(Call&);
void InfoFree(Call&, MPI_Info*);
void OpCreate(Call&);
void OpFree(Call&, MPI_Op*);

// handlers/datatypes.cc
void TypeContiguous(Call&, Count, Type old);
void TypeVector(Call&, Count, Count length, Count stride, Type old);
void TypeIndexed(Call&, Count, Integers lengths, Integers displacements, Type old);
void TypeIndexedBlock(Call&, Count, Count length, Integers displacements, Type old);
void TypeStruct(Call&, Count, Integers lengths, Integers displacements, const Type* types);
void TypeSubarray(Call&, int dimensions, Integers sizes, Integers subsizes, Integers starts,
                  int order, Type old);
void TypeDarray(Call&, int ranks, int rank, int dimensions, Integers sizes, Integers distributions,
                Integers blocks, Integers grid, int order, Type old);
void TypeResized(Call&, Type old, Count lower_bound, Count extent);
void TypeDup(Call&, Type old);
void TypeF90Integer(Call&);
void TypeF90Real(Call&);
void TypeF90Complex(Call&);
void TypeCommit(Call&, Type*);
void TypeFree(Call&, Type*);

// handlers/returned_types.cc
void TypeGetContents(Call&, Type);
void FileGetView(Call&, MPI_File, MPI_Offset*, Type* etype, Type* filetype);

// handlers/communicators.cc
void CommDup(Call&, MPI_Comm);
void CommFromParent(Call&, MPI_Comm);
void CommSplit(Call&, MPI_Comm, int color);
void CartCreate(Call&, MPI_Comm, int dimensions, Integers sizes);
void CommCreateGroup(Call&, MPI_Comm, MPI_Group, int);
void CommCreateFromGroup(Call&, MPI_Group);
void CommFree(Call&, MPI_Comm*);

// handlers/messages.cc
void Send(Call&, Address, Count, Type, int destination, int tag, MPI_Comm);
void Recv(Call&, Address, Count, Type, int source, int tag, MPI_Comm);
void Sendrecv(Call&, Address, Count, Type, int destination, int tag, Address, Count, Type,
              int source, int source_tag, MPI_Comm);
void SendrecvReplace(Call&, Address, Count, Type, int destination, int tag, int source,
                     int source_tag, MPI_Comm);
void Mrecv(Call&, Address, Count, Type, MPI_Message*);
void Probe(Call&, int source, int tag, MPI_Comm);

// handlers/requests.cc
void Start(Call&, MPI_Request*);
void Startall(Call&, int count, MPI_Request*);
void Wait(Call&, MPI_Request*);
void Waitall(Call&, int count, MPI_Request*);
void Waitany(Call&, int count, MPI_Request*, int* position);
void WaitOrTestSome(Call&, int count, MPI_Request*, int* completed, int* positions);
void Test(Call&, MPI_Request*, int* done);
void Testall(Call&, int count, MPI_Request*, int* done);
void Testany(Call&, int count, MPI_Request*, int* position, int* done);
void RequestGetStatus(Call&, MPI_Request, int* done);
void RequestFree(Call&, MPI_Request*);
void Cancel(Call&, MPI_Request*);
void GrequestStart(Call&);

// partitioned.cc
void PartitionedInit(Call&, Address, int partitions, Count, Type, int peer, int tag, MPI_Comm);
void Pready(Call&, int partition, MPI_Request);
void PreadyRange(Call&, int first, int last, MPI_Request);
void PreadyList(Call&, int count, const int* partitions, MPI_Request);
void Parrived(Call&, MPI_Request, int partition, int* arrived);

// handlers/collectives.cc
void Barrier(Call&, MPI_Comm);
void Bcast(Call&, Address, Count, Type, int root, MPI_Comm);
void Gather(Call&, Address, Count, Type, Address, Count, Type, int root, MPI_Comm);
void Gatherv(Call&, Address, Count, Type, Address, Integers, Integers, Type, int root, MPI_Comm);
void Scatter(Call&, Address, Count, Type, Address, Count, Type, int root, MPI_Comm);
void Scatterv(Call&, Address, Integers, Integers, Type, Address, Count, Type, int root, MPI_Comm);
void AllgatherOrAlltoall(Call&, Address, Count, Type, Address, Count, Type, MPI_Comm);
void Allgatherv(Call&, Address, Count, Type, Address, Integers, Integers, Type, MPI_Comm);
void Alltoallv(Call&, Address, Integers, Integers, Type, Address, Integers, Integers, Type,
               MPI_Comm);
void Alltoallw(Call&, Address, Integers, Integers, const Type*, Address, Integers, Integers,
               const Type*, MPI_Comm);
void Reduce(Call&, Address, Address, Count, Type, MPI_Op, int root, MPI_Comm);
void Allreduce(Call&, Address, Address, Count, Type, MPI_Op, MPI_Comm);
void Exscan(Call&, Address, Address, Count, Type, MPI_Op, MPI_Comm);
void ReduceScatter(Call&, Address, Address, Integers counts, Type, MPI_Op, MPI_Comm);
void ReduceScatterBlock(Call&, Address, Address, Count, Type, MPI_Op, MPI_Comm);
void NeighborAllgatherOrAlltoall(Call&, Address, Count, Type, Address, Count, Type, MPI_Comm);
void NeighborAllgatherv(Call&, Address, Count, Type, Address, Integers, Integers, Type, MPI_Comm);
void NeighborAlltoallv(Call&, Address, Integers, Integers, Type, Address, Integers, Integers, Type,
                       MPI_Comm);
void NeighborAlltoallw(Call&, Address, Integers, Integers, const Type*, Address, Integers, Integers,
                       const Type*, MPI_Comm);

// handlers/windows.cc
void WinCreate(Call&, Address base, MPI_Aint size, MPI_Aint unit, MPI_Info, MPI_Comm);
void WinAllocate(Call&, MPI_Aint size, MPI_Aint unit, MPI_Info, MPI_Comm, void* result);
void WinCreateDynamic(Call&, MPI_Info, MPI_Comm);
void WinAttach(Call&, MPI_Win, Address base, MPI_Aint size);
void WinDetach(Call&, MPI_Win, Address base);
void WinSetInfo(Call&, MPI_Win, MPI_Info);
void WinSharedQuery(Call&, MPI_Win, int target, MPI_Aint* size);
void WinFree(Call&, MPI_Win*);

// handlers/epochs.cc
void WinFence(Call&, int asserts, MPI_Win);
void WinPostOrStart(Call&, MPI_Group, int asserts, MPI_Win);
void WinCompleteAll(Call&, MPI_Win);
void WinWait(Call&, MPI_Win);
void WinTest(Call&, MPI_Win, int* done);
void WinLock(Call&, int lock_type, int target, int asserts, MPI_Win);
void WinLockAll(Call&, int asserts, MPI_Win);
void WinCompleteTarget(Call&, int target, MPI_Win);
void WinSync(Call&, MPI_Win);

// handlers/one_sided.cc
void Put(Call&, Address, Count, Type, int target, MPI_Aint, Count, Type, MPI_Win);
void Get(Call&, Address, Count, Type, int target, MPI_Aint, Count, Type, MPI_Win);
void Accumulate(Call&, Address, Count, Type, int target, MPI_Aint, Count, Type, MPI_Op, MPI_Win);
void GetAccumulate(Call&, Address, Count, Type, Address result, Count, Type, int target, MPI_Aint,
                   Count, Type, MPI_Op, MPI_Win);
void FetchAndOp(Call&, Address, Address result, Type, int target, MPI_Aint, MPI_Op, MPI_Win);
void CompareAndSwap(Call&, Address, Address compare, Address result, Type, int target, MPI_Aint,
                    MPI_Win);

// handlers/local_calls.cc
void Pack(Call&, Address in, Count, Type, Address out, Count size, Integers position);
void Unpack(Call&, Address in, Count size, Integers position, Address out, Count, Type);
void PackExternal(Call&, const char*, Address in, Count, Type, Address out, Count size,
                  Integers position);
void UnpackExternal(Call&, const char*, Address in, Count size, Integers position, Address out,
                    Count, Type);
void ReduceLocal(Call&, Address in, Address in_and_out, Count, Type, MPI_Op);

// handlers/files.cc
void FileOpen(Call&, MPI_Comm, const char* name, int mode, MPI_Info, MPI_File*);
void FileClose(Call&, MPI_File*);
void FileDelete(Call&, const char* name);
void FileSetView(Call&, MPI_File, MPI_Offset, Type etype, Type filetype, const char* representation,
                 MPI_Info);
void FileSetAtomicity(Call&, MPI_File, int atomic);
void FileSetInfo(Call&, MPI_File, MPI_Info);
void FileResize(Call&, MPI_File, MPI_Offset size);
void FileCall(Call&, MPI_File);
void FileSeek(Call&, MPI_File, MPI_Offset, int whence);
void FileAccess(Call&, MPI_File, Address, Count, Type);
void FileAccessAt(Call&, MPI_File, MPI_Offset, Address, Count, Type);
void FileAccessShared(Call&, MPI_File, Address, Count, Type);

}  // namespace rmacheck::recorder::handlers
