#include "sim/messages/contexts.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "sim/core/hash.h"
#include "sim/core/step.h"
#include "sim/messages/collectives.h"
#include "sim/shmem/symmetric.h"

namespace rmacheck::sim {
namespace {

// Ranks create the contexts of one parent, group and tag in the same order.
Membership JoinContext(Step& step, ContextId parent, const std::shared_ptr<const Group>& group,
                       std::uint64_t tag = 0) {
  Contexts& contexts = step.state.contexts;
  const Member member = group->MemberOf(step.process.rank);
  const std::pair key(parent, group->hash() + tag);
  const auto [first, last] = contexts.forming.equal_range(key);
  auto entry = std::find_if(first, last, [&](const auto& candidate) {
    return contexts.live.at(candidate.second).calls.at(member) < 0;
  });
  if (entry == last) entry = contexts.forming.emplace(key, AddContext(step.state, group, false));
  const ContextId id = entry->second;
  Context& context = contexts.live.at(id);
  context.calls[member] = 0;
  if (++context.joined == group->size()) contexts.forming.erase(entry);
  return {id, member};
}

std::shared_ptr<const Group> NewGroup(const Step& step) {
  const Details& details = step.event.more();
  for (const auto* ranks : {&details.group, &details.remote_group}) {
    for (const std::int64_t rank : *ranks) {
      if (rank < 0 || rank >= std::ssize(step.state.processes)) {
        throw std::invalid_argument(
            fmt::format("its group holds rank {}, which is not in the trace", rank));
      }
    }
  }
  // Both sides of an intercommunicator must arrive at the same order.
  if (!details.remote_group.empty() && details.remote_group < details.group) {
    return std::make_shared<const Group>(details.remote_group, details.group);
  }
  return std::make_shared<const Group>(details.group, details.remote_group);
}

}  // namespace

Group::Group(std::span<const std::int64_t> first, std::span<const std::int64_t> second)
    : split_(static_cast<Member>(first.size())), hash_(first.size()) {
  for (const auto ranks : {first, second}) {
    for (const std::int64_t rank : ranks) {
      if (!members_.emplace(rank, size()).second) {
        throw std::invalid_argument(fmt::format("its group holds rank {} twice", rank));
      }
      ranks_.push_back(static_cast<Rank>(rank));
      hash_ = Hash(hash_, rank);
    }
  }
}

MemberRange Group::PeersOf(Member member) const {
  if (!inter()) return {0, size()};
  return side(member) == 0 ? MemberRange{split_, size()} : MemberRange{0, split_};
}

Member Group::Peer(Member member, std::int64_t peer) const {
  const MemberRange peers = PeersOf(member);
  if (peer < 0 || peer >= peers.end - peers.begin) {
    throw std::invalid_argument(
        fmt::format("it names rank {} of a group of {}", peer, peers.end - peers.begin));
  }
  return peers.begin + static_cast<Member>(peer);
}

Member Group::MemberOf(std::int64_t rank) const {
  const auto found = members_.find(rank);
  if (found == members_.end()) {
    throw std::invalid_argument(fmt::format("rank {} is not in its group", rank));
  }
  return found->second;
}

ContextId AddContext(State& state, const std::shared_ptr<const Group>& group, bool all_joined) {
  const ContextId id = state.contexts.next++;
  state.contexts.live[id] = {.group = group,
                             .calls = std::vector<std::int64_t>(group->size(), all_joined ? 0 : -1),
                             .joined = all_joined ? group->size() : 0,
                             .users = group->size()};
  return id;
}

void AddCommunicator(State& state, Handle handle, const std::shared_ptr<const Group>& group) {
  const ContextId id = AddContext(state, group, true);
  for (Member member = 0; member < group->size(); ++member) {
    state.processes[group->rank(member)].handles.live[handle] = {
        .kind = HandleKind::kCommunicator,
        .predefined = handle < kFirstUserHandle,
        .membership = {id, member}};
  }
}

void CreatePredefinedCommunicators(State& state) {
  std::vector<std::int64_t> all(state.processes.size());
  std::iota(all.begin(), all.end(), 0);
  AddCommunicator(state, kCommWorld, std::make_shared<const Group>(all));
  for (const std::int64_t& rank : all)
    AddCommunicator(state, kCommSelf, std::make_shared<const Group>(std::span(&rank, 1)));
}

Membership UseCommunicator(Step& step) {
  if (IsShmem(step.event.form) && step.event.object == kNullHandle)
    return UseSymmetricMemory(step).membership();
  return UseObject(step, step.event.object, HandleKind::kCommunicator).membership;
}

Membership JoinGroup(Step& step, std::uint64_t tag) {
  return JoinContext(step, kNoContext, NewGroup(step), tag);
}

void EnterCommunicatorCall(Step& step) {
  const Event& event = step.event;
  if (event.op == Op::kCommFree) {
    // Collective in name, but local in every library, and programs free in any order.
    LeaveContext(step.state,
                 ObjectToFree(step, event.object, HandleKind::kCommunicator).membership.context);
    DestroyObject(step, event.object);
    return;
  }
  Operation& operation = step.self.call;
  Membership created;
  if (event.op == Op::kCommCreateGroup || event.op == Op::kIntercommCreate) {
    ContextId parent = kNoContext;
    if (event.object != kNullHandle)
      parent = UseObject(step, event.object, HandleKind::kCommunicator).membership.context;
    if (event.created == kNullHandle || event.more().group.empty()) return;
    // The two sides of an intercommunicator have different parents.
    const std::uint64_t tag = event.op == Op::kCommCreateGroup ? Hash('g', parent, event.tag) : 0;
    created = JoinGroup(step, tag);
    operation.joined = JoinCollective(step, created);
  } else {
    const Membership parent = UseCommunicator(step);
    operation.joined = JoinCollective(step, parent);
    const bool unknown =
        event.Has(flag::kUnfinished) && event.op != Op::kCommDup && event.more().group.empty();
    if (event.created == kNullHandle || unknown) return;
    created = event.op == Op::kCommDup ? DeriveContext(step, parent.context)
                                       : JoinContext(step, parent.context, NewGroup(step));
  }
  CreateObject(step, event.created, HandleKind::kCommunicator)->membership = created;
}

Membership DeriveContext(Step& step, ContextId parent) {
  return JoinContext(step, parent, step.state.context(parent).group);
}

void LeaveContext(State& state, ContextId id) {
  --state.context(id).users;
  RetireContext(state, id);
}

void RetireContext(State& state, ContextId id) {
  const Context& context = state.context(id);
  if (context.users == 0 && context.collectives.empty()) state.contexts.live.erase(id);
}

}  // namespace rmacheck::sim
