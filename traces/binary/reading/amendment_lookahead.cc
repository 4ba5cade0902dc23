#include "traces/binary/reading/amendment_lookahead.h"

#include <algorithm>
#include <bit>

#include "traces/binary/reading/decoder.h"

namespace rmacheck::binary {
namespace {

constexpr std::size_t kDistantQuota = 4;

}  // namespace

AmendmentLookahead::AmendmentLookahead(const RankChunks& events, Rank rank,
                                       std::span<const SiteId> sites, std::size_t nearby_quota)
    : events_(events), rank_(rank), sites_(sites), nearby_quota_(nearby_quota) {
  for (std::size_t chunk = 0; chunk < events.chunks.size(); ++chunk) {
    const std::uint64_t oldest = events.chunks[chunk].header.oldest_far_amendment;
    if (oldest != kNoEvent) sources_.push_back({oldest, chunk});
  }
  std::ranges::make_heap(sources_, IsLater);
}

void AmendmentLookahead::Amendments::Add(std::uint64_t call, const Event& event) {
  list.push_back({call, event.op, event.form, event.site, values.size(), event.details});
  for (FieldSet left = kFieldsByOp[static_cast<int>(event.op)]; left != 0; left &= left - 1) {
    values.push_back(event.*kFields[std::countr_zero(left)]);
  }
}

void AmendmentLookahead::Amendments::Unpack(const Amendment& amendment, Event& event) const {
  // The fields of the call's own operation are all overwritten below, and the rest are zero.
  if (event.op != amendment.op) event = {.op = amendment.op, .rank = event.rank};
  event.form = amendment.form;
  event.site = amendment.site;
  event.details = amendment.details;
  const std::int64_t* value = &values[amendment.first_value];
  for (FieldSet left = kFieldsByOp[static_cast<int>(event.op)]; left != 0; left &= left - 1) {
    event.*kFields[std::countr_zero(left)] = *value++;
  }
  FillImpliedFields(event);
}

void AmendmentLookahead::Amend(std::uint64_t call, Event& event) {
  bool found = false;
  while (!sources_.empty() && sources_.front().next_call <= call) {
    Source& source = sources_.front();
    std::vector<Amendment>& kept = source.kept.list;
    if (kept.empty()) Visit(source, call);
    for (; !kept.empty() && kept.back().call <= call; kept.pop_back(), ++source.taken) {
      if (kept.back().call < call) continue;
      source.kept.Unpack(kept.back(), event);
      found = true;
    }
    source.next_call = kept.empty() ? source.unkept : kept.back().call;
    // Only a call that is amended many times over can exhaust a visit and still be the next.
    if (found) source.next_call = std::max(source.next_call, call + 1);
    Reposition();
  }
}

void AmendmentLookahead::Reposition() {
  // One chunk usually amends a run of calls, and stays on top.
  const auto children =
      std::span(sources_).subspan(1, std::min<std::size_t>(sources_.size() - 1, 2));
  const std::uint64_t next_call = sources_.front().next_call;
  if (next_call != kNoEvent && std::ranges::all_of(children, [&](const Source& child) {
        return child.next_call >= next_call;
      }))
    return;
  sources_.front().next_call = 0;  // pop_heap must be given a heap
  std::ranges::pop_heap(sources_, IsLater);
  sources_.back().next_call = next_call;
  if (next_call == kNoEvent) {
    spare_ = std::move(sources_.back().kept);
    sources_.pop_back();
  } else {
    std::ranges::push_heap(sources_, IsLater);
  }
}

void AmendmentLookahead::Visit(Source& source, std::uint64_t from_call) {
  // Reused, since fresh memory for each visit would cost more in page faults than the decoding.
  thread_local Amendments seen;
  Collect(source.chunk, from_call, seen);
  const bool nearby = source.chunk == 0 || events_.chunks[source.chunk - 1].first_call <= from_call;
  const std::size_t quota = std::max(3 * source.taken, nearby ? nearby_quota_ : kDistantQuota);

  std::span<Amendment> oldest = seen.list;
  source.unkept = kNoEvent;
  if (oldest.size() > quota) {
    std::ranges::nth_element(oldest, oldest.begin() + quota, {}, &Amendment::call);
    source.unkept = oldest[quota].call;
    oldest = oldest.first(quota);
  }
  if (!std::ranges::is_sorted(oldest, {}, &Amendment::call)) {
    std::ranges::sort(oldest, {}, &Amendment::call);
  }
  Amendments& kept = source.kept = std::exchange(spare_, {});
  kept.values.clear();
  for (auto latest = oldest.rbegin(); latest != oldest.rend(); ++latest) {
    Amendment& amendment = *latest;
    const auto values =
        seen.values.begin() + std::exchange(amendment.first_value, kept.values.size());
    kept.values.insert(kept.values.end(), values,
                       values + std::popcount(kFieldsByOp[static_cast<int>(amendment.op)]));
    kept.list.push_back(std::move(amendment));
  }
}

void AmendmentLookahead::Collect(std::size_t chunk, std::uint64_t from_call,
                                 Amendments& amendments) const {
  amendments.list.clear();
  amendments.values.clear();
  try {
    const std::string payload = events_.Load(chunk);
    Decoder decoder(rank_, sites_);
    decoder.Start(payload);
    std::uint64_t calls = events_.chunks[chunk].first_call;
    Event event;
    for (Record record; (record = decoder.Next(event)).kind != Record::Kind::kEndOfChunk;) {
      calls += record.kind == Record::Kind::kCall || record.kind == Record::Kind::kPromisedCall;
      if (record.distance > kNearDistance && record.distance <= calls &&
          calls - record.distance >= from_call) {
        amendments.Add(calls - record.distance, event);
      }
    }
  } catch (const Damage&) {
    // The reader cuts the rank when it reaches this chunk, before any call that needs the rest.
  }
}

}  // namespace rmacheck::binary
