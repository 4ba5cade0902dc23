#include "checker/systems/program/step_order.h"

#include <algorithm>

#include "checker/systems/program/polls.h"

namespace rmacheck::steering {

namespace {

// Rule 11, for a member of an intracommunicator.
bool OnlyContributes(const Event& call, sim::Member member) {
  if (call.form != Form::kPlain) return false;
  if (SendsFromRoot(call.op)) return member == call.peer;
  if (SendsToRoot(call.op)) return member != call.peer;
  return IsPrefixReduction(call.op) && member == 0;
}

bool MayBringOrder(const Event& call) {
  return FamilyOf(call.op) != Family::kOneSided && !IsAnyOf(call.op, {Op::kSend, Op::kBsend});
}

}  // namespace

void StepOrder::Begin(const Move& move, search::Dependence* dependence) {
  dependence_ = dependence;
  if (dependence != nullptr) dependence->Begin(move, mirror_.state());
}

void StepOrder::FollowAll() {
  for (std::size_t step = 0; step < CurrentStep().value_or(0); ++step) dependence_->Needs(step);
}

void StepOrder::Landing(const Transfer& transfer) {
  if (dependence_ == nullptr) return;
  if (transfer.admitted_by) dependence_->Needs(*transfer.admitted_by);
  if (!transfer.atomic()) return;
  std::vector<Debt>& debts = ranks_[transfer.origin()].debts;
  for (const Debt& debt : debts) {
    if (debt.transfer && transfer.MustFollow(*debt.transfer)) dependence_->Needs(debt.step);
  }
  if (transfer.begun())
    debts.push_back({.step = dependence_->steps().size() - 1, .transfer = transfer});
}

void StepOrder::Matching(Rank rank, Handle request) {
  if (dependence_ != nullptr && request != kNullHandle)
    ranks_[rank].debts.push_back({.step = dependence_->steps().size() - 1, .request = request});
}

void StepOrder::Touch(Rank rank, const sim::Footprints& footprints) {
  if (dependence_ == nullptr) return;
  for (const sim::Footprint& footprint : footprints) dependence_->Touched(footprint);
  for (std::size_t step = 0; ranks_[rank].needless_wait && step + 1 < dependence_->steps().size();
       ++step) {
    if (sim::AreDependent(dependence_->steps()[step].footprints, footprints))
      CheckOvertaking(rank, step);
  }
}

std::optional<std::size_t> StepOrder::CurrentStep() const {
  return dependence_ != nullptr ? std::optional(dependence_->steps().size() - 1) : std::nullopt;
}

void StepOrder::Follow(const sim::Clock& cause) {
  if (dependence_ != nullptr) dependence_->Stepped(cause);
}

void StepOrder::Ask(Question question) {
  if (dependence_ == nullptr) return;
  question.step = dependence_->steps().size() - 1;
  questions_.push_back(std::move(question));
}

void StepOrder::PayDebts(Rank rank) {
  const Event& call = mirror_.Current(rank);
  const Family family = FamilyOf(call.op);
  if (family != Family::kEpoch && family != Family::kCompletion) return;
  const sim::Stamp now{rank, mirror_.state().ranks[rank].tick + 1};
  std::erase_if(ranks_[rank].debts, [&](const Debt& debt) {
    const bool completed = debt.transfer
                               ? sim::Completes(mirror_.state(), call, debt.transfer->access)
                               : std::ranges::count(call.more().handles, debt.request) > 0;
    if (completed) dependence_->AddEffect(debt.step, now);
    return completed;
  });
}

void StepOrder::Leaving(const Event& call) {
  if (dependence_ == nullptr) return;
  const Rank rank = call.rank;
  PayDebts(rank);
  Actor& actor = ranks_[rank];
  const sim::Object* comm =
      FamilyOf(call.op) == Family::kCollective ? mirror_.Find(rank, call.object) : nullptr;
  if (comm != nullptr && !mirror_.state().context(comm->membership.context).group->inter() &&
      OnlyContributes(call, comm->membership.member)) {
    actor.needless_wait = {call, actor.steps_heard_of, dependence_->steps().size()};
  } else if (MayBringOrder(call) && (!IsPassiveTarget(call.op) || actor.has_looked)) {
    actor.steps_heard_of = dependence_->steps().size();
    actor.needless_wait.reset();
    actor.has_looked = false;
  }
}

// What the rank does now would have changed the outcome of another rank's earlier step.
void StepOrder::CheckOvertaking(Rank rank, std::size_t step) {
  const std::optional<NeedlessWait>& wait = ranks_[rank].needless_wait;
  if (!wait || step < wait->first || step >= wait->end ||
      dependence_->steps()[step].move.actor == rank)
    return;
  remarks_.Add(wait->call,
               "the schedules in which a rank leaves " +
                   ProgramName(wait->call.op, wait->call.form) +
                   " before the others enter it, and overtakes what they do before it",
               true);
}

void StepOrder::Sent(const sim::Send& send) {
  if (dependence_ == nullptr) return;
  for (Question& question : questions_) {
    if (!question.pattern || !send.envelope.Fits(*question.pattern) ||
        !question.known.insert(send.envelope.source).second)
      continue;
    CheckOvertaking(send.place.rank, question.step);
    if (std::ranges::none_of(dependence_->steps()[question.step].effects,
                             [&](sim::Stamp effect) { return send.clock.Observes(effect); }))
      reopened_.push_back(question.step);
  }
}

void StepOrder::ReopenQuestions() {
  if (dependence_ == nullptr) return;
  std::erase_if(questions_, [&](Question& question) {
    if (question.pattern) return false;
    const Poll poll(mirror_, *question.poll);
    const std::size_t known = question.known.size();
    std::ranges::copy(poll.Findings(), std::inserter(question.known, question.known.end()));
    if (question.known.size() > known) reopened_.push_back(question.step);
    return !poll.CanFindMore();
  });
}

}  // namespace rmacheck::steering
