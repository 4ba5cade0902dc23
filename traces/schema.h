// The arguments of every operation. Both formats store these and no others.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "traces/event.h"
#include "traces/fields.h"
#include "traces/key.h"

namespace rmacheck {

class Schema {
 public:
  static constexpr int kMaxKeys = 20;

  // `form` must satisfy HasForm.
  constexpr Schema(Op op, Form form) : op_(op) {
    IsShmem(form) ? AddShmem(form) : AddFamily(form);
    Add({keys::kError});
    if (form != Form::kRequest && form != Form::kPersistent) return;
    if (op == Op::kCommDup) {
      Add({keys::New("req", &Event::request).Named("request")});
    } else if (!Is({Op::kProbe, Op::kMprobe})) {
      Add({keys::kNewRequest});
    }
  }

  [[nodiscard]] constexpr std::span<const Key> keys() const { return {keys_.data(), size_}; }
  // The flags that stand alone, rather than say that a key is there.
  [[nodiscard]] constexpr std::int64_t flags() const { return flags_; }
  // The flags that every such event has.
  [[nodiscard]] constexpr std::int64_t implied_flags() const { return implied_flags_; }

 private:
  [[nodiscard]] constexpr bool Is(std::initializer_list<Op> ops) const { return IsAnyOf(op_, ops); }

  constexpr void Add(std::initializer_list<Key> more) {
    for (const Key& key : more) keys_[size_++] = key;
  }

  constexpr void AddFamily(Form form) {
    switch (FamilyOf(op_)) {
      case Family::kProcess:
        return AddProcess();
      case Family::kMemory:
        return AddMemory();
      case Family::kHandle:
        return AddHandle();
      case Family::kDatatype:
        return AddDatatype();
      case Family::kCommunicator:
        return AddCommunicator();
      case Family::kMessage:
        return AddMessage();
      case Family::kCompletion:
        return AddCompletion();
      case Family::kCollective:
        return AddCollective({keys::kComm});
      case Family::kWindow:
        return AddWindow();
      case Family::kEpoch:
        return AddEpoch();
      case Family::kOneSided:
        return AddOneSided();
      case Family::kFile:
        return AddFile();
      case Family::kFileAccess:
        return AddFileAccess(form);
      case Family::kLocal:
        return AddLocal();
      case Family::kProgram:
        return AddProgram();
      case Family::kLook:
        return AddLook();
      case Family::kLibrary:
        return AddLibrary();
      case Family::kPlainFile:
        return AddPlainFile();
      case Family::kAboveMpi:
        return AddAboveMpi();
      case Family::kPartitioned:
        return AddPartitioned();
      case Family::kShmem:
        return;
    }
  }

  constexpr void AddShmem(Form form) {
    using namespace keys;
    if (FamilyOf(op_) == Family::kOneSided) return AddShmemOperation(form);
    if (FamilyOf(op_) == Family::kCollective) return AddCollective({kTeam, kSyncArray});
    if (op_ == Op::kInit) Add({kBlock.Or(0), kSize.Or(0)});
    if (op_ == Op::kAbort) AddProcess();
    if (op_ == Op::kCommCreate) Add({New("team"), kTeam, kGroup});
    if (op_ == Op::kCommFree) Add({Object("team")});
    if (op_ == Op::kTeamJoin) Add({New("team"), kGroup, kSyncArray});
    if (op_ == Op::kTeamBarrier) Add({kTeam, kSyncArray});
    if (op_ == Op::kShmemMalloc) Add({kBlock, kSize, Integer("alignment", &Event::unit).Or(0)});
    if (op_ == Op::kShmemFree) Add({kBlock});
    if (op_ == Op::kShmemPtr) Add({Peer("target"), kSymmetric, kBlock, kSize});
    if (op_ == Op::kContextCreate) {
      Add({New("ctx")});
      flags_ |= flag::kOfSharedTeam;
    }
    if (op_ == Op::kContextDestroy) Add({Object("ctx")});
    if (Is({Op::kOrderingFence, Op::kQuiet})) Add({kContext});
    if (Is({Op::kSetLock, Op::kTestLock, Op::kClearLock})) Add({kSymmetric});
    if (ReadsOwnWord(op_)) Add({kSymmetric, kType.Or(*FindBasicType("long")), kFetched});
    if (op_ == Op::kWaitUntil) {
      Add({kCount, Key{"compare", Syntax::kData, &Event::compare}.Or(0)});
      flags_ |= flag::kLess | flag::kEqual | flag::kGreater;
    }
  }

  // A buffer at address 0 stands for an argument or a result that goes by value.
  constexpr void AddShmemOperation(Form form) {
    using namespace keys;
    Add({kContext, Peer("target"), kSymmetric});
    if (IsAtomic(op_) && op_ != Op::kCompareAndSwap) Add({kReduction});
    if (!IsAtomic(op_)) Add({kAddress});
    if (!HasOneElement(op_)) Add({kCount});
    Add({kType});
    if (!HasOneElement(op_)) {
      Add({Integer("target_count", &Event::target_count).OrCopyOf(&Event::count),
           Type("target_type", &Event::target_type).OrCopyOf(&Event::type)});
    }
    if (op_ != Op::kGet) Add({kValue});
    if (op_ == Op::kCompareAndSwap)
      Add({Key{"compare", Syntax::kData, &Event::compare}.If(flag::kHasValue)});
    if (Fetches(op_)) Add({kFetched});
    if (HasOneElement(op_) && form == Form::kShmemNbi) Add({kReceiveAddress.Named("result_addr")});
    if (!Fetches(op_)) flags_ |= flag::kSignals;
  }

  constexpr void AddProcess() {
    using namespace keys;
    if (op_ == Op::kAbort) Add({Integer("code", &Event::exit_code).Or(0)});
    if (op_ == Op::kUnmodelled) Add({kCall});
    if (op_ == Op::kCut) Add({Text("reason").OrText("")});
  }

  constexpr void AddMemory() {
    using namespace keys;
    if (Is({Op::kLoad, Op::kStore})) Add({kName});
    Add({kBlock});
    if (AllocatesBlock(op_) ||
        Is({Op::kLoad, Op::kStore, Op::kScopeEnd, Op::kPoolAlloc, Op::kIntendRaces, Op::kCheckRaces,
            Op::kVariable, Op::kBlank, Op::kFilled})) {
      Add({kSize});
    }
    if (Is({Op::kLoad, Op::kStore})) {
      Add({Integer("repeats", &Event::repeats).Or(0), Integer("stride", &Event::stride).Or(0),
           kValue, kData, kSkipped});
      flags_ |= flag::kAtomic | flag::kRelaxed | flag::kOutside;
    }
    if (op_ == Op::kLoad) flags_ |= flag::kPolling | flag::kVolatile;
    if (op_ == Op::kPoolFree) Add({Peer("owner").If(flag::kHasMatch)});
    if (op_ == Op::kVariable) {
      Add({Text("name", &Details::argument).OrText(""), kType.Or(kNullHandle),
           Type("given_as", &Event::target_type).Or(kNullHandle), kCall});
    }
    if (op_ == Op::kReclaim) Add({Peer("owner")});
  }

  constexpr void AddProgram() {
    using namespace keys;
    if (Is({Op::kAcquire, Op::kRelease})) Add({Address("id", &Event::address)});
    if (op_ == Op::kChoose) Add({Text("name"), Integer("value", &Event::value)});
    if (Is({Op::kNote, Op::kFault, Op::kOmitted})) Add({Text("text")});
    if (op_ == Op::kUnwritten) Add({kBlock, kSize, kCall});
    if (op_ == Op::kUnreadable) Add({kBlock});
    if (op_ == Op::kThread) Add({Integer("number", &Event::thread)});
    if (op_ == Op::kViolation) {
      Add({Key{"rule", Syntax::kViolation, &Event::violation}, Text("call"),
           Text("argument", &Details::argument).OrText(""), Integer("value", &Event::value).Or(0)});
    }
  }

  constexpr void AddLocal() {
    using namespace keys;
    if (op_ == Op::kWinSharedQuery) return Add({kWin, Peer("target"), kBlock, kSize});
    if (op_ == Op::kReduceLocal) Add({kReduction});
    Add({kAddress, kCount, kType, kReceiveAddress, kReceiveCount, kReceiveType, kCall});
  }

  constexpr void AddLook() {
    using namespace keys;
    Add({op_ == Op::kFileHolds ? Text("path") : kBlock});
    if (op_ == Op::kChanged) return;
    Add({kSize, ListOf("offsets", &Details::displacements).Or(0),
         ListOf("lengths", &Details::lengths).Or(0), kData});
    flags_ |= flag::kEntering | (op_ == Op::kHolds ? flag::kFresh : 0);
  }

  constexpr void AddLibrary() {
    using namespace keys;
    if (op_ == Op::kEnter) return Add({kCall});
    if (op_ == Op::kRetains) {
      return Add({Integer("calls", &Event::calls), ListOf("blocks", &Details::lengths),
                  ListOf("bytes", &Details::sizes)});
    }
    Add({Text("path"), kOffset, kSize});
    if (Is({Op::kPread, Op::kPwrite})) Add({kAddress});
    if (op_ == Op::kLockBytes) flags_ |= flag::kExclusive;
  }

  constexpr void AddPlainFile() {
    using namespace keys;
    if (Is({Op::kOpen, Op::kStat, Op::kUnlink, Op::kRename})) {
      Add({Text("path"), kFolder});
      flags_ |= flag::kMissing;
    }
    if (Is({Op::kOpen, Op::kStat})) flags_ |= flag::kPolling;
    if (op_ == Op::kRename) {
      Add({Text("to", &Details::argument), Address("to_folder", &Event::new_folder).Or(0)});
    } else if (op_ == Op::kOpen) {
      Add({kDescriptor.Or(-1), kInode, kSize.Or(0)});
      flags_ |= flag::kReadOnly | flag::kWriteOnly | flag::kCreate | flag::kExclusive |
                flag::kAppend | flag::kTruncating | flag::kNewFile | flag::kInherited;
    } else if (!Is({Op::kStat, Op::kUnlink})) {
      Add({kDescriptor});
    }
    if (op_ == Op::kTruncate) Add({kSize});
    if (Is({Op::kRead, Op::kWrite})) {
      Add({kOffset, kSize});
      flags_ |= flag::kBuffered | (op_ == Op::kRead ? flag::kReadAhead : flag::kAppend);
    }
    if (Is({Op::kLockFile, Op::kUnlockFile})) {
      Add({kOffset.Or(0), kSize.Or(0)});
      flags_ |= flag::kOfDescriptor | flag::kFlock | (op_ == Op::kLockFile ? flag::kExclusive : 0);
    }
  }

  constexpr void AddAboveMpi() {
    using namespace keys;
    if (op_ == Op::kLibraryCall) return Add({kFile, Text("call"), kHints});
    Add({Integer("id", &Event::value)});
    if (op_ != Op::kLibraryWait) Add({kBlock, kSize});
  }

  constexpr void AddPartitioned() {
    using namespace keys;
    const Key partitions = Integer("partitions", &Event::partitions).Or(1);
    if (op_ == Op::kPsend)
      return Add({kComm, Peer("dest"), kTag, kAddress, kCount, kType, partitions});
    if (op_ == Op::kPrecv) {
      return Add({kComm, kSource, kReceiveTag.Named("tag"), kReceiveAddress.Named("addr"),
                  kReceiveCount.Named("count"), kReceiveType.Named("type"), partitions});
    }
    Add({kRequest, kOffset.Named("partition")});
    if (op_ == Op::kPready) Add({partitions});
  }

  constexpr void AddHandle() {
    using namespace keys;
    if (op_ == Op::kGroupCreate) Add({New("group"), kCall});
    if (op_ == Op::kInfoCreate) Add({New("info"), kCall});
    if (op_ == Op::kOpCreate) Add({New("op"), kCall});
    if (op_ == Op::kGroupFree) Add({Object("group")});
    if (op_ == Op::kInfoFree) Add({Object("info")});
    if (op_ == Op::kOpFree) Add({Object("op")});
    if (Is({Op::kTypeCommit, Op::kTypeFree})) Add({Object("type")});
    if (op_ == Op::kUse) Add({Object("handle"), kCall});
  }

  constexpr void AddDatatype() {
    using namespace keys;
    const Key block_length = Integer("blocklength", &Event::block_length).Or(1);
    const Key displacements = ListOf("displacements", &Details::displacements);
    const Key sizes = ListOf("sizes", &Details::sizes);
    flags_ |= flag::kPredefined;
    if (Is({Op::kTypeSubarray, Op::kTypeDarray})) flags_ |= flag::kFortranOrder;

    Add({New("type")});
    if (op_ == Op::kTypeContiguous) Add({kCount});
    if (Is({Op::kTypeVector, Op::kTypeHvector})) {
      Add({kCount, block_length, Integer("stride", &Event::stride)});
    }
    if (Is({Op::kTypeIndexed, Op::kTypeHindexed, Op::kTypeStruct})) {
      Add({ListOf("blocklengths", &Details::lengths), displacements});
    }
    if (Is({Op::kTypeIndexedBlock, Op::kTypeHindexedBlock})) Add({block_length, displacements});
    if (op_ == Op::kTypeSubarray) {
      Add({sizes, ListOf("subsizes", &Details::lengths), displacements.Named("starts")});
    }
    if (op_ == Op::kTypeDarray) {
      Add({Integer("rank", &Event::peer), sizes, ListOf("grid", &Details::grid),
           ListOf("blocks", &Details::lengths)});
    }
    Add({op_ == Op::kTypeStruct ? ListOf("types", &Details::handles, Syntax::kHandle, "type")
                                : Type("old", &Event::type)});
    if (op_ == Op::kTypeResized) {
      Add({kOffset.Named("lb"), kSize.Named("extent")});
      implied_flags_ |= flag::kHasSize;
    } else {
      Add({kOffset.Named("lb").Or(0).If(flag::kHasSize), kSize.Named("extent").If(flag::kHasSize)});
    }
  }

  constexpr void AddCommunicator() {
    using namespace keys;
    if (op_ == Op::kCommFree) return Add({Object("comm"), kCall});
    Add({New("comm"), kComm});
    if (op_ != Op::kCommDup) {
      Add({kGroup, ListOf("remote", &Details::remote_group, Syntax::kRank).Or(0)});
    }
    if (op_ == Op::kCommCreateGroup) Add({kTag});
    Add({kCall});
  }

  constexpr void AddMessage() {
    using namespace keys;
    const auto add_lone_receive_buffer = [this] {
      Add({kReceiveAddress.Named("addr"), kReceiveCount.Named("count"),
           kReceiveType.Named("type")});
    };
    flags_ |= flag::kCancelled;
    if (Is({Op::kSend, Op::kSsend, Op::kBsend, Op::kRsend})) {
      return Add({kComm, Peer("dest"), kTag, kAddress, kCount, kType, kPayload});
    }
    flags_ |= flag::kStatusIgnored;
    if (Is({Op::kSendrecv, Op::kSendrecvReplace})) {
      Add({kComm, Peer("dest"), kTag});
      if (op_ == Op::kSendrecv) Add({kAddress, kCount, kType});
      return Add({kPayload, kSource, kReceiveTag, kReceiveAddress, kReceiveCount, kReceiveType,
                  kFrom, kGotTag, kBytes, kReceivePayload});
    }
    if (op_ == Op::kMrecv) {
      Add({Object("msg").Named("message")});
      add_lone_receive_buffer();
      return Add({kBytes});
    }
    Add({kComm, kSource, kReceiveTag.Named("tag"), kFrom, kGotTag});
    if (op_ == Op::kMprobe) Add({New("msg").Named("message")});
    if (op_ == Op::kRecv) {
      add_lone_receive_buffer();
      Add({kBytes, kReceivePayload.Named("payload")});
    }
  }

  constexpr void AddCompletion() {
    using namespace keys;
    if (op_ == Op::kGrequestStart) return Add({kNewRequest});
    if (Is({Op::kWaitall, Op::kWaitany, Op::kWaitsome, Op::kTest})) {
      return Add({kRequest.Or(kNullHandle),
                  ListOf("requests", &Details::handles, Syntax::kHandle, "req").Or(0)});
    }
    Add({kRequest});
    if (op_ == Op::kStart) {
      Add({kPayload, Key{"from", Syntax::kRank, &Event::matched_source}.If(flag::kHasMatch),
           kGotTag.Or(0), kBytes, kReceivePayload});
      flags_ |= flag::kStatusIgnored | flag::kCancelled;
    }
  }

  constexpr void AddCollective(std::initializer_list<Key> members) {
    using namespace keys;
    Add(members);
    if (op_ == Op::kBarrier) return;
    flags_ |= flag::kInPlace;
    if (op_ == Op::kReduceScatter) Add({ListOf("counts", &Details::lengths).Or(0)});
    if (HasRoot(op_)) Add({Peer("root")});
    if (Reduces(op_)) Add({kReduction.Or(static_cast<std::int64_t>(Reduction::kSum))});
    Add({kAddress.On(Side::kRead), kCount.On(Side::kRead), kType.On(Side::kRead),
         kReceiveAddress.On(Side::kWritten), kReceiveCount.On(Side::kWritten),
         kReceiveType.On(Side::kWritten), Parts("sends", &Details::sends),
         Parts("receives", &Details::receives)});
  }

  constexpr void AddWindow() {
    using namespace keys;
    const Key unit = Integer("unit", &Event::unit).Or(1);
    if (Is({Op::kWinCreate, Op::kWinAllocate, Op::kWinAllocateShared})) {
      Add({New("win"), kComm, kAddress, kSize, unit, kHints});
    } else if (op_ == Op::kWinCreateDynamic) {
      Add({New("win"), kComm, kBlock.Or(0), kSize.Or(0), unit, kHints});
    } else {
      Add({kWin});
    }
    if (Is({Op::kWinCreate, Op::kWinAllocate, Op::kWinCreateDynamic})) flags_ |= flag::kSeparate;
    if (op_ == Op::kWinAllocateShared) {
      Add({ListOf("segments", &Details::displacements, Syntax::kAddress).Or(0),
           ListOf("sizes", &Details::sizes).Or(0)});
    }
    if (op_ == Op::kWinAttach) Add({kBlock, kSize});
    if (op_ == Op::kWinDetach) Add({kBlock});
    if (op_ == Op::kWinSetInfo) Add({kHints});
  }

  constexpr void AddEpoch() {
    using namespace keys;
    Add({kWin});
    if (NamesTarget(op_)) Add({Peer("target")});
    if (Is({Op::kWinPost, Op::kWinStart})) Add({kGroup});
    if (op_ == Op::kWinLock) flags_ |= flag::kExclusive;
    if (Locks(op_) || op_ == Op::kWinSync) flags_ |= flag::kWatched;
    if (op_ == Op::kWinSync) flags_ |= flag::kPolling;
    // A program can pass any assert to any call that takes one.
    if (Locks(op_) || Is({Op::kWinFence, Op::kWinPost, Op::kWinStart})) {
      flags_ |=
          flag::kNoCheck | flag::kNoStore | flag::kNoPut | flag::kNoPrecede | flag::kNoSucceed;
    }
  }

  constexpr void AddOneSided() {
    using namespace keys;
    const Key result = kReceiveAddress.Named("result_addr");
    Add({kName, kWin, Peer("target"), kDisplacement});
    if (IsAtomic(op_) && op_ != Op::kCompareAndSwap) Add({kReduction});
    if (op_ == Op::kFetchAndOp) {
      return Add({kType, kValue, kFetched, kAddress, result, kData, kResult});
    }
    if (op_ == Op::kCompareAndSwap) {
      return Add({kType, kValue, Key{"compare", Syntax::kData, &Event::compare}.If(flag::kHasValue),
                  kFetched, kAddress, Address("compare_addr", &Event::compare_address).OrFresh(),
                  result, kResult});
    }
    Add({kAddress, kCount, kType,
         Integer("target_count", &Event::target_count).OrCopyOf(&Event::count),
         Type("target_type", &Event::target_type).OrCopyOf(&Event::type)});
    if (op_ == Op::kGetAccumulate) {
      Add({result, Integer("result_count", &Event::result_count).OrCopyOf(&Event::target_count),
           Type("result_type", &Event::result_type).OrCopyOf(&Event::target_type)});
    }
    if (op_ != Op::kGet) Add({kValue, kData});
    if (!Fetches(op_)) flags_ |= flag::kSameData;
    if (Fetches(op_)) Add({kFetched, kResult});
    Add({kSkipped});
  }

  constexpr void AddFile() {
    using namespace keys;
    if (op_ == Op::kFileDelete) return Add({Text("path"), kFolder});
    if (op_ == Op::kFileOpen) {
      flags_ |= flag::kReadOnly | flag::kWriteOnly | flag::kCreate | flag::kAppend |
                flag::kDeleteOnClose | flag::kExclusive | flag::kSequential | flag::kUniqueOpen |
                flag::kNewFile;
      return Add({New("file"), kComm, Text("path"), kSize.Or(0), kHints, kFolder, kInode});
    }
    Add({kFile});
    if (op_ == Op::kFileSetInfo) Add({kHints});
    if (op_ == Op::kFileSetAtomicity) flags_ |= flag::kAtomic;
    if (Is({Op::kFileSetSize, Op::kFilePreallocate})) Add({kSize});
    if (op_ == Op::kFileSetView) {
      Add({kDisplacement, kType.Named("etype"),
           Type("filetype", &Event::target_type).OrCopyOf(&Event::type),
           Text("datarep").OrText("native"), kHints});
      flags_ |= flag::kFromCurrent;
    }
    if (Is({Op::kFileSeek, Op::kFileSeekShared})) {
      Add({kOffset});
      flags_ |= flag::kFromCurrent | flag::kFromEnd;
    }
  }

  constexpr void AddFileAccess(Form form) {
    using namespace keys;
    Add({kFile});
    if (form == Form::kSplitEnd) return;
    if (!UsesSharedPointer(op_))
      Add({HasExplicitOffset(op_) ? kOffset : kOffset.If(flag::kHasOffset)});
    Add({kAddress, kCount, kType, WritesFile(op_) ? kData : kResult, kSkipped});
  }

  Op op_;
  std::array<Key, kMaxKeys> keys_{};
  std::size_t size_ = 0;
  std::int64_t flags_ = flag::kUnfinished | flag::kFailed | flag::kInside | flag::kOpening |
                        flag::kInTurn | flag::kRejected | flag::kErrorExpected;
  std::int64_t implied_flags_ = 0;
};

// The numeric fields that any form of `op` uses.
constexpr FieldSet FieldsOf(Op op) {
  FieldSet fields = BitOf(&Event::flags) | BitOf(&Event::entered) | BitOf(&Event::returned);
  for (int form = 0; form < kFormCount; ++form) {
    if (!HasForm(op, static_cast<Form>(form))) continue;
    const Schema schema(op, static_cast<Form>(form));
    for (const Key& key : schema.keys()) fields |= BitOf(key.field);
  }
  return fields;
}

}  // namespace rmacheck
