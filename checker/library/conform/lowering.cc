#include "checker/library/conform/lowering.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "checker/library/conform/arguments.h"
#include "checker/library/conform/builder.h"
#include "checker/library/conform/communication.h"
#include "checker/library/data/data_access.h"
#include "sim/rma/reduction.h"

namespace rmacheck::conform {
namespace {

using Kind = Argument::Kind;

Argument Flags(const Event& event, std::string names,
               std::initializer_list<std::pair<std::int64_t, const char*>> flags) {
  for (const auto& [bit, name] : flags) {
    if (event.Has(bit)) names += (names.empty() ? "" : " | ") + std::string(name);
  }
  return names.empty() ? Number(0) : Constant(names);
}

Argument Asserts(const Event& event) {
  return Flags(event, "",
               {{flag::kNoCheck, "MPI_MODE_NOCHECK"},
                {flag::kNoPut, "MPI_MODE_NOPUT"},
                {flag::kNoPrecede, "MPI_MODE_NOPRECEDE"},
                {flag::kNoSucceed, "MPI_MODE_NOSUCCEED"}});
}

class Lowerer {
 public:
  explicit Lowerer(const Program& program) : program_(program), ranks_(program.ranks) {
    groups_[kCommWorld] = AllRanks(program.ranks);
  }

  Lowered Run() && {
    out_.routine.repeats = program_.repeats;
    out_.routine.patience_seconds = program_.patience_seconds;
    RemoveFiles();
    for (const Event& event : program_.events) {
      event_ = &event;
      rank_ = event.rank;
      Lower();
      for (const auto& [function, variable] : std::exchange(afterwards_, {}))
        Call(function, {variable});
      ++number_;
    }
    for (rank_ = 0; rank_ < program_.ranks; ++rank_) {
      while (!self().untaken.empty()) TakeResult(self().untaken.begin()->first);
    }
    return std::move(out_);
  }

 private:
  struct RankState {
    std::map<Handle, Datatype> types;
    std::map<std::int64_t, std::int64_t> blocks;   // MPI's: their ends
    std::map<std::int64_t, std::int64_t> untaken;  // events, by the first byte of their result
    std::map<Handle, Argument> split_buffers;      // by file
  };

  RankState& self() { return ranks_[rank_]; }

  void Call(std::string function, Arguments arguments) {
    out_.routine.steps.push_back({rank_, number_, std::move(function), std::move(arguments)});
  }
  void Call(Arguments arguments) {
    if (event_->form == Form::kRequest) arguments.push_back(New("request", "MPI_Request"));
    Call(ProgramName(event_->op, event_->form), std::move(arguments));
  }

  Argument Variable(const std::string& name, const char* type, Kind kind = Kind::kVariable) {
    if (declared_.insert(name).second) out_.routine.variables.emplace_back(name, type);
    return {kind, 0, name};
  }

  // Ranks number their objects of each kind from 1, so that like calls read alike.
  Argument New(const char* stem, const char* type, std::optional<Handle> key = {}) {
    std::string& name = names_[{rank_, key.value_or(event_->created)}];
    name = stem + std::to_string(++counts_[{rank_, stem}]);
    return Variable(name, type, Kind::kOutput);
  }

  Argument Use(Handle handle, Kind kind = Kind::kVariable) {
    if (handle == kCommWorld) return Constant("MPI_COMM_WORLD");
    if (handle == kCommSelf) return Constant("MPI_COMM_SELF");
    if (IsBasicType(handle)) return Constant(BasicTypeOf(handle).mpi_name);
    return {kind, 0, names_.at({rank_, handle})};
  }
  Argument Object(Kind kind = Kind::kVariable) { return Use(event_->object, kind); }

  const Datatype& TypeOf(Handle type) {
    return IsBasicType(type) ? PredefinedDatatype(type) : self().types.at(type);
  }

  Argument Pointer(std::int64_t address, ByteRange used) {
    if (used.begin < kLibraryMemoryStart) {
      out_.routine.memory =
          std::max(out_.routine.memory, used.end - kMemoryStart + Builder::kGuard);
      return {Kind::kVariable, address - kMemoryStart, player::kMemory};
    }
    const auto after = self().blocks.upper_bound(used.begin);
    if (after == self().blocks.begin() || std::prev(after)->second < used.end)
      throw std::out_of_range("no block");
    return {Kind::kVariable, address - std::prev(after)->first,
            names_.at({rank_, -std::prev(after)->first})};
  }
  Argument Pointer(std::int64_t address, std::int64_t size) {
    return Pointer(address, {address, address + size});
  }

  Argument NewBlock() {
    self().blocks[event_->address] = event_->address + event_->size;
    return New("base", "char *", -event_->address);
  }

  void Copy(const ByteSet& set, std::string_view data) {
    if (data.empty()) return;
    const std::optional<std::string> period = PeriodOf(set, data);
    const auto copy = [&](ByteRange run, std::string_view bytes) {
      const std::int64_t size = run.end - run.begin;
      if (!period || size <= kPeriod)
        return Call(player::kCopy, {Pointer(run.begin, size), String(bytes), Number(size)});
      const std::string pattern =
          (*period + *period).substr((run.begin - set.begin()) % kPeriod, kPeriod);
      Call(player::kRepeat,
           {Pointer(run.begin, size), Number(size), String(pattern), Number(kPeriod)});
    };
    if (!IsSparse(set)) return copy({set.begin(), set.end()}, period ? "" : Spread(set, data));
    set.ForEachRun([&](ByteRange run) {
      const auto size = static_cast<std::size_t>(run.end - run.begin);
      if (data.size() < size) return;
      copy(run, data.substr(0, size));
      data.remove_prefix(size);
    });
  }

  ByteSet Select(std::int64_t address, std::int64_t count, Handle type) {
    return count > 0 ? TypeOf(type).Select(address, count) : ByteSet();
  }

  Argument Source(std::int64_t address, const bytes::Payload& data) {
    const ByteSet set = Select(address, event_->count, event_->type);
    if (set.empty()) return Pointer(kMemoryStart, 0);
    Copy(set, data.all());
    out_.sources[number_] = set;
    return Pointer(address, {set.begin(), set.end()});
  }

  Argument Result(std::int64_t address, std::int64_t count, Handle type) {
    const ByteSet set = Select(address, count, type);
    if (set.empty()) return Pointer(kMemoryStart, 0);
    out_.results[number_] = set;
    self().untaken[set.begin()] = number_;
    return Pointer(address, {set.begin(), set.end()});
  }

  void TakeResult(std::int64_t first_byte) {
    const auto result = self().untaken.extract(first_byte);
    if (!result) return;
    const ByteSet& set = out_.results.at(result.mapped());
    Arguments arguments = {Pointer(first_byte, set.end() - first_byte)};
    const auto add = [&](ByteRange run) {
      arguments.insert(arguments.end(),
                       {Number(run.begin - first_byte), Number(run.end - run.begin)});
    };
    IsSparse(set) ? set.ForEachRun(add) : add({first_byte, set.end()});
    Call(player::kLook, std::move(arguments));
    out_.routine.steps.back().event = result.mapped();
  }

  Argument Info() {
    if (event_->more().hints.empty()) return Constant("MPI_INFO_NULL");
    const Argument output = Variable("info", "MPI_Info", Kind::kOutput);
    Call("MPI_Info_create", {output});
    for (const auto& [key, value] : event_->more().hints) {
      Call("MPI_Info_set", {Variable("info", "MPI_Info"), String(key), String(value)});
    }
    afterwards_.emplace_back("MPI_Info_free", output);
    return Variable("info", "MPI_Info");
  }

  Argument Group() {
    const Numbers& ranks = event_->more().group;
    const Argument everyone = Variable("everyone", "MPI_Group", Kind::kOutput);
    const Argument group = Variable("group", "MPI_Group", Kind::kOutput);
    Call("MPI_Comm_group", {Use(kCommWorld), everyone});
    Call("MPI_Group_incl", {Variable("everyone", "MPI_Group"), Number(std::ssize(ranks)),
                            Array("int", ranks), group});
    afterwards_.insert(afterwards_.end(),
                       {{"MPI_Group_free", group}, {"MPI_Group_free", everyone}});
    return Variable("group", "MPI_Group");
  }

  void RemoveFiles() {
    std::set<std::string> paths;
    for (const Event& event : program_.events) {
      if (event.op == Op::kFileOpen) paths.insert(event.more().text);
    }
    for (const std::string& path : paths) Call(player::kRemove, {String(path)});
    for (; rank_ < program_.ranks && !paths.empty(); ++rank_)
      Call("MPI_Barrier", {Use(kCommWorld)});
  }

  void Lower() {
    switch (FamilyOf(event_->op)) {
      case Family::kMemory:
      case Family::kLook:
        return LowerMemory(*event_);
      case Family::kDatatype:
        return LowerDatatype(*event_);
      case Family::kCommunicator:
        return LowerCommunicator(*event_);
      case Family::kMessage:
      case Family::kCollective:
        return Call(ArgumentsOfCommunication(
            *event_, GroupOf(event_->object),
            {Object(), [this](std::int64_t address, std::int64_t size) {
               return size > 0 ? Pointer(address, size) : Pointer(kMemoryStart, 0);
             }}));
      case Family::kWindow:
        return LowerWindow(*event_);
      case Family::kEpoch:
        return LowerEpoch(*event_);
      case Family::kOneSided:
        return LowerOneSided(*event_);
      case Family::kFile:
        return LowerFile(*event_);
      case Family::kFileAccess:
        return LowerFileAccess(*event_);
      default:
        if (event_->op == Op::kWait)
          return Call({Object(Kind::kOutput), Constant("MPI_STATUS_IGNORE")});
        return Call({Object(Kind::kOutput)});
    }
  }

  void LowerMemory(const Event& event) {
    const Details& more = event.more();
    if (event.op == Op::kAllocMem) Call({Number(event.size), Info(), NewBlock()});
    if (event.op == Op::kFreeMem) Call({Pointer(event.address, 0)});
    if (event.op == Op::kStore)
      Copy(out_.sources[number_] = {event.address, event.address + std::ssize(more.data)},
           more.data);
    if (event.op == Op::kLoad) TakeResult(event.address);
    if (event.op == Op::kHolds)
      Call(player::kLook, {Pointer(event.address, event.size), Number(0), Number(event.size)});
    if (event.op != Op::kFileHolds) return;
    if (!event.Has(flag::kEntering)) {
      return Call(player::kLookAtFile, {String(more.text), Number(more.displacements.at(0)),
                                        Number(more.lengths.at(0))});
    }
    for (const auto& [offset, run] : bytes::RunsOf(event)) {
      Call(player::kWriteFile,
           {String(more.text), Number(offset), String(run), Number(std::ssize(run))});
    }
  }

  Arguments DatatypeArguments(const Event& event) {
    const Details& more = event.more();
    const Argument blocks = Number(std::ssize(more.displacements));
    const Argument order =
        Constant(event.Has(flag::kFortranOrder) ? "MPI_ORDER_FORTRAN" : "MPI_ORDER_C");
    const bool in_elements = event.op == Op::kTypeIndexed || event.op == Op::kTypeIndexedBlock;
    const Argument displacements = Array(in_elements ? "int" : "MPI_Aint", more.displacements);
    Argument list{Kind::kArray, 0, event.op == Op::kTypeStruct ? "MPI_Datatype" : "int"};
    switch (event.op) {
      case Op::kTypeContiguous:
        return {Number(event.count), Use(event.type)};
      case Op::kTypeVector:
      case Op::kTypeHvector:
        return {Number(event.count), Number(event.block_length), Number(event.stride),
                Use(event.type)};
      case Op::kTypeIndexed:
      case Op::kTypeHindexed:
        return {blocks, Array("int", more.lengths), displacements, Use(event.type)};
      case Op::kTypeIndexedBlock:
      case Op::kTypeHindexedBlock:
        return {blocks, Number(event.block_length), displacements, Use(event.type)};
      case Op::kTypeStruct:
        for (const Handle member : more.handles) list.items.push_back(Use(member));
        return {blocks, Array("int", more.lengths), displacements, list};
      case Op::kTypeSubarray:
        return {blocks,
                Array("int", more.sizes),
                Array("int", more.lengths),
                Array("int", more.displacements),
                order,
                Use(event.type)};
      case Op::kTypeDarray:
        list.items.assign(more.sizes.size(), Constant("MPI_DISTRIBUTE_CYCLIC"));
        return {Number(std::reduce(more.grid.begin(), more.grid.end(), std::int64_t{1},
                                   std::multiplies())),
                Number(event.peer),
                Number(std::ssize(more.sizes)),
                Array("int", more.sizes),
                list,
                Array("int", more.lengths),
                Array("int", more.grid),
                order,
                Use(event.type)};
      case Op::kTypeResized:
        return {Use(event.type), Number(event.offset), Number(event.size)};
      default:
        return {Use(event.type)};
    }
  }

  void LowerDatatype(const Event& event) {
    Arguments arguments = DatatypeArguments(event);
    arguments.push_back(New("type", "MPI_Datatype"));
    Call(std::move(arguments));
    self().types[event.created] =
        BuildDatatype(event, [this](Handle old) -> const Datatype& { return TypeOf(old); });
  }

  Numbers GroupOf(Handle object) {
    return object == kCommSelf ? Numbers{rank_} : groups_.at(object);
  }

  void LowerCommunicator(const Event& event) {
    if (event.op == Op::kCommFree) return Call({Object(Kind::kOutput)});
    groups_[event.created] = event.op == Op::kCommDup ? GroupOf(event.object) : event.more().group;
    if (event.op == Op::kCommDup) return Call({Object(), New("comm", "MPI_Comm")});
    if (event.op == Op::kCommCreateGroup)
      return Call({Object(), Group(), Number(0), New("comm", "MPI_Comm")});
    Call({Object(), Number(0), Use(kCommWorld), Number(event.more().remote_group.at(0)), Number(1),
          New("comm", "MPI_Comm")});
  }

  void LowerWindow(const Event& event) {
    if (event.created != kNullHandle) groups_[event.created] = GroupOf(event.object);
    switch (event.op) {
      case Op::kWinCreate:
        return Call({Pointer(event.address, event.size), Number(event.size), Number(event.unit),
                     Info(), Object(), New("win", "MPI_Win")});
      case Op::kWinAllocate:
      case Op::kWinAllocateShared:
        return Call({Number(event.size), Number(event.unit), Info(), Object(), NewBlock(),
                     New("win", "MPI_Win")});
      case Op::kWinCreateDynamic:
        dynamic_.insert(event.created);
        return Call({Info(), Object(), New("win", "MPI_Win")});
      case Op::kWinAttach:
        return Call({Object(), Pointer(event.address, event.size), Number(event.size)});
      case Op::kWinDetach:
        return Call({Object(), Pointer(event.address, 0)});
      case Op::kWinSetInfo:
        return Call({Object(), Info()});
      default:
        return Call({Object(Kind::kOutput)});
    }
  }

  void LowerEpoch(const Event& event) {
    const bool has_group = event.op == Op::kWinPost || event.op == Op::kWinStart;
    Arguments all;
    if (event.op == Op::kWinLock)
      all.push_back(
          Constant(event.Has(flag::kExclusive) ? "MPI_LOCK_EXCLUSIVE" : "MPI_LOCK_SHARED"));
    if (NamesTarget(event.op)) all.push_back(Number(event.peer));
    if (has_group) all.push_back(Group());
    if (has_group || Locks(event.op) || event.op == Op::kWinFence) all.push_back(Asserts(event));
    all.push_back(Object());
    Call(std::move(all));
  }

  void LowerOneSided(const Event& event) {
    const bytes::Payloads payloads = bytes::PayloadsOf(event);
    Argument displacement = Number(event.offset);
    if (dynamic_.contains(event.object)) {
      displacement = {Kind::kRemote,
                      event.offset - kMemoryStart,
                      "",
                      {Number(groups_.at(event.object).at(event.peer))}};
    }
    Arguments all = {event.op == Op::kGet ? Result(event.address, event.count, event.type)
                                          : Source(event.address, payloads.sent)};
    const auto add = [&](const Arguments& more) {
      all.insert(all.end(), more.begin(), more.end());
    };
    if (event.op == Op::kCompareAndSwap) add({Source(event.compare_address, payloads.compare)});
    if (HasOneElement(event.op)) {
      add({Result(event.result_address, 1, event.type), Use(event.type), Number(event.peer),
           displacement});
    } else {
      add({Number(event.count), Use(event.type)});
      if (event.op == Op::kGetAccumulate) {
        add({Result(event.result_address, event.result_count, event.result_type),
             Number(event.result_count), Use(event.result_type)});
      }
      add({Number(event.peer), displacement, Number(event.target_count), Use(event.target_type)});
    }
    if (IsAtomic(event.op) && event.op != Op::kCompareAndSwap)
      add({Constant(sim::Name(static_cast<Reduction>(event.reduction)))});
    add({Object()});
    Call(std::move(all));
  }

  void LowerFile(const Event& event) {
    switch (event.op) {
      case Op::kFileOpen:
        return Call(
            {Object(), String(event.more().text),
             Flags(event, "MPI_MODE_CREATE | MPI_MODE_RDWR", {{flag::kAppend, "MPI_MODE_APPEND"}}),
             Info(), New("file", "MPI_File")});
      case Op::kFileClose:
        return Call({Object(Kind::kOutput)});
      case Op::kFileSetView:
        return Call({Object(), Number(event.offset), Use(event.type), Use(event.target_type),
                     String("native"), Info()});
      case Op::kFileSetAtomicity:
        return Call({Object(), Number(event.Has(flag::kAtomic) ? 1 : 0)});
      case Op::kFileSetInfo:
        return Call({Object(), Info()});
      case Op::kFileSetSize:
      case Op::kFilePreallocate:
        return Call({Object(), Number(event.size)});
      case Op::kFileSeek:
      case Op::kFileSeekShared:
        return Call({Object(), Number(event.offset),
                     Constant(event.Has(flag::kFromEnd)       ? "MPI_SEEK_END"
                              : event.Has(flag::kFromCurrent) ? "MPI_SEEK_CUR"
                                                              : "MPI_SEEK_SET")});
      default:
        return Call({Object()});
    }
  }

  void LowerFileAccess(const Event& event) {
    const Argument status = Constant("MPI_STATUS_IGNORE");
    if (event.form == Form::kSplitEnd)
      return Call({Object(), self().split_buffers.at(event.object), status});
    const Argument buffer = WritesFile(event.op)
                                ? Source(event.address, bytes::PayloadsOf(event).sent)
                                : Result(event.address, event.count, event.type);
    self().split_buffers[event.object] = buffer;
    Arguments all = {Object(), buffer, Number(event.count), Use(event.type)};
    if (HasExplicitOffset(event.op)) all.insert(all.begin() + 1, Number(event.offset));
    if (event.form == Form::kPlain) all.push_back(status);
    Call(std::move(all));
  }

  const Program& program_;
  Lowered out_;
  const Event* event_ = nullptr;
  Rank rank_ = 0;
  std::int64_t number_ = 0;
  std::vector<RankState> ranks_;
  std::map<std::pair<Rank, Handle>, std::string> names_;  // a block's key is minus its address
  std::map<std::pair<Rank, std::string>, int> counts_;
  std::set<std::string> declared_;
  std::map<Handle, Numbers> groups_;  // of communicators and windows
  std::set<Handle> dynamic_;
  std::vector<std::pair<std::string, Argument>> afterwards_;  // frees what the call was given
};

}  // namespace

Lowered Lower(const Program& program) { return Lowerer(program).Run(); }

}  // namespace rmacheck::conform
