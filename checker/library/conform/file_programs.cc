// Programs of one file, to which the ranks write blocks, or from which they read them.
#include <algorithm>

#include "checker/library/conform/shapes.h"
#include "traces/basic_type.h"

namespace rmacheck::conform {
namespace {

enum class Pointer : std::uint8_t { kExplicit, kIndividual, kOrdered };

constexpr const char* kPath = "conform.dat";
// A multiple of the usual stripe sizes.
constexpr std::int64_t kLargeStripe = 1 << 20;
constexpr std::int64_t kMargin = 8;
constexpr std::int64_t kMostCycles = 256;

class FileProgram {
 public:
  FileProgram(const Target& target, Chooser& choose)
      : choose_(choose),
        builder_(target.ranks),
        ranks_(target.ranks),
        file_(builder_.NewHandle()) {}

  Program Build() && {
    ChooseCall();
    ChoosePattern();
    ChooseHints();
    ChooseStart();
    Open();
    for (Rank rank = 0; rank < ranks_; ++rank) views_.push_back(View(rank));
    for (Rank rank = 0; rank < ranks_; ++rank) builder_.Add(rank, views_[rank]);
    if (choose_.Flag("atomic mode")) {
      builder_.AddEverywhere(
          {.op = Op::kFileSetAtomicity, .flags = flag::kAtomic, .object = file_});
    }
    for (std::int64_t call = 0; call < calls_; ++call) AccessEverywhere(call, op_, form_);
    if (!reads_ && pointer_ != Pointer::kOrdered && choose_.Flag("read back")) ReadBack();
    builder_.AddEverywhere({.op = Op::kFileClose, .object = file_});
    builder_.Barrier();
    builder_.Add(0, Look(0, {}));
    builder_.FreeTypes();
    return std::move(builder_).Take();
  }

 private:
  // Most programs make blocking collective writes, which is where libraries do the most.
  void ChooseCall() {
    pointer_ = choose_.Flag("shared pointer")                             ? Pointer::kOrdered
               : choose_.Kind("pointer", {"explicit", "individual"}) == 0 ? Pointer::kExplicit
                                                                          : Pointer::kIndividual;
    reads_ = choose_.Flag("read");
    const bool collective = pointer_ == Pointer::kOrdered || !choose_.Flag("independent");
    constexpr Op kOps[2][5] = {{Op::kFileWriteAt, Op::kFileWrite, Op::kFileWriteAtAll,
                                Op::kFileWriteAll, Op::kFileWriteOrdered},
                               {Op::kFileReadAt, Op::kFileRead, Op::kFileReadAtAll,
                                Op::kFileReadAll, Op::kFileReadOrdered}};
    op_ = kOps[reads_ ? 1 : 0][static_cast<int>(pointer_) + (collective ? 2 : 0)];
    if (choose_.Flag("nonblocking")) {
      constexpr Form kForms[] = {Form::kRequest, Form::kSplitBegin};
      form_ = kForms[choose_.Kind("form", {"request", "split"},
                                  [&](int index) { return HasForm(op_, kForms[index]); })];
    }
    calls_ = choose_.Amount("calls", {1, 2, 3});
    idle_ = ranks_ > 1 && choose_.Flag("one rank idle")
                ? choose_.Kind("idle rank", {"first", "last"}) * (ranks_ - 1)
                : -1;
    source_ = choose_.Flag("buffer type") ? ChooseShape(choose_, "shape") : Shape::kPlain;
  }

  // In etypes.
  void ChoosePattern() {
    etype_ = choose_.Flag("etype int") ? *FindBasicType("int") : kFirstBasicType;
    unit_ = BasicTypeOf(etype_).size;
    block_ = choose_.Amount("block", {1, 2, 3, 4, 7, 16, 100, 1001});
    blocks_ = choose_.Amount("blocks", {1, 2, 3, 5, 17, 64});
    const std::int64_t gap = choose_.Amount("gap", {0, 1, 2, 5, 64});
    const bool one_view = pointer_ == Pointer::kOrdered;
    const bool side_by_side = !one_view && choose_.Flag("not interleaved");
    stride_ = (side_by_side || one_view ? 1 : ranks_) * block_ + gap;
    spacing_ = one_view ? 0 : side_by_side ? blocks_ * stride_ : block_;
    tile_ = blocks_ * stride_ * (side_by_side ? ranks_ : 1);
    const std::int64_t last = one_view ? (ranks_ - (idle_ < 0 ? 1 : 2)) * tile_ * calls_
                                       : (ranks_ - (idle_ == ranks_ - 1 ? 2 : 1)) * spacing_;
    span_ = ((calls_ - 1) * tile_ + last + (blocks_ - 1) * stride_ + block_) * unit_;
    filetype_ = choose_.Kind("filetype", {"vector", "indexed", "subarray"});
  }

  void ChooseHints() {
    const auto add = [&](const char* key, const std::string& value) {
      if (value != "0" && !value.empty()) hints_.emplace_back(key, value);
    };
    const auto add_kind = [&](const char* key, const std::vector<std::string>& values) {
      add(key, values[choose_.Kind(key, values)]);
    };
    const auto at_least = [&](std::int64_t size) {
      while (size > 0 && size * kMostCycles < span_) size *= 2;
      return size;
    };
    stripe_ = at_least(choose_.Amount("striping_unit", {0, 8, 16, 64, 4096, 65536}));
    add("striping_unit", std::to_string(stripe_));
    const std::int64_t stripes = choose_.Amount("stripes in cb_buffer_size", {0, 1, 2, 4});
    add("cb_buffer_size", std::to_string(stripes * (stripe_ > 0 ? stripe_ : kLargeStripe)));
    const int aggregators = choose_.Kind("aggregators", {"", "all", "one"});
    const std::string count = aggregators == 0 ? "" : std::to_string(aggregators == 1 ? ranks_ : 1);
    add("cb_nodes", count);
    add("striping_factor", count);
    add("cb_config_list", aggregators == 1 ? "*:*" : "");
    add_kind(reads_ ? "romio_cb_read" : "romio_cb_write", {"", "enable"});
    add_kind(reads_ ? "romio_read_aggmethod" : "romio_write_aggmethod", {"", "1", "2"});
    if (choose_.Flag("no data sieving"))
      add(reads_ ? "romio_ds_read" : "romio_ds_write", "disable");
  }

  void ChooseStart() {
    const std::int64_t stripe = stripe_ > 0 ? stripe_ : kLargeStripe;
    const std::int64_t edge = (span_ / stripe + 1) * stripe;
    const std::int64_t starts[] = {0, edge + 1 - span_, stripe - 1, edge - span_, 3};
    start_ =
        starts[choose_.Kind("stripe edge", {"none", "one byte before the end",
                                            "one byte after the start", "at the end", "anywhere"})];
  }

  [[nodiscard]] Event Look(std::int64_t flags, std::string data) const {
    const std::int64_t begin = std::max<std::int64_t>(0, start_ - kMargin);
    const std::int64_t end = start_ + span_ + kMargin;
    if (data.size() == 1) data.resize(end - begin, data[0]);
    return {.op = Op::kFileHolds,
            .flags = flags,
            .object = file_,
            .size = end,
            .details = Share({.text = kPath,
                              .lengths = {end - begin},
                              .displacements = {begin},
                              .data = std::move(data)})};
  }

  void Open() {
    std::int64_t size = 0;
    if (reads_ || !choose_.Flag("new file")) {
      const std::int64_t length = Look(0, {}).more().lengths[0];
      const Event before =
          Look(flag::kEntering, reads_ ? builder_.Values(kNullHandle, length) : ".");
      size = before.size;
      builder_.Add(0, before);
      builder_.Barrier();
    }
    builder_.AddEverywhere({.op = Op::kFileOpen,
                            .flags = flag::kCreate,
                            .object = kCommWorld,
                            .created = file_,
                            .size = size,
                            .details = Share({.text = kPath, .hints = hints_})});
  }

  Event View(Rank rank) {
    Event blocks{.op = Op::kTypeVector,
                 .count = blocks_,
                 .type = etype_,
                 .block_length = block_,
                 .stride = stride_};
    if (filetype_ == 1) {
      Details list{.lengths = std::vector(blocks_, block_)};
      for (std::int64_t block = 0; block < blocks_; ++block)
        list.displacements.push_back(block * stride_);
      blocks = {.op = Op::kTypeIndexed, .type = etype_, .details = Share(std::move(list))};
    } else if (filetype_ == 2) {
      blocks = {.op = Op::kTypeSubarray,
                .type = etype_,
                .details = Share({.lengths = {blocks_, block_},
                                  .displacements = {0, 0},
                                  .sizes = {blocks_, stride_}})};
    }
    Handle filetype = builder_.DefineType(rank, std::move(blocks));
    if (calls_ > 1 || pointer_ != Pointer::kExplicit) {
      filetype = builder_.DefineType(
          rank, {.op = Op::kTypeResized, .type = filetype, .size = tile_ * unit_});
    }
    return {.op = Op::kFileSetView,
            .object = file_,
            .type = etype_,
            .offset = start_ + rank * spacing_ * unit_,
            .target_type = filetype,
            .details = Share({.text = "native"})};
  }

  void AccessEverywhere(std::int64_t call, Op op, Form form) {
    const std::int64_t elements = blocks_ * block_;
    std::vector<Event> accesses;
    for (Rank rank = 0; rank < ranks_; ++rank) {
      const Typed buffer =
          rank == idle_ ? Typed{0, etype_} : LayOut(builder_, rank, source_, etype_, elements);
      accesses.push_back(
          {.op = op,
           .form = form,
           .object = file_,
           .created = form == Form::kRequest ? builder_.NewHandle() : kNullHandle,
           .address = builder_.AllocateBuffer(rank, buffer.count, buffer.type),
           .count = buffer.count,
           .type = buffer.type,
           .offset = HasExplicitOffset(op) ? call * elements : 0,
           .details =
               Share({.data = builder_.Values(
                          kNullHandle, WritesFile(op) && rank != idle_ ? elements * unit_ : 0)})});
    }
    for (Rank rank = 0; rank < ranks_; ++rank) builder_.Add(rank, accesses[rank]);
    for (Rank rank = 0; rank < ranks_; ++rank) {
      if (form == Form::kRequest)
        builder_.Add(rank, {.op = Op::kWait, .object = accesses[rank].created});
      if (form == Form::kSplitBegin)
        builder_.Add(rank, {.op = op, .form = Form::kSplitEnd, .object = file_});
    }
  }

  // Each rank reads what the next one wrote.
  void ReadBack() {
    builder_.AddEverywhere({.op = Op::kFileSync, .object = file_});
    builder_.Barrier();
    builder_.AddEverywhere({.op = Op::kFileSync, .object = file_});
    for (Rank rank = 0; rank < ranks_; ++rank) {
      Event view = views_[rank];
      view.offset = views_[(rank + 1) % ranks_].offset;
      builder_.Add(rank, std::move(view));
    }
    AccessEverywhere(0, Op::kFileReadAtAll, Form::kPlain);
  }

  Chooser& choose_;
  Builder builder_;
  Rank ranks_;
  Handle file_;
  Op op_ = Op::kFileWriteAtAll;
  Form form_ = Form::kPlain;
  Pointer pointer_ = Pointer::kExplicit;
  bool reads_ = false;
  std::int64_t calls_ = 1;
  Rank idle_ = -1;
  Shape source_ = Shape::kPlain;

  Handle etype_ = kFirstBasicType;
  std::int64_t unit_ = 1;
  std::int64_t block_ = 1;
  std::int64_t blocks_ = 1;   // of each call
  std::int64_t stride_ = 1;   // between a rank's blocks
  std::int64_t spacing_ = 1;  // between the ranks
  std::int64_t tile_ = 1;     // between the calls
  int filetype_ = 0;
  std::int64_t stripe_ = 0;
  std::int64_t start_ = 0;  // in bytes
  std::int64_t span_ = 0;   // likewise
  std::vector<std::pair<std::string, std::string>> hints_;
  std::vector<Event> views_;
};

}  // namespace

Program GenerateFileProgram(const Target& target, Chooser& choose) {
  return FileProgram(target, choose).Build();
}

}  // namespace rmacheck::conform
