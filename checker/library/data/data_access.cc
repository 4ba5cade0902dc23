#include "checker/library/data/data_access.h"
#include "sim/rma/atomics.h"
#include "sim/rma/elements.h"

namespace rmacheck::bytes {
namespace {

constexpr std::int64_t kLargestOffset = std::int64_t{1} << 61;

bool IsSane(std::int64_t offset) { return offset >= 0 && offset < kLargestOffset; }

}  // namespace

Payload::Payload(std::int64_t value) : small_size_(kMaxValueBytes) {
  for (char& byte : small_) byte = static_cast<char>(std::exchange(value, value >> 8));
}

std::string_view Payload::At(std::int64_t position, std::int64_t length) const {
  if (position < skipped_ || position + length > kept().end) return {};
  return all().substr(position - skipped_, length);
}

Payloads PayloadsOf(const Event& event) {
  const auto payload = [&](const std::string& bytes, std::int64_t has_value, std::int64_t value) {
    if (!bytes.empty() && IsSane(event.skipped))
      return Payload({event.details, &bytes}, event.skipped);
    return event.Has(has_value) ? Payload(value) : Payload();
  };
  Payloads payloads{.sent = payload(event.more().data, flag::kHasValue, event.value),
                    .got = payload(event.more().result, flag::kHasFetched, event.fetched),
                    .source = event.address};
  if (event.op == Op::kLoad) std::swap(payloads.sent, payloads.got);
  if (event.op == Op::kCompareAndSwap && event.Has(flag::kHasValue)) {
    payloads.compare = Payload(event.compare);
  }
  return event.Has(flag::kFailed) ? Payloads() : payloads;
}

std::vector<std::pair<std::int64_t, std::string_view>> RunsOf(const Event& look) {
  const Details& details = look.more();
  std::vector<std::pair<std::int64_t, std::string_view>> runs;
  if (!IsSane(look.address) || !IsSane(look.size)) return runs;
  std::string_view rest = details.data;
  for (std::size_t run = 0; !rest.empty(); ++run) {
    const std::int64_t offset = run < details.displacements.size() ? details.displacements[run] : 0;
    const std::int64_t length =
        run < details.lengths.size() ? details.lengths[run] : std::ssize(rest);
    if (offset < 0 || length < 0 || length > std::ssize(rest) || offset > look.size - length) break;
    if (length > 0) runs.emplace_back(look.address + offset, rest.substr(0, length));
    rest.remove_prefix(length);
  }
  return runs;
}

bool Precedes(const DataAccess& a, const DataAccess& b) {
  if (&a == &b) return false;
  if (b.past().Forces(a.completed)) return true;
  const bool in_order = a.place.rank == b.place.rank && a.place.index < b.place.index;
  if (a.kind.role == sim::Role::kFileData || a.kind.role == sim::Role::kFileResize) {
    return in_order && a.completed_early &&
           a.completed_early.tick < sim::EnterTick(b.place.index) &&
           (!a.writes() || a.kind.object == b.kind.object);
  }
  const bool atomics = a.kind.Has(sim::trait::kAtomic) && b.kind.Has(sim::trait::kAtomic) &&
                       a.kind.object == b.kind.object;
  if ((atomics || !a.writes()) && b.past().Forces(a.completed_early)) return true;
  return in_order && a.kind.basic_type == b.kind.basic_type &&
         sim::AreAppliedInOrder(a.place.op, a.kind, b.place.op, b.kind);
}

bool Apply(Op op, const sim::AccessKind& kind, std::string_view operand, std::string_view compare,
           std::string& value) {
  bool computed = true;
  const auto reduce = [&]() -> std::string_view {
    computed = sim::Combine(kind.reduction, kind.basic_type, value, operand);
    return value;
  };
  const Op applied = kind.role == sim::Role::kTarget ? op : Op::kPut;
  if (const auto updated = sim::Update(
          applied, kind.reduction, operand, [&] { return value == compare; }, reduce))
    value = *updated;
  return computed;
}

Completions::Waiting& Completions::On(sim::CompletionGroup completion) {
  if (completion >= std::ssize(groups_)) groups_.resize(completion + 1);
  return groups_[completion];
}

void Completions::Await(const std::shared_ptr<DataAccess>& access, const sim::Access& begun) {
  access->completed = {};
  if (begun.completion == sim::kNoCompletion) return;
  std::vector<std::shared_ptr<DataAccess>>& full = On(begun.completion).full;
  if (!full.empty() && full.back() == access) return;
  full.push_back(access);
  ++access->open_completions;
  if (begun.early_completion != sim::kNoCompletion && begun.place.SameCall(access->place)) {
    On(begun.early_completion).early.push_back(access);
  }
}

void Completions::Complete(sim::CompletionGroup completion, sim::Stamp when) {
  if (completion == sim::kNoCompletion) return;
  Waiting& waiting = On(completion);
  for (const std::shared_ptr<DataAccess>& access : waiting.full) {
    if (--access->open_completions != 0) continue;
    access->completed = when;
    std::shared_ptr<sim::Tick>& untold = untold_[when.rank];
    if (untold == nullptr) untold = std::make_shared<sim::Tick>();
    access->told = untold;
  }
  for (const std::shared_ptr<DataAccess>& access : waiting.early) access->completed_early = when;
  waiting.full.clear();
  waiting.early.clear();
}

void Completions::Tell(sim::Stamp when) {
  if (const auto untold = untold_.extract(when.rank)) *untold.mapped() = when.tick;
}

}  // namespace rmacheck::bytes
