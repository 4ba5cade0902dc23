#include "checker/library/data/data_access.h"
#include "sim/rma/atomics.h"
#include "sim/rma/elements.h"

#include <algorithm>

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

Cargo CargoOf(const Event& event) {
  const auto payload = [&](const std::string& bytes, std::int64_t has_value, std::int64_t value) {
    if (!bytes.empty() && IsSane(event.tag)) return Payload({event.details, &bytes}, event.tag);
    return event.Has(has_value) ? Payload(value) : Payload();
  };
  Cargo cargo{.sent = payload(event.more().data, flag::kHasValue, event.value),
              .got = payload(event.more().result, flag::kHasFetched, event.fetched),
              .source = event.address};
  if (event.op == Op::kLoad) std::swap(cargo.sent, cargo.got);
  if (event.op == Op::kCompareAndSwap && event.Has(flag::kHasValue)) {
    cargo.compare = Payload(event.compare);
  }
  return event.Has(flag::kFailed) ? Cargo() : cargo;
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

bool Precedes(const Touch& a, const Touch& b) {
  if (&a == &b) return false;
  if (b.past().Forces(a.completed)) return true;
  const bool in_order = a.place.rank == b.place.rank && a.place.index < b.place.index;
  if (a.manner.role == sim::Role::kFileData || a.manner.role == sim::Role::kFileResize) {
    return in_order && a.completed_early &&
           a.completed_early.tick < sim::EnterTick(b.place.index) &&
           (!a.writes() || a.manner.object == b.manner.object);
  }
  const bool atomics = a.manner.Has(sim::trait::kAtomic) && b.manner.Has(sim::trait::kAtomic) &&
                       a.manner.object == b.manner.object;
  if ((atomics || !a.writes()) && b.past().Forces(a.completed_early)) return true;
  return in_order && a.manner.basic_type == b.manner.basic_type &&
         sim::AreAppliedInOrder(a.place.op, a.manner, b.place.op, b.manner);
}

bool Apply(Op op, const sim::Manner& manner, std::string_view operand, std::string_view compare,
           std::string& value) {
  bool computed = true;
  const auto reduce = [&]() -> std::string_view {
    computed = sim::Combine(manner.reduction, manner.basic_type, value, operand);
    return value;
  };
  const Op applied = manner.role == sim::Role::kTarget ? op : Op::kPut;
  if (const auto updated = sim::Update(
          applied, manner.reduction, operand, [&] { return value == compare; }, reduce))
    value = *updated;
  return computed;
}

Completions::Waiting& Completions::On(sim::Channel channel) {
  if (channel >= std::ssize(channels_)) channels_.resize(channel + 1);
  return channels_[channel];
}

void Completions::Await(const std::shared_ptr<Touch>& touch, const sim::Access& access) {
  touch->completed = {};
  if (access.channel == sim::kNoChannel) return;
  std::vector<std::shared_ptr<Touch>>& full = On(access.channel).full;
  if (!full.empty() && full.back() == touch) return;
  full.push_back(touch);
  ++touch->open_channels;
  if (access.early_channel != sim::kNoChannel && access.place.SameCall(touch->place)) {
    On(access.early_channel).early.push_back(touch);
  }
}

void Completions::Complete(sim::Channel channel, sim::Stamp when) {
  if (channel == sim::kNoChannel) return;
  Waiting& waiting = On(channel);
  for (const std::shared_ptr<Touch>& touch : waiting.full) {
    if (--touch->open_channels == 0) touch->completed = when;
  }
  for (const std::shared_ptr<Touch>& touch : waiting.early) touch->completed_early = when;
  waiting.full.clear();
  waiting.early.clear();
}

}  // namespace rmacheck::bytes
