#include "checker/systems/program/polls.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "sim/messages/requests.h"
#include "sim/rma/active_target.h"

namespace rmacheck::steering {

bool Poll::Is(const Message& call) {
  const Op op = call.event.op;
  return call.manner != Manner::kPlain || IsAnyOf(op, {Op::kProbe, Op::kMprobe, Op::kWinTest});
}

bool Poll::Tests() const {
  return Probes() ? call_.event.form == Form::kRequest
                  : IsAnyOf(call_.event.op, {Op::kTest, Op::kRequestGetStatus, Op::kWinTest});
}

// MPI promises only that a test succeeds in the end. But programs count on these, and every library
// obliges: a message to or from MPI_PROC_NULL, and a receive whose MPI_Ssend is known to have
// ended.
bool Poll::IsKnownToBeComplete(Handle handle) const {
  const sim::Object* request = shadow_.Find(call_.event.rank, handle);
  if (request == nullptr || FamilyOf(request->created.op) != Family::kMessage) return false;
  const sim::Operation& operation = request->operation;
  if (operation.send != 0) return false;
  if (operation.receive == 0) return true;
  const auto& messages = shadow_.state().messages.live;
  const sim::Message& receive = messages.at(operation.receive);
  const auto& send = (receive.partner != 0 ? messages.at(receive.partner) : receive).send;
  return send && send->place.op == Op::kSsend && send->place.form == Form::kPlain &&
         shadow_.state().ranks[call_.event.rank].clock.Observes(
             {send->place.rank, sim::LeaveTick(send->place.index)});
}

bool Poll::MayOverlook() const {
  const auto known = [&](Handle request) { return IsKnownToBeComplete(request); };
  if (call_.manner != Manner::kAll) return Tests() && std::ranges::none_of(call_.numbers, known);
  return Tests() && std::ranges::any_of(call_.numbers, [&](Handle request) {
           return request != kNullHandle && !known(request);
         });
}

bool Poll::IsForced() const {
  if (Tests() || Cancels()) return false;
  if (Probes()) return call_.event.source != kAny;
  return call_.manner == Manner::kAll ||
         std::ssize(call_.numbers) - std::ranges::count(call_.numbers, kNullHandle) == 1;
}

bool Poll::IsOnOwnOperations() const {
  return !call_.numbers.empty() && std::ranges::all_of(call_.numbers, [&](Handle handle) {
    const sim::Object* request = shadow_.Find(call_.event.rank, handle);
    return request == nullptr || FamilyOf(request->created.op) == Family::kOneSided;
  });
}

Event Poll::Probe() const {
  const Event& call = call_.event;
  if (shadow_.Find(call.rank, call.object) == nullptr) throw Misuse{call};
  return {.op = Op::kProbe,
          .rank = call.rank,
          .object = call.object,
          .source = call.source,
          .source_tag = call.source_tag};
}

sim::Member Poll::FirstPeer() const {
  const auto [comm, member] = shadow_.Find(call_.event.rank, Probe().object)->membership;
  const sim::MemberRange peers = shadow_.state().context(comm).group->PeersOf(member);
  const std::int64_t source = call_.event.source;
  if (source != kAny && (source < 0 || source >= peers.end - peers.begin))
    throw Misuse{call_.event};
  return peers.begin;
}

std::optional<sim::Envelope> Poll::Pattern() const {
  if (!Probes()) return std::nullopt;
  const Event probe = Probe();
  const auto [comm, member] = shadow_.Find(probe.rank, probe.object)->membership;
  const auto source = static_cast<sim::Member>(probe.source);
  return sim::Envelope{comm, member, source == kAny ? source : FirstPeer() + source,
                       probe.source_tag};
}

bool Poll::IsComplete(Handle handle, bool unbuffered) const {
  const sim::Object* request = shadow_.Find(call_.event.rank, handle);
  if (request == nullptr) return false;
  const sim::Operation& operation = request->operation;
  sim::Wait wait(shadow_.machine(), unbuffered || operation.joined.context != sim::kNoContext,
                 false);
  sim::WaitForOperation(shadow_.state(), call_.event.rank, operation, wait);
  return wait.clauses().empty();
}

std::vector<std::int64_t> Poll::CompletePositions(bool unbuffered) const {
  std::vector<std::int64_t> positions;
  for (std::int64_t position = 0; position < std::ssize(call_.numbers); ++position) {
    if (IsComplete(call_.numbers[position], unbuffered)) positions.push_back(position);
  }
  return positions;
}

bool Poll::ExposureCanEnd() const {
  const sim::Object* window = shadow_.Find(call_.event.rank, call_.event.object);
  if (window == nullptr) return true;
  const auto [id, member] = window->membership;
  // The simulator refuses the call then.
  if (!shadow_.state().windows.at(id).sides[member].exposure) return true;
  sim::Wait wait(shadow_.machine(), false, false);
  sim::WaitForActiveCall(shadow_.state(), call_.event, wait);
  return wait.clauses().empty();
}

std::vector<std::int64_t> Poll::Findings(bool unbuffered) const {
  const auto only = [](bool found) { return std::vector<std::int64_t>(found ? 1 : 0, 0); };
  if (Cancels()) return only(IsComplete(call_.event.object, unbuffered));
  if (call_.event.op == Op::kWinTest) return only(ExposureCanEnd());
  if (Probes()) {
    const sim::Member first = FirstPeer();
    std::vector<std::int64_t> sources;
    for (const sim::Envelope& envelope : sim::ListProbeable(shadow_.state(), Probe()))
      sources.push_back(envelope.source - first);
    return sources;
  }
  std::vector<std::int64_t> positions = CompletePositions(unbuffered);
  if (call_.manner == Manner::kAll) {
    return only(std::ssize(positions) + std::ranges::count(call_.numbers, kNullHandle) ==
                std::ssize(call_.numbers));
  }
  const std::size_t complete = positions.size();
  if (call_.manner != Manner::kSome || complete < 2) return positions;
  positions.insert(positions.begin(), std::ssize(call_.numbers) + std::ssize(positions));
  for (unsigned mask = 1; complete <= kMostInSubsets && mask + 1 < 1U << complete; ++mask) {
    if (!std::has_single_bit(mask)) positions.push_back(2 * std::ssize(call_.numbers) + mask);
  }
  return positions;
}

bool Poll::OmitsSubsets(bool unbuffered) const {
  return call_.manner == Manner::kSome && CompletePositions(unbuffered).size() > kMostInSubsets;
}

bool Poll::CanFindMore() const {
  if (call_.event.op == Op::kWinTest) return !ExposureCanEnd();
  const auto pending = [&](Handle request) {
    return shadow_.Find(call_.event.rank, request) != nullptr && !IsComplete(request, false);
  };
  return Cancels() ? pending(call_.event.object) : std::ranges::any_of(call_.numbers, pending);
}

sim::Clock Poll::CauseOf(std::int64_t finding) const {
  sim::Clock cause;
  if (finding == kNothing) return cause;
  const sim::Messages& messages = shadow_.state().messages;
  const Event stand_in = OutcomeOf(finding).stand_in;
  if (std::optional<sim::Envelope> found = Pattern()) {
    found->source = FirstPeer() + static_cast<sim::Member>(finding);
    found->tag = stand_in.source_tag;
    return messages.live.at(messages.unreceived.lower_bound(*found)->second).send->clock;
  }
  for (const Handle handle : stand_in.more().handles) {
    const auto receive = messages.live.find(shadow_.Find(stand_in.rank, handle)->operation.receive);
    if (receive == messages.live.end()) continue;
    const sim::MessageId partner = receive->second.partner;
    const auto& send = (partner != 0 ? messages.live.at(partner) : receive->second).send;
    if (send) cause.Join(send->clock);
  }
  return cause;
}

Poll::Outcome Poll::OutcomeOf(std::int64_t finding) const {
  const Event& call = call_.event;
  Event stand_in{.op = Op::kNote, .rank = call.rank};
  if (finding == kNothing || Cancels()) return {stand_in, {}};
  if (call.op == Op::kWinTest)
    return {{.op = call.op, .rank = call.rank, .object = call.object}, {1}};
  if (Probes()) {
    stand_in = Probe();
    stand_in.source = finding;
    stand_in.source_tag = sim::ListProbeable(shadow_.state(), stand_in).at(0).tag;
    if (call.op == Op::kMprobe) stand_in.op = Op::kRecv;
    return {stand_in, {finding, stand_in.source_tag}};
  }
  std::vector<std::int64_t> positions = {finding};
  if (call_.manner == Manner::kAll) {
    positions.resize(call_.numbers.size());
    std::iota(positions.begin(), positions.end(), 0);
  } else if (finding >= std::ssize(call_.numbers)) {
    positions = CompletePositions(false);
    const std::int64_t mask = finding - 2 * std::ssize(call_.numbers);
    for (std::int64_t bit = std::ssize(positions); mask > 0 && bit-- > 0;) {
      if ((mask >> bit & 1) == 0) positions.erase(positions.begin() + bit);
    }
  }
  Details requests;
  for (const std::int64_t position : positions) {
    if (call_.numbers[position] != kNullHandle) requests.handles.push_back(call_.numbers[position]);
  }
  stand_in.op = call.op == Op::kRequestGetStatus ? call.op : Op::kWaitall;
  stand_in.details = std::make_shared<const Details>(std::move(requests));
  return {stand_in, positions};
}

}  // namespace rmacheck::steering
