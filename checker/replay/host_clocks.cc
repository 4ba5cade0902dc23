#include "checker/replay/host_clocks.h"

#include <algorithm>
#include <limits>
#include <map>
#include <string_view>

namespace rmacheck::replay {
namespace {

// So far from the limits that no sum of two overflows, whatever a trace says.
std::int64_t Bounded(std::int64_t time) {
  return std::clamp<std::int64_t>(time, 0, std::numeric_limits<std::int64_t>::max() / 2);
}

}  // namespace

HostClocks::HostClocks(const TraceInfo& info) {
  if (std::ssize(info.hosts) != info.ranks) return;
  std::map<std::string_view, std::size_t> numbers;
  for (const std::string& host : info.hosts)
    hosts_.push_back(numbers.try_emplace(host, numbers.size()).first->second);
  for (const Thread& thread : info.threads) hosts_.push_back(hosts_[thread.process]);
  offsets_.resize(numbers.size());
}

std::int64_t HostClocks::Shifted(Rank actor, std::int64_t time) const {
  return Bounded(Bounded(time) + offsets_[hosts_[actor]]);
}

void HostClocks::Compare(const Event& blocked, const Event& entered, std::int64_t since) {
  // Who holds a lock is only the machine's guess, so other calls prove nothing.
  const bool together = blocked.op == entered.op && (FamilyOf(blocked.op) == Family::kCollective ||
                                                     blocked.op == Op::kWinFence);
  const bool answered = (blocked.op == Op::kRecv && FamilyOf(entered.op) == Family::kMessage) ||
                        (blocked.op == Op::kWinWait && entered.op == Op::kWinComplete);
  const std::int64_t returned = Common(blocked.rank, blocked.returned);
  if (!(together || answered) || hosts_[blocked.rank] == hosts_[entered.rank] || returned == 0 ||
      returned >= since) {
    return;
  }
  // The two return at about the same time, however long either has waited.
  const std::int64_t due = std::max(since, Common(entered.rank, entered.returned));
  std::int64_t& offset = offsets_[hosts_[blocked.rank]];
  offset = Bounded(offset + Bounded(due) - returned);
}

}  // namespace rmacheck::replay
