#include "recorder/mpi/steering/operations.h"

#include <sys/mman.h>

#include "recorder/steering/channel.h"

namespace rmacheck::recorder {
namespace {

constexpr int kOrigin = 0;
constexpr int kOriginType = 2;

// The target's is the last.
std::vector<int> PositionsOfTypes(Op op) {
  if (op == Op::kFetchAndOp) return {2};
  if (op == Op::kCompareAndSwap) return {3};
  return op == Op::kGetAccumulate ? std::vector{2, 5, 9} : std::vector{2, 6};
}

// The first byte and the end of `count` elements.
std::pair<std::int64_t, std::int64_t> Reach(std::int64_t count, MPI_Datatype type) {
  if (count <= 0 || type == MPI_DATATYPE_NULL) return {0, 0};
  const Layout layout = Layout::Of(type);
  if (layout.size == 0) return {0, 0};
  const std::int64_t last = (count - 1) * layout.extent;
  return {layout.true_lower_bound + std::min<std::int64_t>(last, 0),
          layout.true_lower_bound + layout.true_extent + std::max<std::int64_t>(last, 0)};
}

}  // namespace

std::vector<std::int64_t> DeferredOperations::Add(std::int64_t id, const Call& call,
                                                  const Invocation& real) {
  const Event& event = call.event;
  operations_[id] = {.invocation = real,
                     .row = &call.row,
                     .target = static_cast<int>(event.peer),
                     .count = event.count};
  if (event.reduction == static_cast<std::int64_t>(Reduction::kNoOp) &&
      event.op == Op::kGetAccumulate) {
    // MPI ignores it, so it need not be a datatype at all.
    operations_[id].invocation.arguments[kOriginType] = ToWord(MPI_BYTE);
  }
  const auto [begin, end] =
      Reach(event.target_count, call.Argument<MPI_Datatype>(PositionsOfTypes(event.op).back()));
  return {begin, end};
}

void DeferredOperations::KeepDatatypes(std::int64_t id) {
  const auto found = operations_.find(id);
  if (found == operations_.end()) return;
  Operation& operation = found->second;
  // These two take only predefined types.
  if (HasOneElement(operation.row->op)) return;
  for (const int position : PositionsOfTypes(operation.row->op)) {
    Word& type = operation.invocation.arguments[position];
    type = ToWord(operation.types.emplace_back(FromWord<MPI_Datatype>(type)).get());
  }
}

void DeferredOperations::CopyOrigins() {
  for (auto each = operations_.upper_bound(copied_); each != operations_.end(); ++each) {
    auto& [id, operation] = *each;
    copied_ = id;
    if (Fetches(operation.row->op)) continue;
    Word* const arguments = operation.invocation.arguments;
    const auto type = FromWord<MPI_Datatype>(arguments[kOriginType]);
    const auto [begin, end] = Reach(operation.count, type);
    if (begin == end) continue;
    // The copy has the layout of the original, whose holes cost nothing.
    const std::size_t size = end - begin;
    void* const copy = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED) GiveUp("there is no room to copy an operation's buffer");
    operation.origin = {copy, [size](void* copy) { munmap(copy, size); }};
    const Packed packed(FromWord<void*>(arguments[kOrigin]), operation.count, type);
    arguments[kOrigin] = ToWord(copy) - begin;
    int position = 0;
    PMPI(Unpack)
    (packed.bytes.get(), packed.size, &position, FromWord<void*>(arguments[kOrigin]),
     SmallCount(operation.count), type, MPI_COMM_WORLD);
  }
}

void DeferredOperations::Make(std::int64_t id, bool flush) {
  auto node = operations_.extract(id);
  if (node.empty()) return;
  Operation& operation = node.mapped();
  const Row& row = *operation.row;
  const bool has_request = row.form == Form::kRequest;
  Word* const last = operation.invocation.arguments + row.arity - 1;
  MPI_Request request = MPI_REQUEST_NULL;
  if (has_request) *last = ToWord(&request);
  Require(operation.invocation.Forward(), row.name);
  if (flush) {
    const auto window = FromWord<MPI_Win>(has_request ? last[-1] : *last);
    Require(PMPI(Win_flush)(operation.target, window), "MPI_Win_flush");
  } else if (operation.origin) {
    // Nothing tells when the library is done with the copy.
    static auto& in_use = *new std::vector<std::shared_ptr<void>>;
    in_use.push_back(std::move(operation.origin));
  }
  if (has_request) PMPI(Wait)(&request, MPI_STATUS_IGNORE);
}

}  // namespace rmacheck::recorder
