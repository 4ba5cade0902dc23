#include "checker/systems/program/step_order.h"

#include <algorithm>

#include "checker/systems/program/polls.h"

namespace rmacheck::steering {

namespace {

// Rule 11, for a member of an intracommunicator.
bool OnlyContributes(const Event& call, sim::Member member) {
  if (call.form != Form::kPlain && call.form != Form::kShmem) return false;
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
  if (dependence != nullptr) dependence->Begin(move, shadow_.state());
}

void StepOrder::FollowAll() {
  for (std::size_t step = 0; step < CurrentStep().value_or(0); ++step) dependence_->Needs(step);
}

void StepOrder::Landing(const Transfer& transfer) {
  if (dependence_ == nullptr) return;
  if (transfer.admitted_by) dependence_->Needs(*transfer.admitted_by);
  if (!transfer.atomic()) return;
  std::vector<DeferredEdge>& deferred_edges = ranks_[transfer.origin()].deferred_edges;
  for (const DeferredEdge& edge : deferred_edges) {
    if (edge.transfer && transfer.MustFollow(*edge.transfer)) dependence_->Needs(edge.step);
  }
  if (transfer.begun())
    deferred_edges.push_back({.step = dependence_->steps().size() - 1, .transfer = transfer});
}

void StepOrder::Matching(Rank rank, Handle request) {
  if (dependence_ != nullptr && request != kNullHandle)
    ranks_[rank].deferred_edges.push_back(
        {.step = dependence_->steps().size() - 1, .request = request});
}

void StepOrder::Touch(Rank rank, const sim::Footprints& footprints) {
  if (dependence_ == nullptr) return;
  for (const sim::Footprint& footprint : footprints) dependence_->Touched(footprint);
  for (std::size_t step = 0; ranks_[rank].needless_wait && step + 1 < dependence_->steps().size();
       ++step) {
    const search::Dependence::Step& earlier = dependence_->steps()[step];
    if (!sim::AreDependent(earlier.footprints, footprints)) continue;
    if (!IsOnFileName(earlier.move) ||
        (footprints.front().writes && earlier.footprints.front().writes)) {
      CheckOvertaking(rank, step);
    } else if (MayOvertake(rank, step)) {
      overtaken_tests_.push_back(footprints.front().writes ? step
                                                           : dependence_->steps().size() - 1);
    }
  }
}

std::optional<std::size_t> StepOrder::CurrentStep() const {
  return dependence_ != nullptr ? std::optional(dependence_->steps().size() - 1) : std::nullopt;
}

void StepOrder::Follow(const sim::Clock& cause) {
  if (dependence_ != nullptr) dependence_->Stepped(cause);
}

void StepOrder::Ask(OpenQuery query) {
  if (dependence_ == nullptr) return;
  query.step = dependence_->steps().size() - 1;
  queries_.push_back(std::move(query));
}

void StepOrder::AddDeferredEdges(Rank rank) {
  const Event& call = shadow_.Current(rank);
  const Family family = FamilyOf(call.op);
  if (family != Family::kEpoch && family != Family::kCompletion && !IsShmem(call.form)) return;
  const sim::Stamp now{rank, shadow_.state().ranks[rank].tick + 1};
  std::erase_if(ranks_[rank].deferred_edges, [&](const DeferredEdge& edge) {
    const bool completed = edge.transfer
                               ? sim::Completes(shadow_.state(), call, edge.transfer->access)
                               : std::ranges::count(call.more().handles, edge.request) > 0;
    if (completed) dependence_->AddEffect(edge.step, now);
    return completed;
  });
}

void StepOrder::Leaving(const Event& call) {
  if (dependence_ == nullptr) return;
  const Rank rank = call.rank;
  AddDeferredEdges(rank);
  Actor& actor = ranks_[rank];
  const sim::Object* comm =
      FamilyOf(call.op) == Family::kCollective ? shadow_.Find(rank, call.object) : nullptr;
  if (comm != nullptr ? !shadow_.state().context(comm->membership.context).group->inter() &&
                            OnlyContributes(call, comm->membership.member)
                      : IsShmem(call.form) && OnlyContributes(call, rank)) {
    actor.needless_wait = {call, actor.steps_heard_of, dependence_->steps().size()};
  } else if (MayBringOrder(call) && (!IsPassiveTarget(call.op) || actor.has_looked)) {
    actor.steps_heard_of = dependence_->steps().size();
    actor.needless_wait.reset();
    actor.has_looked = false;
  }
}

bool StepOrder::MayOvertake(Rank rank, std::size_t step) const {
  const std::optional<NeedlessWait>& wait = ranks_[rank].needless_wait;
  return wait && step >= wait->first && step < wait->end &&
         dependence_->steps()[step].move.actor != rank;
}

// What the rank does now would have changed the outcome of another rank's earlier step.
void StepOrder::CheckOvertaking(Rank rank, std::size_t step) {
  const std::optional<NeedlessWait>& wait = ranks_[rank].needless_wait;
  if (!wait || !MayOvertake(rank, step)) return;
  remarks_.Add(wait->call,
               "the schedules in which a rank leaves " +
                   ProgramName(wait->call.op, wait->call.form) +
                   " before the others enter it, and overtakes what they do before it",
               true);
}

void StepOrder::Sent(const sim::Send& send) {
  if (dependence_ == nullptr) return;
  for (OpenQuery& query : queries_) {
    if (!query.pattern || !send.envelope.Fits(*query.pattern) ||
        !query.known.insert(send.envelope.source).second)
      continue;
    CheckOvertaking(send.place.rank, query.step);
    if (std::ranges::none_of(dependence_->steps()[query.step].effects,
                             [&](sim::Stamp effect) { return send.clock.Observes(effect); }))
      reopened_.push_back(query.step);
  }
}

void StepOrder::ReopenQueries() {
  if (dependence_ == nullptr) return;
  std::erase_if(queries_, [&](OpenQuery& query) {
    if (query.pattern) return false;
    const Poll poll(shadow_, *query.poll);
    const std::size_t known = query.known.size();
    std::ranges::copy(poll.Findings(), std::inserter(query.known, query.known.end()));
    if (query.known.size() > known) reopened_.push_back(query.step);
    return !poll.CanFindMore();
  });
}

}  // namespace rmacheck::steering
