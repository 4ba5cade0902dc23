#include "mpilib/core/rules.h"

#include "sim/core/executor.h"
#include "sim/rma/locks.h"
#include "traces/basic_type.h"

namespace rmacheck::mpilib {

namespace {

constexpr Handle kFirstRequest = Handle{1} << 50;  // plus its receive's serial
constexpr Handle kByte = *FindBasicType("byte");

}  // namespace

class Rules::Machine final : public sim::Executor, public sim::Observer {
 public:
  explicit Machine(Rank ranks) : Executor({.ranks = ranks}) {}

  // False if it was refused.
  bool Pass(const Event& call) {
    Enter(call, *this);
    Leave(call, *this);
    return !state_.ranks[call.rank].refused;
  }
  void PassTogether(Event call, std::span<const Rank> members) {
    for (const Rank member : members) {
      call.rank = member;
      Enter(call, *this);
    }
    for (const Rank member : members) {
      call.rank = member;
      Leave(call, *this);
    }
  }
  void AddCommunicator(Handle handle, const std::shared_ptr<const sim::Group>& group) {
    sim::AddCommunicator(state_, handle, group);
  }
  [[nodiscard]] std::pair<const sim::Window&, sim::Member> WindowOf(Rank rank,
                                                                    Handle window) const {
    const auto [context, member] = state_.processes[rank].handles.MembershipIn(window);
    return {state_.windows.at(context), member};
  }

  std::vector<Match> matches;
  bool admitted = false;

 private:
  // A lock that is free goes to whoever asks next.
  void WaitForFreeLock(const sim::Window&, sim::Member, sim::Member, sim::Wait&) const override {}
  void Matched(const sim::Send& send, const sim::Receive& receive) override {
    matches.push_back({send.place.serial, receive.place.serial});
  }
  void Started(sim::Step&, sim::Transfer&&) override { admitted = true; }
};

Rules::Rules(Rank ranks, Picker pick)
    : machine_(std::make_unique<Machine>(ranks)), pick_(std::move(pick)) {}
Rules::~Rules() = default;

Handle Rules::AddCommunicator(std::span<const Rank> first, std::span<const Rank> second) {
  const std::vector<std::int64_t> sides[] = {{first.begin(), first.end()},
                                             {second.begin(), second.end()}};
  machine_->AddCommunicator(next_handle_, std::make_shared<const sim::Group>(sides[0], sides[1]));
  return next_handle_++;
}

// Each member has one byte in it, which every operation moves.
Handle Rules::AddWindow(Handle comm, std::span<const Rank> members, bool shared) {
  machine_->PassTogether({.op = shared ? Op::kWinAllocateShared : Op::kWinAllocate,
                          .object = comm,
                          .created = next_handle_,
                          .address = next_handle_,
                          .size = 1,
                          .unit = 1},
                         members);
  return next_handle_++;
}

void Rules::MakeTogether(Op op, Handle object, std::span<const Rank> members) {
  machine_->PassTogether({.op = op, .object = object}, members);
}

Rules::Serial Rules::Send(Rank rank, Handle comm, std::int64_t peer, std::int64_t tag) {
  machine_->Pass({.op = Op::kSend, .rank = rank, .object = comm, .peer = peer, .tag = tag});
  return machine_->state().calls - 1;
}

Rules::Serial Rules::Receive(Rank rank, Handle comm, std::int64_t source, std::int64_t tag) {
  const Serial serial = machine_->state().calls;
  machine_->Pass({.op = Op::kRecv,
                  .form = Form::kRequest,
                  .rank = rank,
                  .object = comm,
                  .created = kFirstRequest + serial,
                  .source = source,
                  .source_tag = tag});
  return serial;
}

std::vector<Rules::Match> Rules::TakeMatches(Rank receiver) {
  for (std::vector<sim::Choice> choices; !machine_->state().messages.unreceived.empty();
       choices.clear()) {
    machine_->ListMatches(receiver, choices);
    if (choices.empty()) break;
    machine_->Make(choices[pick_(choices.size())], *machine_);
  }
  return std::exchange(machine_->matches, {});
}

void Rules::EndReceive(Rank rank, Serial receive, bool matched) {
  if (!matched) machine_->Withdraw(rank, kFirstRequest + receive);
  machine_->Pass({.op = Op::kWait, .rank = rank, .object = kFirstRequest + receive});
}

std::optional<Rules::Serial> Rules::Probe(Rank rank, Handle comm, std::int64_t source,
                                          std::int64_t tag) {
  const sim::State& state = machine_->state();
  const std::vector<sim::Envelope> found = sim::ListProbeable(
      state, {.op = Op::kProbe, .rank = rank, .object = comm, .source = source, .source_tag = tag});
  if (found.empty()) return std::nullopt;
  return state.messages.live.at(sim::FindSend(state.messages, found[pick_(found.size())]))
      .send->place.serial;
}

bool Rules::CanMake(const Event& call, bool eager) const {
  const auto [window, member] = machine_->WindowOf(call.rank, call.object);
  const sim::WindowMember& side = window.sides[member];
  if (Locks(call.op)) {
    const sim::MemberRange targets = sim::TargetsLockedAtOnce(window, member, call, eager);
    const auto mode =
        call.Has(flag::kExclusive) ? sim::LockMode::kExclusive : sim::LockMode::kShared;
    for (sim::Member target = targets.begin; target < targets.end && !call.Has(flag::kNoCheck);
         ++target) {
      // A second lock of one target is refused, and waits for nothing.
      if (sim::EpochFor(side, target) != nullptr) return true;
      if (sim::Excludes(mode, window.sides[target].lock.mode)) return false;
    }
    return true;
  }
  if (CompletesIncoming(call.op) ? !side.exposure : !IsPassiveTarget(call.op) && !side.access)
    return true;
  return !machine_->Blocker(call, eager ? sim::Buffering::kNone : sim::Buffering::kUnlimited);
}

bool Rules::Make(const Event& call, bool eager) {
  machine_->set_buffering(eager ? sim::Buffering::kNone : sim::Buffering::kUnlimited);
  const bool valid = machine_->Pass(call);
  machine_->set_buffering(sim::Buffering::kUnlimited);
  return valid;
}

Rules::Admission Rules::Issue(Rank rank, Handle window, int target, bool fetches) {
  machine_->admitted = false;
  if (!machine_->Pass({.op = fetches ? Op::kGet : Op::kPut,
                       .rank = rank,
                       .object = window,
                       .peer = target,
                       .count = 1,
                       .type = kByte,
                       .target_count = 1,
                       .target_type = kByte}))
    return Admission::kRefused;
  return machine_->admitted ? Admission::kAdmitted : Admission::kWaiting;
}

bool Rules::TryToAdmit(Rank rank, Handle window, int target) {
  const auto [state, member] = machine_->WindowOf(rank, window);
  const Event flush{.op = Op::kWinFlush, .rank = rank, .object = window, .peer = target};
  return sim::EpochFor(state.sides[member], target) != nullptr && CanMake(flush, false) &&
         Make(flush, false);
}

}  // namespace rmacheck::mpilib
