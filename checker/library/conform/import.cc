#include "checker/library/conform/import.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "checker/library/conform/assembler.h"
#include "checker/library/conform/communication.h"
#include "checker/library/data/data_access.h"
#include "checker/witness/playback.h"
#include "traces/basic_type.h"

namespace rmacheck::conform {
namespace {

constexpr std::int64_t kKeptFlags = flag::kExclusive | flag::kNoCheck | flag::kNoPut |
                                    flag::kNoPrecede | flag::kNoSucceed | flag::kAppend |
                                    flag::kAtomic | flag::kFromCurrent | flag::kFromEnd |
                                    flag::kFortranOrder | flag::kHasSize;
constexpr std::int64_t kLargestBuffer = 1 << 27;
constexpr std::int64_t kWidestBuffer = std::int64_t{1} << 34;
constexpr std::int64_t kLargestTag = 32'767;  // that every library has
constexpr std::int64_t kLargestFileLook = 1 << 26;
constexpr std::int64_t kAlignment = 64;

class Importer final : Playback {
 public:
  Importer(const Trace& trace, bool communicates)
      : Playback(trace),
        death_(trace.info().death),
        communicates_(communicates),
        assembler_(trace.info().ranks),
        builder_(assembler_.builder()),
        ranks_(trace.info().ranks,
               RankState{.known = std::vector<std::size_t>(trace.info().ranks)}) {}

  Import Run() && {
    const bool whole = scheduler_.Run();
    bool lacks_fatal_call = death_ && death_->is_inside_call();
    for (const sim::RankStatus& status : scheduler_.Statuses()) {
      if (status.call == nullptr || !status.call->Has(flag::kUnfinished)) continue;
      const std::size_t before = builder_.size();
      Left(*status.call);
      if (death_ && death_->rank == status.call->rank)
        lacks_fatal_call &= builder_.size() == before;
    }
    Program program = std::move(assembler_).Finish();
    AimFileLooks(program);
    // From the last, so that the positions of the others hold.
    for (auto entry = messages_.rbegin(); entry != messages_.rend(); ++entry) {
      program.events.insert(
          program.events.begin() + static_cast<std::ptrdiff_t>(entry->first.first), entry->second);
    }
    return {std::move(program), whole, std::move(left_out_), lacks_fatal_call};
  }

 private:
  // A call on a window or a file.
  struct Effect {
    sim::Tick tick = 0;
    sim::Clock clock;
    std::size_t end = 0;  // the position after it
  };
  struct OpenLock {
    sim::Tick tick = 0;
    std::size_t position = 0;
  };

  struct RankState {
    std::map<Handle, Handle> handles;
    sim::Clock entry;  // of its current call
    std::vector<Effect> effects;
    std::map<std::pair<Handle, std::int64_t>, OpenLock> locks;  // by window and target
    std::vector<std::size_t>
        known;  // by rank: how many of its effects precede this one's next call
  };

  bool Entering(const Event& event) override {
    ranks_[event.rank].entry = state().ranks[event.rank].clock;
    return !assembler_.IsFull();
  }

  void Began(const sim::Access& access, const sim::StartClocks& /*past*/,
             const sim::Holds& /*holds*/) override {
    if (FamilyOf(access.place.op) != Family::kFileAccess ||
        access.kind.role != sim::Role::kFileData || !access.kind.writes)
      return;
    const std::string path = PathOf(state().files.open.at(access.kind.object).path);
    ByteRange& hull = written_.try_emplace(path, ByteRange{access.bytes.begin(), 0}).first->second;
    hull = {std::min(hull.begin, access.bytes.begin()), std::max(hull.end, access.bytes.end())};
  }

  void Left(const Event& event) override {
    const Family family = FamilyOf(event.op);
    if (event.Has(flag::kFailed) && !event.Has(flag::kUnfinished)) return;
    try {
      if (family == Family::kDatatype) DefineType(event);
      if (family == Family::kCommunicator) AddCommunicator(event);
      if (family == Family::kCompletion) AddWaits(event);
      if (family >= Family::kWindow && family <= Family::kFileAccess) AddEffect(event);
      if (event.op == Op::kBarrier && event.form == Form::kPlain) {
        AddBarrier(event);
      } else if (family == Family::kMessage || family == Family::kCollective) {
        AddCommunication(event);
      }
    } catch (const std::out_of_range&) {
      // It uses something that is not played, such as a copy of an intercommunicator.
      return;
    }
  }

  [[nodiscard]] Handle Translate(Rank rank, Handle handle) const {
    return handle < kFirstUserHandle ? handle : ranks_[rank].handles.at(handle);
  }

  [[nodiscard]] Event Translate(const Event& event) const {
    Event call = event;
    call.flags &= kKeptFlags;
    call.value = call.compare = call.fetched = call.skipped = 0;
    for (Handle* handle : {&call.object, &call.type, &call.target_type, &call.result_type}) {
      *handle = Translate(event.rank, *handle);
    }
    call.details = Share({.hints = event.more().hints, .group = event.more().group});
    return call;
  }

  std::string PathOf(const std::string& recorded) {
    const std::string name =
        "conform" + (paths_.empty() ? "" : std::to_string(paths_.size() + 1)) + ".dat";
    return paths_.try_emplace(recorded, name).first->second;
  }

  void DefineType(const Event& event) {
    Event constructor = Translate(event);
    Details details = event.more();
    for (Handle& member : details.handles) member = Translate(event.rank, member);
    constructor.details = Share(std::move(details));
    ranks_[event.rank].handles[event.created] =
        builder_.DefineType(event.rank, std::move(constructor));
  }

  void AddCommunicator(const Event& event) {
    Event call{.op = event.op, .rank = event.rank, .object = kCommWorld, .created = event.created};
    const bool inter = !event.more().remote_group.empty();
    if (event.op == Op::kCommFree || event.op == Op::kCommDup || event.op == Op::kIntercommCreate) {
      call.object = Translate(event.rank, event.object);
      if (event.op == Op::kCommDup && assembler_.MembersOf(call.object, event.rank).empty()) return;
    } else {
      if (inter || event.more().group.empty()) return;
      call.op = Op::kCommCreateGroup;
    }
    if (event.op != Op::kCommFree && event.created == kNullHandle) return;
    call.details = Share({.group = event.more().group, .remote_group = event.more().remote_group});
    ranks_[event.rank].handles[event.created] = assembler_.Add(std::move(call));
  }

  void AddWaits(const Event& event) {
    if (event.op == Op::kStart || event.op == Op::kGrequestStart) return;
    std::vector<Handle> requests = event.more().handles;
    requests.push_back(event.object);
    for (const Handle request : requests) {
      if (request == kNullHandle) continue;
      const auto known = ranks_[event.rank].handles.extract(request);
      if (!known) continue;
      assembler_.Add({.op = event.op == Op::kRequestFree ? event.op : Op::kWait,
                      .rank = event.rank,
                      .object = known.mapped()});
      NoteEffect(event.rank);
    }
  }

  void AddBarrier(const Event& event) {
    Event call = Translate(event);
    if (assembler_.MembersOf(call.object, event.rank).empty()) return;
    Follow(event.rank, ranks_[event.rank].entry, true);
    assembler_.Add(std::move(call));
    Follow(event.rank, state().ranks[event.rank].clock, false);
  }

  void AddCommunication(const Event& event) {
    if (event.op == Op::kProbe) return;
    const auto name = left_out_.insert(ProgramName(event.op, event.form));
    if (!communicates_ || event.form == Form::kPersistent || event.Has(flag::kCancelled)) return;
    Event call = Translate(event);
    if (assembler_.MembersOf(call.object, event.rank).empty()) return;
    call.flags = event.flags & flag::kInPlace;
    Details details{.sends = event.more().sends,
                    .receives = event.more().receives,
                    .lengths = event.more().lengths};
    for (auto* parts : {&details.sends, &details.receives}) {
      for (Part& part : *parts) part.type = Translate(event.rank, part.type);
    }
    call.details = Share(std::move(details));
    if (event.op == Op::kSendrecvReplace)
      std::tie(call.count, call.type) = std::tie(call.result_count, call.result_type);
    std::optional<Event> basic = WithBasicTypes(std::move(call), builder_);
    if (!basic || event.op == Op::kMrecv || event.op == Op::kMprobe) return;
    if (basic->form == Form::kRequest) basic->created = builder_.NewHandle();
    if (FamilyOf(event.op) == Family::kCollective) {
      assembler_.Add(*basic);
    } else if (!AddMessage(event, *basic)) {
      basic->created = kNullHandle;
    }
    if (basic->form == Form::kRequest && basic->created != kNullHandle)
      ranks_[event.rank].handles[event.created] = basic->created;
    if (name.second) left_out_.erase(name.first);
  }

  // Tag 0 is for the messages that only keep order.
  std::int64_t TagOf(Handle communicator, std::int64_t source, std::int64_t destination,
                     std::int64_t tag) {
    if (std::ssize(tags_) == kLargestTag) throw std::length_error("it has too many tags");
    return tags_.try_emplace({communicator, source, destination, tag}, tags_.size() + 1)
        .first->second;
  }

  // A receive names the message that it got. False if there is nothing to play.
  bool AddMessage(const Event& event, Event call) {
    const std::int64_t own =
        state().ProcessOf(event.rank).handles.MembershipIn(event.object).member;
    const bool is_both = IsAnyOf(event.op, {Op::kSendrecv, Op::kSendrecvReplace});
    const bool has_match = event.Has(flag::kHasMatch);
    call.source = has_match ? event.matched_source : event.source;
    call.source_tag = has_match ? event.matched_tag : event.source_tag;
    call.matched_source = call.matched_tag = call.size = 0;
    const bool receives =
        (is_both || event.op == Op::kRecv) && call.source >= 0 && call.source_tag >= 0;
    const bool sends = event.op != Op::kRecv && call.peer >= 0;
    if (event.Has(flag::kHasSize)) call.result_count = event.size;
    if (sends) call.tag = TagOf(call.object, own, call.peer, event.tag);
    if (receives) call.source_tag = TagOf(call.object, call.source, own, call.source_tag);
    if (!sends) call.count = call.peer = call.tag = 0;
    if (!receives) call.result_count = call.source = call.source_tag = 0;
    call.op = !receives ? event.op == Op::kSsend ? Op::kSsend : Op::kSend
              : sends   ? Op::kSendrecv
                        : Op::kRecv;
    if (!sends && !receives) return false;
    if (event.op != Op::kBsend || call.form != Form::kPlain) {
      assembler_.Add(std::move(call));
      return true;
    }
    // It must not wait for its receive.
    call.form = Form::kRequest;
    const Handle request = call.created = builder_.NewHandle();
    assembler_.Add(std::move(call));
    assembler_.Add({.op = Op::kRequestFree, .rank = event.rank, .object = request});
    return true;
  }

  void AddEffect(const Event& event) {
    if (IsAnyOf(event.op, {Op::kFileDelete, Op::kFileGetSize, Op::kFileGetPositionShared}) ||
        event.peer == kProcNull) {
      return;
    }
    Event call = Translate(event);
    if (call.op == Op::kWinTest) call.op = Op::kWinWait;
    if (call.op == Op::kFileOpen || call.op == Op::kFileSetView) {
      call.flags &= ~flag::kFromCurrent;
      call.details = Share({.text = call.op == Op::kFileOpen ? PathOf(event.more().text) : "native",
                            .hints = event.more().hints});
    }
    const Family family = FamilyOf(event.op);
    if (family == Family::kOneSided ||
        (family == Family::kFileAccess && event.form != Form::kSplitEnd))
      AddBuffers(event, call);
    if (call.form == Form::kRequest) call.created = builder_.NewHandle();
    Follow(event.rank, ranks_[event.rank].entry, true);
    NoteLock(event);
    const Handle created = assembler_.Add(std::move(call));
    if (event.created != kNullHandle) ranks_[event.rank].handles[event.created] = created;
    NoteEffect(event.rank);
    if (event.op == Op::kWinFence || event.op == Op::kWinWait) {
      Follow(event.rank, state().ranks[event.rank].clock, false);
    }
  }

  // A count and a type for the same blocks, with less room between them. Addresses on the heap and
  // on the stack lie too far apart for each call to have buffers of its own.
  std::pair<std::int64_t, Handle> Narrowed(Rank rank, Handle type, const ByteSet& bytes) {
    constexpr std::int64_t kPage = 4096;
    const Handle basic = builder_.TypeOf(type).basic;
    const Handle element = IsBasicType(basic) ? basic : *FindBasicType("byte");
    Details blocks;
    std::int64_t end = 0;
    bytes.ForEachRun([&](ByteRange run) {
      blocks.displacements.push_back((end / kPage + 1) * kPage + (run.begin & (kPage - 1)));
      blocks.lengths.push_back((run.end - run.begin) / BasicTypeOf(element).size);
      end = blocks.displacements.back() + run.end - run.begin;
    });
    left_out_.insert("the distances between the blocks of a buffer that spans over 16 GiB");
    return {1, builder_.DefineType(rank, {.op = Op::kTypeHindexed,
                                          .type = element,
                                          .details = Share(std::move(blocks))})};
  }

  void AddBuffers(const Event& event, Event& call) {
    const auto move = [&](std::int64_t& address, std::int64_t& count, Handle& type) {
      const ByteSet bytes = count > 0 ? builder_.TypeOf(type).Select(0, count) : ByteSet();
      if (bytes.size() > kLargestBuffer) throw std::length_error("a buffer has over 128 MiB");
      if (bytes.end() - bytes.begin() > kWidestBuffer)
        std::tie(count, type) = Narrowed(call.rank, type, bytes);
      address = builder_.AllocateBuffer(call.rank, count, type, address & (kAlignment - 1));
      return bytes.size();
    };
    const auto reduction = static_cast<Reduction>(call.reduction);
    if (call.op == Op::kGetAccumulate && reduction == Reduction::kNoOp) {
      call.count = 0;
      call.type = kFirstBasicType;
    }
    const std::int64_t size = move(call.address, call.count, call.type);
    if (call.result_count > 0) move(call.result_address, call.result_count, call.result_type);
    if (FamilyOf(call.op) == Family::kOneSided) {
      const auto window = state().ProcessOf(event.rank).handles.MembershipIn(event.object).context;
      if (state().windows.at(window).flavour == Op::kWinCreateDynamic) {
        const auto owner =
            static_cast<Rank>(assembler_.MembersOf(call.object, call.rank).at(call.peer));
        call.offset = assembler_.Attached(call.object, owner, call.offset);
      }
    }
    if (call.op == Op::kCompareAndSwap) {
      move(call.compare_address, call.count, call.type);
      call.flags |= flag::kHasValue;
      call.value = event.value;
      call.compare = event.compare;
    } else if (FamilyOf(call.op) == Family::kOneSided ? call.op != Op::kGet : WritesFile(call.op)) {
      const bytes::Payload recorded = bytes::PayloadsOf(event).sent;
      std::string data(recorded.At(0, size));
      if (data.empty() && size > 0) {
        data = builder_.Values(builder_.TypeOf(call.type).basic, size, reduction);
      }
      call.details = Share({.data = std::move(data)});
    }
  }

  void NoteEffect(Rank rank) {
    const sim::RankState& self = state().ranks[rank];
    ranks_[rank].effects.push_back({self.tick, self.clock, builder_.size()});
  }

  void NoteLock(const Event& event) {
    auto& locks = ranks_[event.rank].locks;
    if (Locks(event.op)) {
      locks[{event.object, event.peer}] = {state().ranks[event.rank].tick, builder_.size()};
    }
    if (Unlocks(event.op)) locks.erase({event.object, event.peer});
  }

  // Under a lock, a rank may have learned of the holder before it. It must not wait for that one
  // while it holds the lock.
  void AddOrder(Rank from, const Effect& after, Rank to) {
    std::size_t position = builder_.size();
    for (const auto& [name, lock] : ranks_[to].locks) {
      if (after.clock.Forced(to) < lock.tick) position = std::min(position, lock.position);
    }
    const Handle request = builder_.NewHandle();
    messages_.emplace(std::pair(after.end, false), Event{.op = Op::kSend,
                                                         .form = Form::kRequest,
                                                         .rank = from,
                                                         .object = kCommWorld,
                                                         .created = request,
                                                         .peer = to,
                                                         .type = kFirstBasicType});
    messages_.emplace(std::pair(after.end, false),
                      Event{.op = Op::kRequestFree, .rank = from, .object = request});
    messages_.emplace(std::pair(position, true), Event{.op = Op::kRecv,
                                                       .rank = to,
                                                       .object = kCommWorld,
                                                       .source = from,
                                                       .result_type = kFirstBasicType});
  }

  // The rank comes to follow all the effects that precede `clock`: by messages, or as it does
  // already.
  void Follow(Rank rank, const sim::Clock& clock, bool by_messages) {
    for (Rank other = 0; other < std::ssize(ranks_); ++other) {
      const auto& effects = ranks_[other].effects;
      const std::size_t count =
          std::ranges::upper_bound(effects, clock.Forced(other), {}, &Effect::tick) -
          effects.begin();
      std::size_t& known = ranks_[rank].known[other];
      if (other == rank || count <= known) continue;
      known = count;
      if (by_messages) AddOrder(other, effects[count - 1], rank);
    }
  }

  void AimFileLooks(Program& program) {
    for (Event& event : program.events) {
      if (event.op != Op::kFileHolds || event.Has(flag::kEntering)) continue;
      const ByteRange hull = written_[event.more().text];
      event.details = Share({.text = event.more().text,
                             .lengths = {std::min(hull.end - hull.begin, kLargestFileLook)},
                             .displacements = {hull.begin}});
    }
  }

  std::optional<Death> death_;
  bool communicates_;
  std::set<std::string> left_out_;
  std::map<std::array<std::int64_t, 4>, std::int64_t> tags_;  // by envelope
  Assembler assembler_;
  Builder& builder_;
  std::vector<RankState> ranks_;
  std::multimap<std::pair<std::size_t, bool>, Event> messages_;  // by position, and sends first
  std::map<std::string, std::string> paths_;
  std::map<std::string, ByteRange> written_;
};

}  // namespace

std::optional<Import> ImportTrace(const Trace& trace) {
  for (const bool communicates : {true, false}) {
    try {
      Import import = Importer(trace, communicates).Run();
      if ((import.whole || !communicates) && IsLegal(import.program) &&
          !CanDeadlock(import.program))
        return import;
    } catch (const std::length_error&) {
      if (!communicates) throw;
    }
  }
  return std::nullopt;
}

}  // namespace rmacheck::conform
