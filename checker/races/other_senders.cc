#include "checker/races/other_senders.h"

namespace rmacheck {

void OtherSenders::Entering(const Event& event, const TraceInfo& info) {
  if (event.source != kAny) return;
  const Rank process = info.ProcessOf(event.rank);
  const sim::CallInstance place{
      .rank = event.rank, .site = event.site, .op = event.op, .process = process};
  receivers_.try_emplace(process, Receiver{.first_wildcard = place});
}

void OtherSenders::Matched(const sim::Send& send, const sim::Receive& receive) {
  const auto found = receivers_.find(receive.place.process);
  if (contested_ || found == receivers_.end()) return;
  Receiver& receiver = found->second;
  if (receiver.sender.value_or(send.place.process) != send.place.process)
    contested_ = receiver.first_wildcard;
  receiver.sender = send.place.process;
}

std::optional<Gap> OtherSenders::gap() const {
  if (!contested_) return std::nullopt;
  return Gap{.what = kOtherSenders, .place = contested_};
}

}  // namespace rmacheck
