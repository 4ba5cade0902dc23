// The groups behind communicators, windows and files, and the collective calls made on them.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/calls/agreement.h"
#include "sim/calls/handles.h"
#include "sim/core/operation.h"
#include "sim/core/reusing_map.h"

namespace rmacheck::sim {

struct Step;
struct Process;
struct State;

struct MemberRange {
  Member begin = 0;
  Member end = 0;
};

// An intercommunicator's group holds both sides, one after the other.
class Group {
 public:
  explicit Group(std::span<const std::int64_t> first, std::span<const std::int64_t> second = {});

  [[nodiscard]] Member size() const { return static_cast<Member>(ranks_.size()); }
  [[nodiscard]] Rank rank(Member member) const { return ranks_[member]; }
  [[nodiscard]] bool inter() const { return split_ < size(); }
  [[nodiscard]] int side(Member member) const { return member < split_ ? 0 : 1; }
  [[nodiscard]] std::uint64_t hash() const { return hash_; }
  // The members that `member` can name in a call.
  [[nodiscard]] MemberRange PeersOf(Member member) const;
  // These two throw std::invalid_argument if there is no such member.
  [[nodiscard]] Member Peer(Member member, std::int64_t peer) const;
  [[nodiscard]] Member MemberOf(std::int64_t rank) const;
  [[nodiscard]] bool Contains(Rank rank) const { return members_.contains(rank); }

 private:
  std::vector<Rank> ranks_;
  std::unordered_map<std::int64_t, Member> members_;
  Member split_;
  std::uint64_t hash_;
};

struct Entry {
  Clock clock;
  bool present = false;
  std::int64_t amount = 0;  // of data, in an ordered access to a file or a shmem_collect
};

// One collective call, until every member has finished it.
struct Collective {
  CallInstance first;
  std::int64_t root = 0;
  std::int64_t asserts = 0;
  std::vector<Entry> entries;  // by member
  ClockUnion sides[2];
  Member entered = 0;
  Member finished = 0;
  // A shared file pointer or a file size, as it stood when the first member finished, or the
  // symmetric object that is freed.
  std::optional<std::int64_t> before;
  Agreement agreement;
};

struct Context {
  std::shared_ptr<const Group> group;
  std::vector<std::int64_t> calls;  // by member; -1 until it joins
  std::deque<Collective> collectives;
  std::int64_t first_number = 0;  // of collectives.front()
  Member joined = 0;
  Member users = 0;  // the members that have not freed it

  [[nodiscard]] Collective& at(std::int64_t number) { return collectives[number - first_number]; }
  [[nodiscard]] const Collective& at(std::int64_t number) const {
    return collectives[number - first_number];
  }
};

struct Contexts {
  ReusingMap<ContextId, Context> live;
  // Those that some members have yet to join, by parent and group, oldest first.
  std::multimap<std::pair<ContextId, std::uint64_t>, ContextId> forming;
  ContextId next = 0;
};

ContextId AddContext(State& state, const std::shared_ptr<const Group>& group, bool all_joined);
// Gives it to all of its members at once.
void AddCommunicator(State& state, Handle handle, const std::shared_ptr<const Group>& group);
void CreatePredefinedCommunicators(State& state);

// The communicator or team that the current call names.
Membership UseCommunicator(Step& step);
// This rank's place in a new context over the group that the current call lists. No member waits
// for another. Ranks create those of one group and tag in the same order.
Membership JoinGroup(Step& step, std::uint64_t tag);
// Family::kCommunicator.
void EnterCommunicatorCall(Step& step);

// This rank's place in a new context over the parent's group.
Membership DeriveContext(Step& step, ContextId parent);
void LeaveContext(State& state, ContextId id);
// Forgets the context once nobody can refer to it any more.
void RetireContext(State& state, ContextId id);

}  // namespace rmacheck::sim
