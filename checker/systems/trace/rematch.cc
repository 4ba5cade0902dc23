#include "checker/systems/trace/rematch.h"

#include <algorithm>

namespace rmacheck {
namespace {

template <typename Value>
const Value* Find(const Outcomes::ByCall<Value>& values, const sim::CallInstance& call) {
  const auto found = values.find({call.rank, call.index});
  return found == values.end() ? nullptr : &found->second;
}

}  // namespace

Rematcher::Rematcher(const TraceSlice& slice, const Outcomes& outcomes) : outcomes_(outcomes) {
  const sim::State& start = slice.start->state();
  const auto add = [&](const sim::Send& send) {
    sends_[{send.envelope.context, send.envelope.destination, send.envelope.source, 0}].push_back(
        &send);
  };
  for (const auto& [id, message] : start.messages.live) {
    if (message.send && !message.receive) add(*message.send);
  }
  for (const auto& [envelope, id] : start.messages.unsent) ++first_claims_[envelope];
  for (const auto calls : {slice.calls, std::span<const RecordedCall>(slice.unfinished)}) {
    for (const RecordedCall& call : calls) {
      const sim::Send* send = Find(outcomes.sends, call.place);
      if (send != nullptr && call.place.serial >= start.calls) add(*send);
    }
  }
}

const sim::Receive* Rematcher::Ambiguous(const sim::CallInstance& call) const {
  const sim::Receive* receive = Find(outcomes_.receives, call);
  const bool matched = Find(outcomes_.matches, call) != nullptr;
  return receive != nullptr && receive->ambiguous_payload && matched ? receive : nullptr;
}

std::vector<const sim::Send*> Rematcher::Choices(const sim::Receive& receive,
                                                 const Claims& claims) const {
  const sim::Envelope& pattern = receive.pattern;
  std::vector<const sim::Send*> choices;
  bool any_left = false;
  for (auto entry = sends_.lower_bound({pattern.context, pattern.destination, 0, 0});
       entry != sends_.end() && entry->first.context == pattern.context &&
       entry->first.destination == pattern.destination;
       ++entry) {
    // Messages do not overtake, so each sender offers only its first that is left.
    Claims passed;
    const auto first = std::ranges::find_if(entry->second, [&](const sim::Send* send) {
      const auto claimed = claims.find(send->envelope);
      return send->envelope.Fits(pattern) &&
             (claimed == claims.end() || ++passed[send->envelope] > claimed->second);
    });
    if (first == entry->second.end()) continue;
    any_left = true;
    if (LooksTheSame(**first, receive)) choices.push_back(*first);
  }
  const sim::Send* recorded = Find(outcomes_.matches, receive.place);
  // Other receives have taken all its messages, so it waits in vain, which may be a deadlock.
  if (!any_left) return {recorded};
  std::stable_partition(choices.begin(), choices.end(), [&](const sim::Send* choice) {
    return choice->envelope == recorded->envelope;
  });
  return choices;
}

void Rematcher::ClaimAsRecorded(const sim::CallInstance& call, Claims& claims) const {
  if (const sim::Send* send = Find(outcomes_.matches, call)) ++claims[send->envelope];
}

bool Rematcher::LooksTheSame(const sim::Send& send, const sim::Receive& receive) const {
  const sim::Send* recorded = Find(outcomes_.matches, receive.place);
  return recorded == nullptr || recorded->place.SameCall(send.place) ||
         (send.payload && send.payload == recorded->payload);
}

}  // namespace rmacheck
