// Programs of one window, in each of whose epochs some ranks operate on others.
#include <algorithm>
#include <cstring>

#include "checker/library/conform/shapes.h"
#include "sim/rma/reduction.h"

namespace rmacheck::conform {
namespace {

enum class Flavour : std::uint8_t { kCreate, kAllocate, kDynamic, kShared, kAllocMem };
enum class Mode : std::uint8_t { kFence, kSharedLock, kExclusiveLock, kLockAll, kPostStart };
enum class Traffic : std::uint8_t { kOneToOne, kRing, kAllToOne, kToSelf };

constexpr Op kOps[] = {Op::kPut,           Op::kGet,        Op::kAccumulate,
                       Op::kGetAccumulate, Op::kFetchAndOp, Op::kCompareAndSwap};
constexpr Reduction kReductions[] = {
    Reduction::kReplace, Reduction::kSum,    Reduction::kProd,   Reduction::kMax,  Reduction::kMin,
    Reduction::kLand,    Reduction::kLor,    Reduction::kLxor,   Reduction::kBand, Reduction::kBor,
    Reduction::kBxor,    Reduction::kMaxloc, Reduction::kMinloc, Reduction::kNoOp};
constexpr std::int64_t kMostBytes = 1 << 17;

// The commonest come first.
std::vector<Handle> OrderedTypes(const Target& target) {
  std::vector<Handle> types = target.types;
  std::erase(types, *FindBasicType("packed"));
  for (const char* name : {"byte", "double", "long", "int"}) {
    std::erase(types, *FindBasicType(name));
    types.insert(types.begin(), *FindBasicType(name));
  }
  return types;
}

class WindowProgram {
 public:
  WindowProgram(const Target& target, Chooser& choose) : choose_(choose), builder_(target.ranks) {
    flavour_ = static_cast<Flavour>(
        choose.Kind("window", {"create", "allocate", "dynamic", "shared", "alloc_mem"},
                    [&](int index) { return index != 3 || target.one_host; }));
    mode_ = static_cast<Mode>(
        choose.Kind("epoch", {"fence", "shared lock", "exclusive lock", "lock_all", "post/start"}));
    traffic_ = static_cast<Traffic>(
        choose.Kind("traffic", {"one to one", "ring", "all to one", "to self"}));
    ChooseOperation(target);
  }

  Program Build() && {
    const std::int64_t rounds = choose_.Amount("epochs", {1, 2, 3});
    LayOutOperands();
    CreateWindow();
    for (std::int64_t round = 0; round < rounds; ++round) Epoch(round == 0, round + 1 == rounds);
    FreeWindow();
    builder_.FreeTypes();
    Program program = std::move(builder_).Take();
    // It takes milliseconds, and each step of shrinking a hang takes this long.
    program.patience_seconds = (program.ranks + 1) / 2;
    return program;
  }

 private:
  struct Origin {
    Rank rank = 0;
    Rank target = 0;
    Typed buffer;
    Typed place;
  };

  [[nodiscard]] bool passive() const { return mode_ != Mode::kFence && mode_ != Mode::kPostStart; }
  [[nodiscard]] const Datatype& element() const { return builder_.TypeOf(type_); }

  void ChooseOperation(const Target& target) {
    std::vector<std::string> names;
    for (const Op op : kOps) names.push_back(ProgramName(op, Form::kPlain));
    op_ = kOps[choose_.Kind("call", names)];
    const std::vector<Handle> types = OrderedTypes(target);
    names.clear();
    for (const Handle type : types) names.emplace_back(BasicTypeOf(type).mpi_name);
    // Bytes give the odd sizes and alignments.
    const bool bytes = !IsAtomic(op_) && choose_.Flag("bytes");
    type_ = bytes ? kFirstBasicType : types[choose_.Kind("type", names, [&](int index) {
      return op_ != Op::kCompareAndSwap ||
             sim::CanCompareAndSwap(BasicTypeOf(types[index]).type_class);
    })];
    if (IsAtomic(op_) && op_ != Op::kCompareAndSwap) {
      names.clear();
      for (const Reduction reduction : kReductions) names.emplace_back(sim::Name(reduction));
      reduction_ = kReductions[choose_.Kind("operator", names, [&](int index) {
        return sim::IsDefinedOn(kReductions[index], BasicTypeOf(type_).type_class) &&
               !sim::IsExtension(kReductions[index], BasicTypeOf(type_)) &&
               (Fetches(op_) || kReductions[index] != Reduction::kNoOp);
      })];
    }
    has_request_ = passive() && !HasOneElement(op_) && choose_.Flag("request");
    per_epoch_ = choose_.Amount("operations", {1, 2, 3, 5});
    same_place_ = (IsAtomic(op_) || op_ == Op::kGet) && choose_.Flag("same place");
    flushes_ = passive() && choose_.Flag("flush_local");
    reads_back_ = passive() && !same_place_ && op_ != Op::kGet && choose_.Flag("read back");
    asserts_ = choose_.Flag("asserts");
  }

  void LayOutOperands() {
    const bool single = HasOneElement(op_);
    if (!single) {
      elements_ =
          std::min(choose_.Amount("elements", {1, 2, 3, 4, 5, 8, 15, 33, 130, 1025, 4098, 70001}),
                   kMostBytes / element().extent + 1);
    }
    const Shape buffer = single ? Shape::kPlain : ChooseShape(choose_, "origin type");
    const Shape place = single ? Shape::kPlain : ChooseShape(choose_, "target type");
    const Rank ranks = builder_.ranks();
    for (Rank rank = traffic_ == Traffic::kOneToOne ? ranks - 1 : 0; rank < ranks; ++rank) {
      const Rank target = traffic_ == Traffic::kRing     ? (rank + 1) % ranks
                          : traffic_ == Traffic::kToSelf ? rank
                                                         : 0;
      const Typed mine = LayOut(builder_, rank, buffer, type_, elements_);
      origins_.push_back(
          {rank, target, mine,
           place == buffer ? mine : LayOut(builder_, rank, place, type_, elements_)});
    }
    const Typed& first = origins_.front().place;
    const std::int64_t extent = element().extent;
    slot_ = (builder_.TypeOf(first.type).Select(0, first.count).end() + extent - 1) / extent;
    first_slot_ = choose_.Amount("displacement", {0, 1, 2, 3, 7, 1023});
    buffer_offset_ = choose_.Amount("buffer offset", {0, 1, 3, 5}) * element().alignment;
  }

  void CreateWindow() {
    const std::int64_t slots =
        same_place_ ? 1 : per_epoch_ * (traffic_ == Traffic::kAllToOne ? builder_.ranks() : 1);
    const std::int64_t elements = first_slot_ + slots * slot_;
    size_ = elements * element().extent;
    const bool own_memory = flavour_ == Flavour::kCreate || flavour_ == Flavour::kDynamic;
    const std::int64_t offset =
        own_memory ? choose_.Amount("window offset", {0, 1, 2, 3, 5, 9, 4095}) * element().alignment
                   : 0;
    unit_ =
        flavour_ == Flavour::kDynamic || choose_.Flag("unit of one byte") ? 1 : element().extent;
    guard_ = own_memory ? Builder::kGuard : 0;
    for (Rank rank = 0; rank < builder_.ranks() && own_memory; ++rank)
      base_ = builder_.Allocate(rank, size_, offset);
    if (!own_memory) base_ = builder_.AllocateInLibrary(size_);
    if (flavour_ == Flavour::kAllocMem)
      builder_.AddEverywhere({.op = Op::kAllocMem, .address = base_, .size = size_});
    window_ = builder_.NewHandle();
    constexpr Op kCreators[] = {Op::kWinCreate, Op::kWinAllocate, Op::kWinCreateDynamic,
                                Op::kWinAllocateShared, Op::kWinCreate};
    const bool dynamic = flavour_ == Flavour::kDynamic;
    builder_.AddEverywhere({.op = kCreators[static_cast<int>(flavour_)],
                            .object = kCommWorld,
                            .created = window_,
                            .address = dynamic ? 0 : base_,
                            .size = dynamic ? 0 : size_,
                            .unit = unit_,
                            .details = Share({.hints = Hints()})});
    if (dynamic)
      builder_.AddEverywhere(
          {.op = Op::kWinAttach, .object = window_, .address = base_, .size = size_});
    initial_ = Spread(element().Select(0, elements),
                      builder_.Values(type_, elements * element().size, reduction_));
    AtEachOwner({{.op = Op::kStore,
                  .object = window_,
                  .address = base_,
                  .size = std::ssize(initial_),
                  .details = Share({.data = initial_})},
                 Look(flag::kFresh)});
  }

  std::vector<std::pair<std::string, std::string>> Hints() {
    const std::pair<std::string, std::string> hints[] = {{},
                                                         {"accumulate_ordering", "none"},
                                                         {"accumulate_ops", "same_op"},
                                                         {"no_locks", "true"},
                                                         {"alloc_shared_noncontig", "true"},
                                                         {"same_size", "true"}};
    std::vector<std::string> names;
    for (const auto& hint : hints) names.push_back(hint.first);
    const int index = choose_.Kind(
        "hint", names, [&](int each) { return names[each] != "no_locks" || !passive(); });
    return index == 0 ? std::vector<std::pair<std::string, std::string>>()
                      : std::vector{hints[index]};
  }

  [[nodiscard]] Event Look(std::int64_t flags = 0) const {
    return {.op = Op::kHolds,
            .flags = flags,
            .object = window_,
            .address = base_ - guard_,
            .size = size_ + 2 * guard_};
  }

  [[nodiscard]] Event Sync(Op op, std::int64_t flags = 0, Rank target = 0) const {
    return {.op = op, .flags = flags, .object = window_, .peer = target};
  }

  // Each rank touches its own memory, in a way that is legal in either memory model.
  void AtEachOwner(const std::vector<Event>& events) {
    for (Rank rank = 0; rank < builder_.ranks(); ++rank) {
      if (passive()) builder_.Add(rank, Sync(Op::kWinLock, flag::kExclusive, rank));
      for (const Event& event : events) builder_.Add(rank, event);
      if (passive()) builder_.Add(rank, Sync(Op::kWinUnlock, 0, rank));
    }
    if (passive()) builder_.Barrier();
  }

  void Epoch(bool first, bool last) {
    if (mode_ == Mode::kFence) {
      builder_.AddEverywhere(Sync(Op::kWinFence, asserts_ && first ? flag::kNoPrecede : 0));
    }
    if (mode_ == Mode::kPostStart) Expose(Op::kWinPost);
    if (mode_ == Mode::kPostStart && asserts_) builder_.Barrier();
    for (const Origin& origin : origins_) Access(origin);
    if (mode_ == Mode::kFence) {
      builder_.AddEverywhere(Sync(Op::kWinFence, asserts_ && last ? flag::kNoSucceed : 0));
    }
    if (mode_ == Mode::kPostStart) Expose(Op::kWinWait);
    if (passive()) builder_.Barrier();
    AtEachOwner({Look()});
  }

  void Expose(Op op) {
    for (Rank rank = 0; rank < builder_.ranks(); ++rank) {
      Details origins;
      for (const Origin& origin : origins_) {
        if (origin.target == rank) origins.group.push_back(origin.rank);
      }
      if (origins.group.empty()) continue;
      Event event = Sync(op, op == Op::kWinPost && asserts_ ? flag::kNoCheck : 0);
      if (op == Op::kWinPost) event.details = Share(std::move(origins));
      builder_.Add(rank, std::move(event));
    }
  }

  void Access(const Origin& origin) {
    const auto add = [&](Event event) { builder_.Add(origin.rank, std::move(event)); };
    const std::int64_t nocheck = asserts_ && mode_ != Mode::kExclusiveLock ? flag::kNoCheck : 0;
    if (mode_ == Mode::kPostStart) {
      add({.op = Op::kWinStart,
           .flags = nocheck,
           .object = window_,
           .details = Share({.group = {origin.target}})});
    } else if (mode_ == Mode::kLockAll) {
      add(Sync(Op::kWinLockAll, nocheck));
    } else if (passive()) {
      add(Sync(Op::kWinLock, mode_ == Mode::kExclusiveLock ? flag::kExclusive : nocheck,
               origin.target));
    }
    for (std::int64_t number = 0; number < per_epoch_; ++number) Operate(origin, number);
    if (mode_ == Mode::kPostStart) {
      add(Sync(Op::kWinComplete));
    } else if (passive()) {
      add(mode_ == Mode::kLockAll ? Sync(Op::kWinUnlockAll)
                                  : Sync(Op::kWinUnlock, 0, origin.target));
    }
  }

  void Operate(const Origin& origin, std::int64_t number) {
    const auto add = [&](Event event) { builder_.Add(origin.rank, std::move(event)); };
    const auto buffer = [&] {
      return builder_.AllocateBuffer(origin.rank, origin.buffer.count, origin.buffer.type,
                                     buffer_offset_);
    };
    const std::int64_t slot =
        same_place_ ? 0 : number + (traffic_ == Traffic::kAllToOne ? origin.rank * per_epoch_ : 0);
    const std::int64_t byte = (first_slot_ + slot * slot_) * element().extent;
    const Event get{.op = Op::kGet,
                    .object = window_,
                    .peer = origin.target,
                    .address = buffer(),
                    .count = origin.buffer.count,
                    .type = origin.buffer.type,
                    .offset = flavour_ == Flavour::kDynamic ? base_ + byte : byte / unit_,
                    .target_count = origin.place.count,
                    .target_type = origin.place.type};
    Event call = get;
    call.op = op_;
    call.reduction = static_cast<std::int64_t>(reduction_);
    if (op_ != Op::kGet) AddOperands(call, byte);
    if (Fetches(op_) && op_ != Op::kGet) {
      call.result_address = buffer();
      call.result_count = call.count;
      call.result_type = call.type;
    }
    if (op_ == Op::kCompareAndSwap) call.compare_address = buffer();
    if (has_request_) {
      call.form = Form::kRequest;
      call.created = builder_.NewHandle();
    }
    add(call);
    if (has_request_) add({.op = Op::kWait, .object = call.created});
    if (flushes_) add(Sync(Op::kWinFlushLocal, 0, origin.target));
    if (has_request_ || flushes_) UseBuffers(origin, call);
    if (!reads_back_) return;
    add(Sync(Op::kWinFlush, 0, origin.target));
    Event again = get;
    again.address = buffer();
    add(again);
  }

  void AddOperands(Event& call, std::int64_t byte) {
    const std::string data = builder_.Values(type_, elements_ * element().size, reduction_);
    if (op_ != Op::kCompareAndSwap) {
      if (reduction_ != Reduction::kNoOp) call.details = Share({.data = data});
      return;
    }
    call.flags |= flag::kHasValue;
    std::memcpy(&call.value, data.data(), data.size());
    std::memcpy(&call.compare, &initial_[byte], data.size());
  }

  // They are the program's again, once the call is complete at the origin.
  void UseBuffers(const Origin& origin, const Event& call) {
    const ByteSet bytes = builder_.TypeOf(call.type).Select(0, call.count);
    const std::int64_t size = std::min<std::int64_t>(bytes.end() - bytes.begin(), 16);
    if (Fetches(op_)) {
      const std::int64_t result = op_ == Op::kGet ? call.address : call.result_address;
      builder_.Add(origin.rank, {.op = Op::kLoad, .address = result + bytes.begin(), .size = size});
    }
    if (op_ == Op::kGet) return;
    builder_.Add(origin.rank, {.op = Op::kStore,
                               .address = call.address + bytes.end() - size,
                               .size = size,
                               .details = Share({.data = std::string(size, '\0')})});
  }

  void FreeWindow() {
    if (flavour_ == Flavour::kDynamic) {
      builder_.AddEverywhere({.op = Op::kWinDetach, .object = window_, .address = base_});
    }
    builder_.AddEverywhere({.op = Op::kWinFree, .object = window_});
    if (flavour_ == Flavour::kAllocMem)
      builder_.AddEverywhere({.op = Op::kFreeMem, .address = base_});
  }

  Chooser& choose_;
  Builder builder_;
  Flavour flavour_;
  Mode mode_;
  Traffic traffic_;
  Op op_ = Op::kPut;
  Handle type_ = kNullHandle;
  Reduction reduction_ = Reduction::kNone;
  bool has_request_ = false;
  bool same_place_ = false;
  bool flushes_ = false;
  bool reads_back_ = false;
  bool asserts_ = false;
  std::int64_t per_epoch_ = 1;  // operations of each origin
  std::int64_t elements_ = 1;   // of each operation
  std::int64_t slot_ = 1;       // the elements that each spans at its target
  std::int64_t first_slot_ = 0;
  std::int64_t buffer_offset_ = 0;
  std::vector<Origin> origins_;

  Handle window_ = kNullHandle;
  std::int64_t base_ = 0;
  std::int64_t size_ = 0;
  std::int64_t unit_ = 1;
  std::int64_t guard_ = 0;
  std::string initial_;
};

}  // namespace

Program GenerateWindowProgram(const Target& target, Chooser& choose) {
  return WindowProgram(target, choose).Build();
}

}  // namespace rmacheck::conform
